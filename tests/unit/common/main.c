#include "tests/unit/common/suites.h"

int main(void)
{
    return test_numbers() + test_texts() + test_documents() + test_derived() != 0;
}
