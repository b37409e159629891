#include "tests/unit/analysis/fixture.h"

int main(void)
{
    int failed = suite_statistics() + suite_compare() + suite_regions() + suite_simulations() +
                 suite_history() + suite_check() + suite_scaling() + suite_model() + suite_odd_runs();
    return failed != 0;
}
