/* The routes that follow configurations over time: /history and /changes. */
#include "server/http/routes/routes_analysis.h"

#include <stdlib.h>

#include "server/analysis/history/history.h"
#include "server/analysis/setup.h"

enum {
    DEFAULT_SERIES = 50,
    MAX_SERIES = 500,
    MAX_SERIES_POINTS = 20000,
    MAX_POINTS = 100000,
    /* Configurations that are looked at for each series wanted, since some will lack the metric. */
    CANDIDATES_PER_SERIES = 4,
    REGION_EXAMPLES = 20,
    /* The front page's work is bounded by these, whatever the archive holds. */
    RECENT_CONFIGURATIONS = 40,
    RECENT_POINTS = 120,
    RECENT_MIN_RUNS = 8,
    DEFAULT_CHANGES = 10,
    MAX_CHANGES = 100,
};

/* How large an answer may grow. */
struct extent {
    size_t series, points;
};

struct trail {
    const struct probe *probe;
    struct history_point *points;
    size_t count, seen;
};

static int add_point(struct run *run, void *context, struct error *error)
{
    (void)error;
    struct trail *trail = context;
    struct history_point point = {run->id, run_sort_time_us(run), run->has_started,
                                  probe_value(trail->probe, run)};
    run_destroy(run);
    trail->seen++;
    if (number_present(point.value)) {
        trail->points = memory_grow(trail->points, trail->count, sizeof *trail->points);
        trail->points[trail->count++] = point;
    }
    return 0;
}

static struct run *load_env(void *store, int64_t id)
{
    struct run *run;
    struct error gone;
    return store_load(store, id, LOAD_ENV | LOAD_AS_REPORTED, &run, &gone) < 0 ? NULL : run;
}

/* Appends the series of the example's configuration, unless none of its runs has the metric. Returns how many
 * runs it read, or -1. */
static long add_series(const struct request *request, const struct history_request *history,
                       const struct run *example, size_t limit, json_t *all, struct error *error)
{
    bool in_regions = history->probe.region || history->probe.summed;
    struct selection selection = {.filter = {.where = request_filter(request).where},
                                  .configuration = example,
                                  .skip_failed = true,
                                  .limit = limit,
                                  .load = in_regions ? LOAD_REGIONS : 0,
                                  .having = in_regions ? NULL : history->probe.name,
                                  .only_that_metric = !in_regions};
    struct trail trail = {&history->probe};
    int status = store_visit(request->store, &selection, add_point, &trail, error);
    for (size_t i = 0; i < trail.count / 2; i++) {
        struct history_point newer = trail.points[i];
        trail.points[i] = trail.points[trail.count - 1 - i];
        trail.points[trail.count - 1 - i] = newer;
    }
    if (status == 0 && trail.count)
        json_array_append_new(all, history_series(history, example, trail.points, trail.count));
    free(trail.points);
    return status < 0 ? -1 : (long)trail.seen;
}

/* Looks for the metric in each configuration's newest run, then in older runs, then in regions. The probe may
 * borrow from `more`. */
