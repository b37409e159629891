/* Many runs at once: listings, groups and exports. */
#include <gsl/gsl_statistics_double.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/run/derive.h"
#include "common/run/run_json.h"
#include "common/util/json_reader.h"
#include "common/util/text.h"
#include "common/util/timestamp.h"
#include "server/render/listing_csv.h"

enum { DEFAULT_RUNS = 50, MAX_RUNS = 10000, DEFAULT_GROUPS = 200, MAX_GROUPS = 10000, MAX_GROUP_IDS = 100 };

static void write_listed_metric(struct json_writer *writer, const struct run *run,
                                const struct metric *metric)
{
    enum basis basis = derive_common_basis(run, metric);
    writer_key(writer, metric->name);
    writer_open(writer, '{');
    writer_put_number(writer, "value", derive_value_on(run, metric, basis));
    writer_put_text(writer, "unit", metric->unit);
    if (basis != (text_equal(metric->unit, "W") ? BASIS_PER_NODE : BASIS_TOTAL))
        writer_put_text(writer, "basis", basis_name(basis));
    if (metric->derived)
        writer_put_boolean(writer, "derived", true);
    writer_close(writer, '}');
}

static void write_listed_run(struct json_writer *writer, const struct page *page, struct run *run)
{
    const struct metric **shown = arena_alloc(&run->arena, run->metrics.count, sizeof *shown);
    writer_open(writer, '{');
    run_write_description(writer, run);
    if (page->env.count) {
        struct fields env = {0};
        for (size_t i = 0; i < page->env.count; i++)
            if (fields_find(&run->env, page->env.items[i]))
                fields_set_copy(&env, &run->arena, fields_find(&run->env, page->env.items[i]));
        writer_key(writer, "env");
        run_write_fields(writer, &env);
    }
    writer_key(writer, "metrics");
    writer_open(writer, '{');
    for (size_t i = 0, count = page_shown_metrics(page, run, shown); i < count; i++)
        write_listed_metric(writer, run, shown[i]);
    writer_close(writer, '}');
    writer_close(writer, '}');
}

static void write_page(struct buffer *out, const struct page *page)
{
    struct json_writer writer = {.out = out};
    writer_open(&writer, '{');
    writer_key(&writer, "runs");
    writer_open(&writer, '[');
    for (size_t i = 0; i < page->runs.count; i++)
        write_listed_run(&writer, page, page->runs.items[i]);
    writer_close(&writer, ']');
    writer_key(&writer, "next");
    writer_text(&writer, page->next);
    writer_close(&writer, '}');
}

static int get_runs(struct request *request, struct reply *reply, struct error *error)
{
    struct listing listing = {request_filter(request), request_text(request, "sort"),
                              request_text(request, "columns"), request_text(request, "cursor")};
    bool as_csv;
    if (request_format(request, "csv", &as_csv, error) < 0 ||
        request_boolean(request, "deleted", &listing.deleted, error) < 0)
        return -1;
    int64_t limit = as_csv ? INT32_MAX : DEFAULT_RUNS;
    if (request_integer(request, "limit", 1, as_csv ? INT32_MAX : MAX_RUNS, &limit, error) < 0)
        return -1;
    listing.limit = (size_t)limit;
    if (as_csv)
        return listing_csv_stream(request->store, &listing, reply, error);
    struct page page = {0};
    int status = store_list(request->store, &listing, &page, error);
    if (status == 0)
        write_page(&reply->body, &page);
    page_release(&page);
    return status;
}

static void set_figure(json_t *object, const char *key, struct number number)
{
    if (number_present(number))
        json_object_set_new(object, key, number_to_json(number));
}

static json_t *describe_group(const struct group *group)
{
    const struct numbers *values = &group->values;
    struct error ignored;
    char latest[TIMESTAMP_TEXT_BYTES];
    json_t *ids = json_array();
    for (size_t i = 0; i < values->count && i < MAX_GROUP_IDS; i++)
        json_array_append_new(ids, json_integer(group->ids[i]));
    json_t *object =
        json_pack("{s:s, s:s, s:o?, s:I, s:I, s:o, s:s}", "app", group->app, "machine", group->machine,
                  "params", json_reader_parse(group->params, strlen(group->params), &ignored), "runs",
                  (json_int_t)group->run_count, "n", (json_int_t)values->count, "ids", ids, "latest",
                  timestamp_format(group->latest_us, latest));
    if (group->basis) {
        json_object_set_new(object, "unit", json_string(group->unit ? group->unit : ""));
        json_object_set_new(object, "basis", json_string(group->basis));
    }
    if (values->count) {
        set_figure(object, "median", numbers_median(values));
        set_figure(object, "min", numbers_get(values, gsl_stats_min_index(values->values, 1, values->count)));
        set_figure(object, "max", numbers_get(values, gsl_stats_max_index(values->values, 1, values->count)));
    }
    if (values->count > 1) {
        double stddev = gsl_stats_sd(values->values, 1, values->count);
        set_figure(object, "stddev", number_real(stddev));
        set_figure(object, "spread",
                   number_real(stddev / fabs(gsl_stats_mean(values->values, 1, values->count))));
    }
    return object;
}

static int get_groups(struct request *request, struct reply *reply, struct error *error)
{
    const char *metric = request_text(request, "metric") ? request_text(request, "metric") : "runtime";
    struct filter filter = request_filter(request);
    struct groups groups = {0};
    int64_t limit = DEFAULT_GROUPS;
    bool as_csv;
    if (request_format(request, "csv", &as_csv, error) < 0 ||
        request_integer(request, "limit", 1, MAX_GROUPS, &limit, error) < 0)
        return -1;
    int status = store_group(request->store, &filter, metric, (size_t)limit, &groups, error);
    json_t *described = json_array();
    for (size_t i = 0; status == 0 && i < groups.count; i++)
        json_array_append_new(described, describe_group(&groups.items[i]));
    if (status == 0 && as_csv)
        listing_csv_objects(reply, described, "app machine runs n median min max stddev spread latest",
                            "groups.csv");
    else if (status == 0)
        reply_json(reply, json_pack("{s:s, s:s*, s:O, s:b}", "metric", metric, "unit", groups.unit, "groups",
                                    described, "truncated", groups.truncated));
    json_decref(described);
    arena_release(&groups.memory);
    return status;
}

struct export
{
    struct store *store;
    struct filter filter;
    int64_t after_id;
};

static int export_some(void *state, struct buffer *out, struct error *error)
{
    struct export *export = state;
    struct runs runs = {0};
    int more = store_export(export->store, &export->filter, &export->after_id, &runs, error) < 0
                   ? -1
                   : runs.count > 0;
    for (size_t i = 0; more > 0 && i < runs.count; i++) {
        run_write(runs.items[i], out);
        buffer_add_char(out, '\n');
    }
    runs_release(&runs);
    return more;
}

static int get_export(struct request *request, struct reply *reply, struct error *error)
{
    (void)error;
    struct export *export = memory_alloc(1, sizeof *export);
    *export = (struct export){request->store, request_filter(request)};
    reply->stream = (struct stream){export_some, free, export};
    reply->content_type = "application/x-ndjson";
    reply->file_name = "runs.ndjson";
    return 0;
}

const struct route listing_routes[] = {
    {"GET", "/runs", ROLE_READ, FILTER_PARAMETERS " sort limit cursor columns format deleted", get_runs},
    {"GET", "/groups", ROLE_READ, FILTER_PARAMETERS " metric limit format", get_groups},
    {"GET", "/export", ROLE_READ, FILTER_PARAMETERS, get_export},
    {0},
};
