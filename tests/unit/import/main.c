#include "tests/unit/import/suites.h"

int main(void)
{
    return suite_readers() + suite_merge() != 0;
}
