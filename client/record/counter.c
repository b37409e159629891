#include "client/record/counter.h"

#include <math.h>

#include "common/util/text.h"

void counter_store(const struct counter *counter, uint64_t count, uint64_t enabled_ns, uint64_t running_ns,
                   enum basis basis, struct run *run)
{
    if (running_ns == 0) {
        run_warn(run, "no count of %s: it never got a counter; ask for fewer events", counter->event);
        return;
    }
    bool partial = running_ns < enabled_ns;
    double coverage = (double)running_ns / (double)enabled_ns;
    struct number value = partial || count > INT64_MAX ? number_real(round((double)count / coverage))
                                                       : number_integer((int64_t)count);
    bool is_time = text_equal(counter->event, "task-clock");
    struct metric *metric = run_set_metric(run, &run->metrics, counter->metric, value, is_time ? "ns" : NULL);
    metric->basis = is_time ? BASIS_DEFAULT : basis;
    metric->coverage = partial ? number_real(coverage) : NO_NUMBER;
    if (!text_equal(counter->event, counter->metric))
        metric->source_name = arena_text(&run->arena, counter->event);
}
