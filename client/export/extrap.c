#include <stdlib.h>
#include <string.h>

#include "client/export/export.h"
#include "common/run/derive.h"
#include "common/util/json_writer.h"
#include "common/util/names.h"
#include "common/util/text.h"

static bool varies(const struct runs *runs, const struct field *field)
{
    for (size_t i = 1; i < runs->count; i++) {
        const struct field *other = fields_find(&runs->items[i]->params, field->name);
        if (!other || !field_equal(field, other))
            return true;
    }
    return false;
}

static int choose_parameters(const struct extrap_study *study, struct texts *names, struct arena *arena,
                             struct error *error)
{
    const struct fields *params = &study->runs.items[0]->params;
    *names = names_split(study->by, arena);
    for (size_t i = 0; !study->by && i < params->count; i++) {
        if (number_present(params->items[i].number) && varies(&study->runs, &params->items[i]))
            texts_borrow(names, arena, params->items[i].name);
    }
    if (names->count == 0)
        return error_set(error, ERROR_UNSUITABLE,
                         "no numeric param varies among these runs; name one with --by");
    return 0;
}

/* Appends the run's point as a JSON object. */
static int write_point(struct buffer *out, const struct run *run, const struct texts *names,
                       struct error *error)
{
    struct json_writer writer = {.out = out};
    writer_open(&writer, '{');
    for (size_t i = 0; i < names->count; i++) {
        const struct field *field = fields_find(&run->params, names->items[i]);
        if (!field || !number_present(field->number))
            return error_set(error, ERROR_UNSUITABLE,
                             "some of these runs have no numeric param %s; narrow the filter, or set --by",
                             names->items[i]);
        writer_put_number(&writer, names->items[i], field->number);
    }
    writer_close(&writer, '}');
    return 0;
}

/* Extra-P takes all values at a point for repetitions, so they must be of one configuration. */
static int check_repetition(const struct run *first, const struct run *run, const char *point,
                            struct error *error)
{
    const char *name = fields_first_unmatched(&run->params, &first->params);
    if (!name)
        name = fields_first_unmatched(&first->params, &run->params);
    if (name)
        return error_set(error, ERROR_UNSUITABLE,
                         "the runs at %s differ in %s, so they are not repetitions; choose one value "
                         "with --where, or add it to --by",
                         point, name);
    return 0;
}

/* A measurement is one metric of one call path, in one unit and on one basis. */
struct writing {
    const struct extrap_study *study;
    struct arena arena;
    const char **points; /* of each run */
    size_t point_count;  /* distinct ones */
    struct lookup seen;  /* measurements, each with a point */
    struct lookup points_by_measurement;
    size_t complete;    /* measurements that are at every point */
    struct buffer *out; /* NULL while counting */
};

static void write_line(struct buffer *out, const struct run *run, const struct metric *metric,
                       const char *point, const char *callpath)
{
    struct json_writer writer = {.out = out};
    writer_open(&writer, '{');
    writer_key(&writer, "params");
    writer_raw(&writer, point);
    writer_put_text(&writer, "callpath", callpath);
    writer_put_text(&writer, "metric", metric->name);
    writer_put_open(&writer, "value", '[');
    for (size_t s = 0; s < metric->samples.count; s++)
        writer_number(&writer, derive_comparable(run, metric, numbers_get(&metric->samples, s)));
    if (metric->samples.count == 0)
        writer_number(&writer, derive_comparable(run, metric, metric->value));
    writer_close(&writer, ']');
    writer_close(&writer, '}');
    buffer_add_char(out, '\n');
}

static void count_point(struct writing *writing, const char *measurement, const char *point)
{
    struct arena *arena = &writing->arena;
    const char *pair = arena_format(arena, "%s%s", point, measurement);
    size_t points = 0;
    if (lookup_find(&writing->seen, pair, &points))
        return;
    lookup_put(&writing->seen, arena, pair, 0);
    lookup_find(&writing->points_by_measurement, measurement, &points);
    lookup_put(&writing->points_by_measurement, arena, pair + strlen(point), ++points);
    writing->complete += points == writing->point_count;
}

static void visit_metrics(struct writing *writing, size_t position, const struct metrics *metrics,
                          const char *callpath)
{
    const struct extrap_study *study = writing->study;
    const struct run *run = study->runs.items[position];
    for (size_t i = 0; i < metrics->count; i++) {
        const struct metric *metric = metrics->items[i];
        size_t points = 0;
        if ((study->metric && !text_equal(metric->name, study->metric)) ||
            vocabulary_is_unnamed(metric->name) || !number_present(metric->value))
            continue;
        char *measurement = memory_format("%s\x1f%s\x1f%s\x1f%d", callpath ? callpath : "", metric->name,
                                          metric->unit ? metric->unit : "", derive_common_basis(run, metric));
        if (!writing->out)
            count_point(writing, measurement, writing->points[position]);
        else if (lookup_find(&writing->points_by_measurement, measurement, &points) &&
                 points == writing->point_count)
            write_line(writing->out, run, metric, writing->points[position], callpath);
        free(measurement);
    }
}

static void visit_runs(struct writing *writing)
{
    struct buffer callpath = {0};
    for (size_t r = 0; r < writing->study->runs.count; r++) {
        const struct run *run = writing->study->runs.items[r];
        visit_metrics(writing, r, &run->metrics, NULL);
        for (size_t i = 0; i < run->region_count; i++) {
            const struct region *region = run->regions[i];
            buffer_truncate(&callpath, 0);
            for (size_t level = 0; level < region->depth; level++)
                buffer_printf(&callpath, "%s%s", level ? "->" : "", region->path[level]);
            visit_metrics(writing, r, &region->metrics, buffer_text(&callpath));
        }
    }
    buffer_release(&callpath);
}

static int find_points(struct writing *writing, struct error *error)
{
    const struct runs *runs = &writing->study->runs;
    struct texts names = {0};
    struct lookup first_at_point = {0};
    struct buffer point = {0};
    int result = choose_parameters(writing->study, &names, &writing->arena, error);
    writing->points = arena_alloc(&writing->arena, runs->count, sizeof *writing->points);
    for (size_t i = 0; result == 0 && i < runs->count; i++) {
        size_t first = i;
        buffer_truncate(&point, 0);
        result = write_point(&point, runs->items[i], &names, error);
        writing->points[i] = arena_text(&writing->arena, point.data);
        if (result == 0 && lookup_find(&first_at_point, point.data, &first))
            result = check_repetition(runs->items[first], runs->items[i], point.data, error);
        lookup_put(&first_at_point, &writing->arena, writing->points[i], first);
    }
    writing->point_count = first_at_point.count;
    buffer_release(&point);
    return result;
}

int export_extrap(struct buffer *out, struct extrap_study *study, struct error *error)
{
    struct writing writing = {study};
    int result = study->runs.count ? find_points(&writing, error)
                                   : error_set(error, ERROR_UNSUITABLE, "no runs match that did not fail");
    if (result == 0) {
        visit_runs(&writing);
        writing.out = out;
        visit_runs(&writing);
        study->left_out = writing.points_by_measurement.count - writing.complete;
    }
    if (result == 0 && writing.complete == 0)
        result = error_set(error, ERROR_UNSUITABLE,
                           "%s is measured at every point of the study; narrow the filter",
                           study->metric ? "no metric of that name" : "no metric");
    arena_release(&writing.arena);
    return result;
}
