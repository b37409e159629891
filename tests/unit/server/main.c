#include <sodium.h>

#include "tests/unit/server/suites.h"

int main(void)
{
    return sodium_init() < 0 || test_gathered_log() + test_packed_forms() + test_packing() + test_plans() != 0;
}
