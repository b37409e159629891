#include "server/analysis/history/history.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/run/run_json.h"
#include "common/util/timestamp.h"
#include "server/analysis/answer.h"
#include "server/analysis/compare/contrast.h"
#include "server/analysis/setup.h"
#include "server/analysis/stats/changepoint.h"
#include "server/analysis/stats/noise.h"
#include "server/analysis/stats/stats.h"
#include "server/analysis/words.h"

#define OUTLIER_STDDEVS 4.5
enum { RUNS_PER_OUTLIER = 5, RUNS_COMPARED = 5, ENV_NAMED = 3, ENV_LOOK_BACK = 2 };

struct series_work {
    const struct history_request *request;
    const struct history_point *points;
    double *values;
    bool *outliers;
    size_t *bounds, segments;
    double *levels;
};

static void find_levels(struct series_work *work)
{
    work->levels = memory_alloc(work->segments, sizeof *work->levels);
    for (size_t i = 0; i < work->segments; i++) {
        const double *values = work->values + work->bounds[i];
        size_t count = work->bounds[i + 1] - work->bounds[i];
        double level = work->levels[i] = stats_median(values, count);
        double reach = fmax(OUTLIER_STDDEVS * stats_robust_stddev(values, count, level),
                            work->request->threshold * fabs(level));
        size_t far = 0;
        for (size_t k = 0; k < count; k++)
            far += fabs(values[k] - level) > reach;
        /* So many that they are a second mode, or a coarse timer's other tick, are no outliers. */
        for (size_t k = 0; count >= NOISE_MIN_HISTORY && far * RUNS_PER_OUTLIER <= count && k < count; k++)
            work->outliers[work->bounds[i] + k] = fabs(values[k] - level) > reach;
    }
}

/* The ids of the runs nearest to the change at bounds[change] on one side of it, less outliers. */
static void put_neighbours(json_t *compare, const struct series_work *work, size_t change, bool after)
{
    size_t at = work->bounds[change], chosen[RUNS_COMPARED] = {0}, count = 0;
    size_t available = after ? work->bounds[change + 1] - at : at - work->bounds[change - 1];
    for (size_t i = 0; i < available && count < RUNS_COMPARED; i++) {
        chosen[count] = after ? at + i : at - 1 - i;
        count += !work->outliers[chosen[count]];
    }
    struct buffer ids = {0};
    for (size_t i = 0; i < count; i++)
        buffer_printf(&ids, "%s%lld", i ? "," : "",
                      (long long)work->points[chosen[after ? i : count - 1 - i]].id);
    put_buffer(compare, after ? "b" : "a", &ids);
}

static void env_differences(const struct series_work *work, size_t before, size_t after, json_t *differences)
{
    const struct history_request *request = work->request;
    struct run *a = request->load(request->context, work->points[before].id);
    struct run *b = request->load(request->context, work->points[after].id);
    if (a && b)
        setup_compare((struct run_view){&a, 1}, (struct run_view){&b, 1}, SETUP_ENV, differences, NULL);
    run_destroy(a);
    run_destroy(b);
}

static bool lists_name(const json_t *rows, const char *name)
{
    for (size_t i = 0; i < json_array_size(rows); i++)
        if (strcmp(get_text(json_array_get(rows, i), "name"), name) == 0)
            return true;
    return false;
}

/* What held steady until the change comes first: a job id differs every time, and explains nothing. */
static json_t *changed_env(const struct series_work *work, size_t at)
{
    json_t *across = json_array(), *earlier = json_array(), *ordered = json_array();
    env_differences(work, at - 1, at, across);
    if (json_array_size(across) > 1)
        env_differences(work, at - 1 - ENV_LOOK_BACK, at - 1, earlier);
    for (int restless = 0; restless < 2; restless++)
        for (size_t i = 0; i < json_array_size(across); i++) {
            json_t *row = json_array_get(across, i);
            json_object_del(row, "kind");
            if (lists_name(earlier, get_text(row, "name")) == restless)
                json_array_append(ordered, row);
        }
    json_decref(across);
    json_decref(earlier);
    return ordered;
}

