#include "tests/unit/client/suites.h"

int main(void)
{
    int failed = arguments_suite() + endpoint_suite() + export_suite() + output_suite() + record_suite() +
                 views_suite();
    return failed != 0;
}
