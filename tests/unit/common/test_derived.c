#include "common/run/derive.h"
#include "tests/unit/common/suites.h"

static struct run *derived(const char *document)
{
    struct run *run = test_run(document);
    derive_metrics(run);
    return run;
}

static void energy_and_power_follow_from_each_other(void **state)
{
    (void)state;
    struct run *run =
        derived("{'params':{'ranks':8,'ranks_per_node':2},'metrics':{'runtime':10,'power_sys':50,"
                "'energy_cpu':800,'power_mem':5,'energy_mem':1,'energy_gpu':{'value':9,'coverage':0.5}}}");
    assert_near(test_value(&run->metrics, "energy_sys"), 2000, 0);
    assert_near(test_value(&run->metrics, "power_cpu"), 20, 0);
    assert_near(test_value(&run->metrics, "edp"), 20000, 0);
    assert_near(test_value(&run->metrics, "energy_mem"), 1, 0);
    assert_null(metrics_find(&run->metrics, "power_gpu"));
    derive_undo(run);
    assert_int_equal(run->metrics.count, 6);
    run_destroy(run);
}

static void without_a_layout_nothing_is_scaled(void **state)
{
    (void)state;
    struct run *run = derived("{'metrics':{'runtime':10,'power_sys':50,'PAPI_TOT_INS':5,"
                              "'PAPI_TOT_CYC':{'value':10,'basis':'per_rank'}}}");
    const struct metric *energy = metrics_find(&run->metrics, "energy_sys");
    assert_near(number_value(derive_comparable(run, energy, energy->value)), 500, 0);
    assert_int_equal(derive_common_basis(run, energy), BASIS_PER_NODE);
    assert_null(metrics_find(&run->metrics, "ipc"));
    run_destroy(run);
}

static void rates_convert_bases_and_carry_samples(void **state)
{
    (void)state;
    struct run *run = derived("{'params':{'ranks':4},'metrics':{'runtime':2,'score':7,'page-faults':8,"
                              "'PAPI_TOT_CYC':{'samples':[400,800,400]},'PAPI_L2_TCM':0,"
                              "'PAPI_TOT_INS':{'samples':[50,50,50],'basis':'per_rank','coverage':0.25}}}");
    const struct metric *ipc = metrics_find(&run->metrics, "ipc");
    assert_near(number_value(ipc->value), 0.5, 0);
    assert_near(ipc->samples.values[1], 0.25, 1e-15);
    assert_near(number_value(ipc->coverage), 0.25, 0);
    assert_near(test_value(&run->metrics, "eamom.runtime"), 0.02, 0);
    assert_near(test_value(&run->metrics, "eamom.page-faults"), 0.02, 0);
    assert_near(test_value(&run->metrics, "eamom.PAPI_L2_TCM"), 0, 0);
    assert_null(metrics_find(&run->metrics, "eamom.score"));
    run_destroy(run);
}

static void imbalance_and_self_time_use_working_means(void **state)
{
    (void)state;
    struct run *run =
        derived("{'locations':[{},{},{'helper':true}],'metrics':{'active_time':{'per_location':[6,2,0]}},"
                "'regions':[{'path':['a'],'metrics':{'time':{'per_location':[10,10,null]}}},"
                "{'path':['a','b'],'metrics':{'time_self':{'per_location':[6,2,null]}}},"
                "{'path':['a','b','c'],'metrics':{'time':1}}]}");
    assert_near(test_value(&run->metrics, "imbalance.active_time"), 1.5, 0);
    assert_near(test_value(&run->regions[1]->metrics, "time"), 5, 0);
    assert_near(test_value(&run->regions[0]->metrics, "time_self"), 5, 0);
    run_destroy(run);
}

int suite_derived(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(energy_and_power_follow_from_each_other),
        cmocka_unit_test(without_a_layout_nothing_is_scaled),
        cmocka_unit_test(rates_convert_bases_and_carry_samples),
        cmocka_unit_test(imbalance_and_self_time_use_working_means),
    };
    return cmocka_run_group_tests_name("derived", tests, NULL, NULL);
}