static void summarise_change(json_t *change, const struct probe *probe)
{
    double before = get_real(change, "before"), after = get_real(change, "after");
    const json_t *env = json_object_get(change, "env");
    struct buffer out = {0};
    buffer_printf(&out, "%s %s ", words_name(probe->name).text, after > before ? "rose" : "fell");
    if (before > 0 && after > 0)
        buffer_printf(&out, "%s, ",
                      after >= 2 * before ? words_times(after / before).text
                                          : words_percent(after / before - 1).text);
    buffer_printf(&out, "from %s to %s, at run %.0f", words_value(before, probe->unit).text,
                  words_value(after, probe->unit).text, get_real(change, "id"));
    size_t named = json_array_size(env) < ENV_NAMED ? json_array_size(env) : ENV_NAMED;
    for (size_t i = 0; i < named; i++) {
        buffer_add(&out, i ? "" : ", where ");
        words_add_separator(&out, i, named);
        buffer_printf(&out, "%s became ", words_name(get_text(json_array_get(env, i), "name")).text);
        words_add_scalar(&out, json_object_get(json_array_get(env, i), "b"));
    }
    buffer_add_char(&out, '.');
    put_buffer(change, "summary", &out);
}

static void add_change(json_t *changes, const struct series_work *work, size_t number)
{
    size_t at = work->bounds[number];
    double before = work->levels[number - 1], after = work->levels[number];
    json_t *change = append_object(changes);
    put_count(change, "index", at);
    put_id(change, "id", work->points[at].id);
    put_id(change, "previous_id", work->points[at - 1].id);
    put_time(change, "time", true, work->points[at].time_us);
    put_real(change, "before", before);
    put_real(change, "after", after);
    put_real(change, "ratio", after / before);
    put_text(change, "verdict", verdict_name(verdict_of_change(work->request->probe.better, after > before)));
    put(change, "env", changed_env(work, at));
    json_t *compare = put_object(change, "compare");
    put_neighbours(compare, work, number, false);
    put_neighbours(compare, work, number, true);
    summarise_change(change, &work->request->probe);
}

static double relative_noise(const struct series_work *work, size_t count)
{
    double squares = 0, degrees = -(double)work->segments;
    for (size_t i = 0, segment = 0; i < count; i++) {
        segment += i == work->bounds[segment + 1];
        if (!work->outliers[i]) {
            squares += pow(work->values[i] / work->levels[segment] - 1, 2);
            degrees++;
        }
    }
    return count >= NOISE_MIN_HISTORY && stats_all_positive(work->values, count) ? sqrt(squares / degrees)
                                                                                 : NAN;
}

static void put_points(json_t *series, const struct series_work *work, size_t count)
{
    json_t *points = put_array(series, "points");
    for (size_t i = 0; i < count; i++) {
        json_t *point = append_object(points);
        put_id(point, "id", work->points[i].id);
        put_time(point, "time", true, work->points[i].time_us);
        put(point, "started",
            work->points[i].has_started ? json_incref(json_object_get(point, "time")) : NULL);
        put(point, "value", number_to_json(work->points[i].value));
        put(point, "outlier", json_boolean(work->outliers[i]));
    }
}

json_t *history_series(const struct history_request *request, const struct run *example,
                       const struct history_point *points, size_t count)
{
    struct series_work work = {request, points, memory_alloc(count + 1, sizeof(double)),
                               memory_alloc(count + 1, sizeof(bool))};
    for (size_t i = 0; i < count; i++)
        work.values[i] = number_value(points[i].value);
    work.bounds = changepoint_find(work.values, count, request->threshold, &work.segments);
    find_levels(&work);
    json_t *series = json_object();
    struct buffer label = {0};
    put_configuration(series, example);
    words_add_configuration(&label, series);
    put_buffer(series, "label", &label);
    put_real(series, "noise", relative_noise(&work, count));
    put_points(series, &work, count);
    json_t *segments = put_array(series, "segments"), *changes = put_array(series, "changes");
    for (size_t i = 0; count && i < work.segments; i++) {
        json_t *segment = append_object(segments);
        put_count(segment, "first", work.bounds[i]);
        put_count(segment, "last", work.bounds[i + 1] - 1);
        put_real(segment, "level", work.levels[i]);
        if (i)
            add_change(changes, &work, i);
    }
    free(work.values);
    free(work.outliers);
    free(work.bounds);
    free(work.levels);
    return series;
}

