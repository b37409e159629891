#include "server/service/histories.h"

#include "server/service/gather.h"

enum {
    MAX_SERIES_POINTS = 20000,
    /* Configurations that are looked at for each series wanted, since some will lack the metric. */
    CANDIDATES_PER_SERIES = 4,
    REGION_EXAMPLES = 20,
    /* The front page's work is bounded by these, whatever the archive holds. */
    RECENT_CONFIGURATIONS = 40,
    RECENT_POINTS = 120,
    RECENT_MIN_RUNS = 8,
};

struct trail {
    struct history_series *series;
    struct arena *memory;
    size_t seen;
};

static int add_point(struct run *run, void *context, struct error *error)
{
    (void)error;
    struct trail *trail = context;
    struct history_series *series = trail->series;
    struct history_point point = {run->id, run_sort_time_us(run), run->has_started,
                                  probe_value(&series->probe, run)};
    run_destroy(run);
    trail->seen++;
    if (number_present(point.value))
        ARENA_APPEND(trail->memory, series->points, series->count, point);
    return 0;
}

static void explain(struct histories *histories, struct history_change *change)
{
    int64_t ids[] = {change->earlier_id, change->before_id, change->after_id};
    struct run *runs[COUNT_OF(ids)];
    struct error gone;
    for (size_t i = 0; i < COUNT_OF(ids); i++)
        store_load(histories->store, ids[i], LOAD_ENV | LOAD_AS_REPORTED, &runs[i], &gone);
    history_explain(change, runs[0], runs[1], runs[2], &histories->memory);
    for (size_t i = 0; i < COUNT_OF(ids); i++)
        run_destroy(runs[i]);
}

/* Appends the series of the example's configuration, unless none of its runs has the metric. Returns how many
 * runs it read, or -1. */
static long add_series(struct histories *histories, struct probe probe, const struct run *example,
                       size_t limit, struct error *error)
{
    bool in_regions = probe.region || probe.summed;
    struct selection selection = {.filter = {.where = histories->filter.where},
                                  .configuration = example,
                                  .skip_failed = true,
                                  .limit = limit,
                                  .load = in_regions ? LOAD_REGIONS : 0,
                                  .having = in_regions ? NULL : probe.name,
                                  .only_that_metric = !in_regions};
    struct history_series *series = arena_alloc(&histories->memory, 1, sizeof *series);
    struct trail trail = {series, &histories->memory};
    *series = (struct history_series){probe, example};
    if (store_visit(histories->store, &selection, add_point, &trail, error) < 0)
        return -1;
    if (!series->count)
        return (long)trail.seen;
    for (size_t i = 0; i < series->count / 2; i++) {
        struct history_point newer = series->points[i];
        series->points[i] = series->points[series->count - 1 - i];
        series->points[series->count - 1 - i] = newer;
    }
    history_find_changes(series, histories->threshold, &histories->memory);
    for (size_t i = 0; i + 1 < series->segments; i++)
        explain(histories, &series->changes[i]);
    ARENA_APPEND(&histories->memory, histories->series, histories->count, series);
    return (long)trail.seen;
}

/* Looks for the metric in each configuration's newest run, then in older runs, then in regions. */
static int find_metric(struct histories *histories, const char *metric, const char *region,
                       struct error *error)
{
    struct runs *searched = &histories->searched;
    struct selection having = {.filter = histories->filter, .limit = 1, .having = metric};
    struct selection with_regions = {
        .filter = histories->filter, .limit = REGION_EXAMPLES, .load = LOAD_REGIONS};
    if (!region &&
        probe_resolve(run_view_of(&histories->newest), metric, NULL, &histories->probe, error) == 0)
        return 0;
    /* The store refuses a name that no run has at its top level; a region may have it still. */
    if (!region && metric && store_select(histories->store, &having, searched, error) < 0 &&
        error->kind != ERROR_USAGE)
        return -1;
    if (!searched->count && gather_runs(histories->store, &with_regions, searched, NULL, error) < 0)
        return -1;
    return probe_resolve(run_view_of(searched), metric, region, &histories->probe, error);
}

struct finder {
    struct runs *examples;
    size_t wanted, seen;
};

static int keep_if_new(struct run *run, void *context, struct error *error)
{
    (void)error;
    struct finder *finder = context;
    size_t known = 0;
    while (known < finder->examples->count && !setup_same_configuration(finder->examples->items[known], run))
        known++;
    if (known == finder->examples->count)
        runs_add(finder->examples, run);
    else
        run_destroy(run);
    finder->seen++;
    return finder->examples->count == finder->wanted;
}

/* Where the newest configurations were too many to list, those with the metric may all lie beyond them, so
 * they are sought by the metric instead. */
static int find_configurations(struct histories *histories, size_t limit, struct error *error)
{
    struct selection selection = {.filter = histories->filter,
                                  .skip_failed = true,
                                  .limit = MAX_SERIES_POINTS,
                                  .having = histories->probe.name,
                                  .only_that_metric = true};
    struct finder finder = {&histories->found, limit + 1};
    int status = store_visit(histories->store, &selection, keep_if_new, &finder, error);
    histories->truncated = finder.seen == selection.limit;
    return status;
}

int histories_of_metric(struct histories *histories, const char *metric, const char *region,
                        size_t most_series, size_t most_points, struct error *error)
{
    const struct runs *examples = &histories->newest;
    size_t candidates = CANDIDATES_PER_SERIES * most_series, next = 0;
    histories->probe.name = metric ? metric : "runtime";
    if (store_recent_configurations(histories->store, &histories->filter, 1, candidates, &histories->newest,
                                    error) < 0 ||
        (examples->count && find_metric(histories, metric, region, error) < 0))
        return -1;
    histories->truncated = examples->count == candidates;
    if (histories->truncated && !histories->probe.region && !histories->probe.summed) {
        examples = &histories->found;
        if (find_configurations(histories, most_series, error) < 0)
            return -1;
    }
    for (size_t points = 0; next < examples->count && histories->count < most_series && points < most_points;
         next++) {
        long read = add_series(histories, histories->probe, examples->items[next], MAX_SERIES_POINTS, error);
        if (read < 0)
            return -1;
        points += (size_t)read;
        histories->truncated |= read == MAX_SERIES_POINTS;
    }
    histories->truncated |= next < examples->count;
    return 0;
}

int histories_of_recent_runs(struct histories *histories, struct error *error)
{
    if (store_recent_configurations(histories->store, &histories->filter, RECENT_MIN_RUNS,
                                    RECENT_CONFIGURATIONS, &histories->newest, error) < 0)
        return -1;
    for (size_t i = 0; i < histories->newest.count; i++) {
        const struct run *example = histories->newest.items[i];
        const struct metric *headline = probe_headline(&example->metrics);
        if (headline &&
            add_series(histories, probe_of(example, NULL, headline), example, RECENT_POINTS, error) < 0)
            return -1;
    }
    return 0;
}

void histories_release(struct histories *histories)
{
    runs_release(&histories->newest);
    runs_release(&histories->searched);
    runs_release(&histories->found);
    arena_release(&histories->memory);
}
