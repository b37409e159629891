/* Events that only libpapi can name. It counts this process and whatever it forks, so the few instructions
 * that record spends on waiting are included. */
#include "config.h"

#include "client/record/counter.h"

#ifdef HAVE_PAPI

#include <papi.h>

static int create_inherited_set(int *set)
{
    int result = PAPI_library_init(PAPI_VER_CURRENT);
    if (result != PAPI_VER_CURRENT)
        return result > 0 ? PAPI_EINVAL : result;
    if ((result = PAPI_create_eventset(set)) != PAPI_OK ||
        (result = PAPI_assign_eventset_component(*set, 0)) != PAPI_OK)
        return result;
    PAPI_option_t option = {.inherit = {.eventset = *set, .inherit = PAPI_INHERIT_ALL}};
    return PAPI_set_opt(PAPI_INHERIT, &option);
}

static void warn_uncounted(struct counter *counter, int result, struct run *run)
{
    const char *reason = PAPI_strerror(result);
    counter->counting = false;
    run_warn(run, "no count of %s: PAPI says \"%s\"; papi_avail lists what can be counted here",
             counter->event, reason ? reason : "unknown error");
}

void papi_start(struct counters *counters, struct run *run)
{
    counters->papi_set = PAPI_NULL;
    int ready = create_inherited_set(&counters->papi_set);
    bool any = false;
    for (size_t i = 0; i < counters->count; i++) {
        struct counter *counter = &counters->items[i];
        if (!counter->by_papi)
            continue;
        int result = ready == PAPI_OK ? PAPI_add_named_event(counters->papi_set, counter->metric) : ready;
        counter->counting = true;
        if (result != PAPI_OK)
            warn_uncounted(counter, result, run);
        any |= counter->counting;
    }
    int started = any ? PAPI_start(counters->papi_set) : PAPI_OK;
    for (size_t i = 0; started != PAPI_OK && i < counters->count; i++) {
        if (counters->items[i].by_papi && counters->items[i].counting)
            warn_uncounted(&counters->items[i], started, run);
    }
    if (!any || started != PAPI_OK)
        PAPI_shutdown();
}

void papi_finish(struct counters *counters, enum basis basis, struct run *run)
{
    long long values[MAX_EVENTS] = {0};
    size_t position = 0;
    int result = PAPI_OK;
    for (size_t i = 0; i < counters->count; i++) {
        struct counter *counter = &counters->items[i];
        if (!counter->by_papi || !counter->counting)
            continue;
        if (position == 0)
            result = PAPI_stop(counters->papi_set, values);
        if (result == PAPI_OK)
            counter_store(counter, (uint64_t)values[position], 1, 1, basis, run);
        else
            warn_uncounted(counter, result, run);
        counter->counting = false;
        position++;
    }
    if (position > 0)
        PAPI_shutdown();
}

#else

void papi_start(struct counters *counters, struct run *run)
{
    for (size_t i = 0; i < counters->count; i++) {
        if (counters->items[i].by_papi)
            run_warn(
                run,
                "no count of %s: it is none of perf's generic events; build perfvault --with-papi for PAPI's",
                counters->items[i].event);
    }
}

void papi_finish(struct counters *counters, enum basis basis, struct run *run)
{
    (void)counters;
    (void)basis;
    (void)run;
}

#endif