static int64_t time_of(const json_t *change)
{
    int64_t time_us = 0;
    timestamp_parse(get_text(change, "time"), &time_us);
    return time_us;
}

static void summarise(json_t *answer, const struct probe *probe, const json_t *all)
{
    const json_t *latest = NULL;
    size_t changes = 0, changed = 0, longest = 0, count = json_array_size(all);
    for (size_t i = 0; i < count; i++) {
        const json_t *series = json_array_get(all, i), *list = json_object_get(series, "changes");
        const json_t *last = json_array_get(list, json_array_size(list) - 1);
        size_t points = json_array_size(json_object_get(series, "points"));
        longest = points > longest ? points : longest;
        changes += json_array_size(list);
        changed += last != NULL;
        if (last && (!latest || time_of(last) > time_of(latest)))
            latest = last;
    }
    struct buffer out = {0};
    struct phrase name = words_name(probe->name);
    if (!count) {
        buffer_printf(&out, "No run that matches has %s.", name.text);
    } else if (!latest && longest < 3 * CHANGEPOINT_MIN_SEGMENT) {
        buffer_printf(
            &out,
            "Too little history to find changes in %s: the longest series has %zu run%s, and it takes "
            "about %d.",
            name.text, longest, words_plural(longest), 3 * CHANGEPOINT_MIN_SEGMENT);
    } else if (!latest) {
        buffer_printf(&out, "No change in %s stands out from the noise", name.text);
        buffer_printf(&out, count == 1 ? " of %zu runs." : " in any of %zu configurations.",
                      count == 1 ? longest : count);
    } else {
        buffer_printf(&out, "%zu change%s", changes, words_plural(changes));
        if (count > 1)
            buffer_printf(&out, " in %zu of %zu configurations", changed, count);
        buffer_printf(&out, "%s %s", changes > 1 ? ". Most recently," : ":", get_text(latest, "summary"));
    }
    put_buffer(answer, "summary", &out);
}

json_t *history_answer(const struct probe *probe, json_t *series, bool truncated)
{
    json_t *answer = json_object();
    summarise(answer, probe, series);
    put_text(answer, "metric", probe->name);
    put(answer, "region", answer_path(probe->region));
    put_text(answer, "unit", probe->unit);
    put_text(answer, "better", better_name(probe->better));
    put(answer, "series", series);
    put(answer, "truncated", json_boolean(truncated));
    json_t *warnings = put_array(answer, "warnings");
    if (probe->summed)
        append_sentence(warnings,
                        "The runs have no %s of their own, so this is the sum over their outermost regions. "
                        "Choose one with region.",
                        words_name(probe->name).text);
    if (truncated)
        append_sentence(
            warnings,
            "Only the most recent runs and configurations are shown. Narrow the filter to see others.");
    return answer;
}

void history_collect_changes(json_t *changes, const struct probe *probe, const json_t *series)
{
    static const char *const inherited[] = {"app", "machine", "params", "label"};
    const json_t *own = json_object_get(series, "changes");
    for (size_t i = 0; i < json_array_size(own); i++) {
        json_t *change = json_copy(json_array_get(own, i));
        json_object_del(change, "index");
        for (size_t k = 0; k < COUNT_OF(inherited); k++)
            put(change, inherited[k], json_incref(json_object_get(series, inherited[k])));
        put_text(change, "metric", probe->name);
        put_text(change, "unit", probe->unit);
        json_array_append_new(changes, change);
    }
}

static int newest_first(const void *left, const void *right)
{
    const json_t *a = *(json_t *const *)left, *b = *(json_t *const *)right;
    if (time_of(a) != time_of(b))
        return time_of(a) > time_of(b) ? -1 : 1;
    return (get_real(a, "id") < get_real(b, "id")) - (get_real(a, "id") > get_real(b, "id"));
}

json_t *history_recent_changes(json_t *changes, size_t limit)
{
    size_t count = json_array_size(changes);
    json_t **order = memory_alloc(count + 1, sizeof *order), *answer = json_object();
    for (size_t i = 0; i < count; i++)
        order[i] = json_array_get(changes, i);
    qsort(order, count, sizeof *order, newest_first);
    json_t *newest = put_array(answer, "changes");
    for (size_t i = 0; i < count && i < limit; i++)
        json_array_append(newest, order[i]);
    free(order);
    json_decref(changes);
    return answer;
}