static int find_metric(const struct request *request, const struct runs *examples, struct runs *more,
                       struct probe *probe, struct error *error)
{
    const char *metric = request_text(request, "metric"), *region = request_text(request, "region");
    struct selection selection = {.filter = request_filter(request), .limit = 1, .having = metric};
    if (!region && probe_resolve(run_view_of(examples), metric, NULL, probe, error) == 0)
        return 0;
    /* The store refuses a name that no run has at its top level; a region may have it still. */
    if (!region && metric && store_select(request->store, &selection, more, error) < 0 &&
        error->kind > ERROR_UNSUITABLE)
        return -1;
    selection =
        (struct selection){.filter = selection.filter, .limit = REGION_EXAMPLES, .load = LOAD_REGIONS};
    if (!more->count && select_within_memory(request->store, &selection, more, NULL, error) < 0)
        return -1;
    return probe_resolve(run_view_of(more), metric, region, probe, error);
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
 * they are sought by the metric instead. Sets `truncated` if there may be more still. */
static int find_configurations(const struct request *request, const struct probe *probe, size_t limit,
                               struct runs *found, bool *truncated, struct error *error)
{
    struct selection selection = {.filter = request_filter(request),
                                  .skip_failed = true,
                                  .limit = MAX_SERIES_POINTS,
                                  .having = probe->name,
                                  .only_that_metric = true};
    struct finder finder = {found, limit + 1};
    int status = store_visit(request->store, &selection, keep_if_new, &finder, error);
    *truncated = finder.seen == selection.limit;
    return status;
}

static json_t *trace(const struct request *request, const struct history_request *history,
                     const struct runs *examples, struct extent most, bool truncated, struct error *error)
{
    json_t *all = json_array();
    size_t next = 0, points = 0;

    for (; next < examples->count && json_array_size(all) < most.series && points < most.points; next++) {
        long read = add_series(request, history, examples->items[next], MAX_SERIES_POINTS, all, error);
        if (read < 0) {
            json_decref(all);
            return NULL;
        }
        points += (size_t)read;
        truncated |= read == MAX_SERIES_POINTS;
    }
    return history_answer(&history->probe, all, truncated || next < examples->count);
}

static json_t *trace_recent(const struct request *request, const struct history_request *history,
                            const struct runs *examples, struct extent most, struct error *error)
{
    bool truncated = examples->count == CANDIDATES_PER_SERIES * most.series;
    if (!truncated || history->probe.region || history->probe.summed)
        return trace(request, history, examples, most, truncated, error);
    struct runs found = {0};
    json_t *answer = NULL;
    if (find_configurations(request, &history->probe, most.series, &found, &truncated, error) == 0)
        answer = trace(request, history, &found, most, truncated, error);
    runs_release(&found);
    return answer;
}

int route_history(struct request *request, struct reply *reply, struct error *error)
{
    const char *metric = request_text(request, "metric");
    struct history_request history = {
        {.name = metric ? metric : "runtime"}, HISTORY_DEFAULT_THRESHOLD, load_env, request->store};
    struct filter filter = request_filter(request);
    struct runs examples = {0}, more = {0};
    int64_t limit = DEFAULT_SERIES, points = MAX_POINTS;
    json_t *answer = NULL;
    if (request_fraction(request, "threshold", &history.threshold, error) == 0 &&
        request_integer(request, "limit", 1, MAX_SERIES, &limit, error) == 0 &&
        request_integer(request, "points", 1, MAX_POINTS, &points, error) == 0 &&
        store_recent_configurations(request->store, &filter, 1, CANDIDATES_PER_SERIES * (size_t)limit,
                                    &examples, error) == 0 &&
        (!examples.count || find_metric(request, &examples, &more, &history.probe, error) == 0))
        answer =
            trace_recent(request, &history, &examples, (struct extent){(size_t)limit, (size_t)points}, error);
    runs_release(&examples);
    runs_release(&more);
    return answer ? reply_json(reply, answer) : -1;
}

static int collect_changes(const struct request *request, const struct run *example, json_t *changes,
                           struct error *error)
{
    const struct metric *headline = probe_headline(&example->metrics);
    if (!headline)
        return 0;
    struct history_request history = {probe_of(example, NULL, headline), HISTORY_DEFAULT_THRESHOLD, load_env,
                                      request->store};
    json_t *series = json_array();
    long read = add_series(request, &history, example, RECENT_POINTS, series, error);
    history_collect_changes(changes, &history.probe, json_array_get(series, 0));
    json_decref(series);
    return read < 0 ? -1 : 0;
}

int route_changes(struct request *request, struct reply *reply, struct error *error)
{
    struct filter filter = request_filter(request);
    struct runs examples = {0};
    int64_t limit = DEFAULT_CHANGES;
    if (request_integer(request, "limit", 1, MAX_CHANGES, &limit, error) < 0)
        return -1;
    json_t *changes = json_array();
    int status = store_recent_configurations(request->store, &filter, RECENT_MIN_RUNS, RECENT_CONFIGURATIONS,
                                             &examples, error);
    for (size_t i = 0; status == 0 && i < examples.count; i++)
        status = collect_changes(request, examples.items[i], changes, error);
    runs_release(&examples);
    if (status == 0)
        return reply_json(reply, history_recent_changes(changes, (size_t)limit));
    json_decref(changes);
    return -1;
}
