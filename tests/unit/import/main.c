#include "tests/unit/import/suites.h"

int main(int argc, char **argv)
{
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    int failed = suite_merge() + suite_readers();
    return failed != 0;
}
