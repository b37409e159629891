#include <string.h>

#include "client/export/export.h"
#include "common/derive.h"
#include "common/json_writer.h"
#include "common/text.h"

static bool varies(const struct runs *runs, const struct field *field)
{
    for (size_t i = 1; i < runs->count; i++) {
        const struct field *other = fields_find(&runs->items[i]->params, field->name);
        if (!other || !field_equal(field, other))
            return true;
    }
    return false;
}

static void add_name(struct texts *names, struct arena *arena, const char *name)
{
    names->items = arena_grow(arena, names->items, names->count, sizeof name);
    names->items[names->count++] = name;
}

static int choose_parameters(const struct study *study, struct texts *names, struct arena *arena,
                             struct error *error)
{
    const struct fields *params = &study->runs.items[0]->params;
    char *rest = NULL;
    if (study->by) {
        for (char *name = strtok_r(arena_text(arena, study->by), ",", &rest); name;
             name = strtok_r(NULL, ",", &rest))
            add_name(names, arena, name);
    }
    for (size_t i = 0; !study->by && i < params->count; i++) {
        if (number_present(params->items[i].number) && varies(&study->runs, &params->items[i]))
            add_name(names, arena, params->items[i].name);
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
    for (int turn = 0; turn < 2; turn++) {
        const struct fields *params = turn ? &first->params : &run->params;
        for (size_t i = 0; i < params->count; i++) {
            const struct field *other =
                fields_find(turn ? &run->params : &first->params, params->items[i].name);
            if (!other || !field_equal(&params->items[i], other))
                return error_set(error, ERROR_UNSUITABLE,
                                 "the runs at %s differ in %s, so they are not repetitions; choose one value "
                                 "with --where, or add it to --by",
                                 point, params->items[i].name);
        }
    }
    return 0;
}

static void write_metrics(struct buffer *out, const struct study *study, const struct run *run,
                          const struct metrics *metrics, const char *point, const char *callpath)
{
    for (size_t i = 0; i < metrics->count; i++) {
        const struct metric *metric = metrics->items[i];
        struct json_writer writer = {.out = out};
        if ((study->metric && !text_equal(metric->name, study->metric)) ||
            vocabulary_is_unnamed(metric->name) || !number_present(metric->value))
            continue;
        writer_open(&writer, '{');
        writer_key(&writer, "params");
        writer_raw(&writer, point);
        writer_put_text(&writer, "callpath", callpath);
        writer_put_text(&writer, "metric", metric->name);
        writer_key(&writer, "value");
        writer_open(&writer, '[');
        for (size_t s = 0; s < metric->samples.count; s++)
            writer_number(&writer, derive_comparable(run, metric, numbers_get(&metric->samples, s)));
        if (metric->samples.count == 0)
            writer_number(&writer, derive_comparable(run, metric, metric->value));
        writer_close(&writer, ']');
        writer_close(&writer, '}');
        buffer_add_char(out, '\n');
    }
}

static void write_run(struct buffer *out, const struct study *study, const struct run *run, const char *point)
{
    struct buffer callpath = {0};
    write_metrics(out, study, run, &run->metrics, point, NULL);
    for (size_t i = 0; i < run->region_count; i++) {
        const struct region *region = run->regions[i];
        buffer_truncate(&callpath, 0);
        for (size_t level = 0; level < region->depth; level++)
            buffer_printf(&callpath, "%s%s", level ? "->" : "", region->path[level]);
        write_metrics(out, study, run, &region->metrics, point, buffer_text(&callpath));
    }
    buffer_release(&callpath);
}

int export_extrap(struct buffer *out, const struct study *study, struct error *error)
{
    struct arena arena = {0};
    struct texts names = {0};
    struct lookup first_at_point = {0};
    struct buffer point = {0};
    int result = study->runs.count ? choose_parameters(study, &names, &arena, error)
                                   : error_set(error, ERROR_UNSUITABLE, "no runs match that did not fail");
    for (size_t i = 0; result == 0 && i < study->runs.count; i++) {
        const struct run *run = study->runs.items[i];
        size_t first = i;
        buffer_truncate(&point, 0);
        result = write_point(&point, run, &names, error);
        if (result == 0 && lookup_find(&first_at_point, point.data, &first))
            result = check_repetition(study->runs.items[first], run, point.data, error);
        if (result < 0)
            break;
        lookup_put(&first_at_point, &arena, arena_text(&arena, point.data), first);
        write_run(out, study, run, point.data);
    }
    if (result == 0 && out->length == 0)
        result = error_set(error, ERROR_UNSUITABLE, "these runs have no metric named %s",
                           study->metric ? study->metric : "for use across runs");
    buffer_release(&point);
    arena_release(&arena);
    return result;
}
