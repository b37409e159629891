/* Storing, reading and changing single runs. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "common/run_json.h"
#include "common/text.h"
#include "common/timestamp.h"
#include "server/http/budget.h"
#include "server/http/route.h"
#include "server/store/writes.h"

struct batch {
    struct upload *uploads;
    size_t *lines;
    size_t count;
    size_t held_bytes;
};

static int add_document(struct batch *batch, const char *text, size_t length, size_t line,
                        struct error *error)
{
    struct run *run = run_parse(text, length, error);
    if (!run)
        return -1;
    batch->uploads = memory_grow(batch->uploads, batch->count, sizeof *batch->uploads);
    batch->lines = memory_grow(batch->lines, batch->count, sizeof *batch->lines);
    batch->uploads[batch->count] = (struct upload){run};
    batch->lines[batch->count++] = line;
    batch->held_bytes += sizeof *run + run->arena.total_bytes;
    return run_require_names(run, error);
}

static int blame_line(struct reply *reply, size_t line, struct error *error)
{
    reply->error_line = line;
    return line ? error_prefix(error, "line %zu", line) : -1;
}

static int read_batch(const struct request *request, struct batch *batch, struct reply *reply,
                      struct error *error)
{
    const char *text = buffer_text(&request->body), *end = text + request->body.length;
    if (text_starts_with(text, "\xEF\xBB\xBF"))
        text += strlen("\xEF\xBB\xBF");
    if (text + strspn(text, " \t\r\n") == end)
        return error_set(error, ERROR_INVALID, "the body is empty; send a run document");
    if (!strcasestr(request->content_type, "ndjson") && !strcasestr(request->content_type, "jsonl"))
        return add_document(batch, text, (size_t)(end - text), 0, error);
    for (size_t line = 1; text < end; line++) {
        const char *newline = memchr(text, '\n', (size_t)(end - text)), *line_end = newline ? newline : end;
        if (text + strspn(text, " \t\r") < line_end &&
            add_document(batch, text, (size_t)(line_end - text), line, error) < 0)
            return blame_line(reply, line, error);
        if (batch->count > 1 && batch->held_bytes > budget_parser_bytes())
            return error_set(error, ERROR_TOO_LARGE,
                             "these runs need more than the limit of %zu MiB of parser memory; send "
                             "fewer than %zu at a time",
                             budget_parser_bytes() >> 20, batch->count);
        text = line_end + 1;
    }
    return 0;
}

static void write_receipts(struct buffer *out, const struct batch *batch)
{
    struct json_writer writer = {.out = out};
    writer_open(&writer, '{');
    writer_key(&writer, "runs");
    writer_open(&writer, '[');
    for (const struct upload *upload = batch->uploads; upload < batch->uploads + batch->count; upload++) {
        writer_open(&writer, '{');
        writer_put_integer(&writer, "id", upload->id);
        writer_put_text(&writer, "uid", upload->run->uid);
        writer_put_boolean(&writer, "created", upload->created);
        if (upload->differs)
            writer_put_boolean(&writer, "differs", true);
        if (upload->replaced)
            writer_put_boolean(&writer, "replaced", true);
        if (upload->deleted)
            writer_put_boolean(&writer, "deleted", true);
        writer_close(&writer, '}');
    }
    writer_close(&writer, ']');
    writer_close(&writer, '}');
}

static int post_runs(struct request *request, struct reply *reply, struct error *error)
{
    struct batch batch = {0};
    const struct upload *at_fault = NULL;
    bool replace = false;
    int status = request_boolean(request, "replace", &replace, error) < 0
                     ? -1
                     : read_batch(request, &batch, reply, error);
    buffer_release(&request->body);
    if (status == 0)
        status = store_upload(request->store, &request->caller, batch.uploads, batch.count, replace,
                              &at_fault, error);
    if (at_fault && batch.lines)
        blame_line(reply, batch.lines[at_fault - batch.uploads], error);
    if (status == 0)
        write_receipts(&reply->body, &batch);
    for (size_t i = 0; i < batch.count; i++)
        run_destroy(batch.uploads[i].run);
    free(batch.uploads);
    free(batch.lines);
    return status;
}

static int reply_run(const struct request *request, unsigned load, struct reply *reply, struct error *error)
{
    struct run *run;
    if (store_load(request->store, request->id, load, &run, error) < 0)
        return -1;
    run_write(run, &reply->body);
    run_destroy(run);
    return 0;
}

static int get_run(struct request *request, struct reply *reply, struct error *error)
{
    bool arrays = true;
    if (request_boolean(request, "arrays", &arrays, error) < 0)
        return -1;
    return reply_run(request, arrays ? LOAD_WHOLE : LOAD_OUTLINE, reply, error);
}

static int write_locations(struct buffer *out, const struct run *run, int64_t region, const char *name,
                           struct error *error)
{
    if (region >= (int64_t)run->region_count)
        return error_set(error, ERROR_NOT_FOUND, "region: run %" PRId64 " has %zu regions, counted from 0",
                         run->id, run->region_count);
    const struct metric *metric =
        metrics_find(region < 0 ? &run->metrics : &run->regions[region]->metrics, name);
    if (!metric || !metric->per_location.count)
        return error_set(
            error, ERROR_NOT_FOUND,
            "metric: \"%.200s\" has no per-location values here; choose one with has_per_location", name);
    struct json_writer writer = {.out = out};
    writer_open(&writer, '{');
    writer_put_text(&writer, "metric", metric->name);
    writer_put_text(&writer, "unit", metric->unit);
    writer_key(&writer, "locations");
    writer_open(&writer, '[');
    for (size_t i = 0; i < run->location_count; i++)
        run_write_location(&writer, &run->locations[i]);
    writer_close(&writer, ']');
    writer_key(&writer, "values");
    writer_numbers(&writer, &metric->per_location);
    writer_close(&writer, '}');
    return 0;
}

static int get_locations(struct request *request, struct reply *reply, struct error *error)
{
    const char *metric = request_text(request, "metric");
    int64_t region = -1;
    struct run *run;
    if (!metric)
        return error_set(error, ERROR_USAGE, "metric: is missing; name the metric whose values you want");
    if (request_integer(request, "region", 0, RUN_MAX_REGIONS, &region, error) < 0 ||
        store_load_arrays(request->store, request->id, region, &run, error) < 0)
        return -1;
    int status = write_locations(&reply->body, run, region, metric, error);
    run_destroy(run);
    return status;
}

static int patch_run(struct request *request, struct reply *reply, struct error *error)
{
    json_t *patch = request_object(request, NULL, error);
    int status = patch ? store_patch(request->store, &request->caller, request->id, patch, error) : -1;
    json_decref(patch);
    return status < 0 ? -1 : reply_run(request, LOAD_OUTLINE, reply, error);
}

static int post_attachment(struct request *request, struct reply *reply, struct error *error)
{
    struct merge_options options = {0};
    struct run *addition;
    if (request_boolean(request, "prefer_new", &options.prefer_new, error) < 0 ||
        request_boolean(request, "whole", &options.whole, error) < 0 ||
        !(addition = run_parse(request->body.data, request->body.length, error)))
        return -1;
    bool attached;
    json_t *warnings = json_array();
    int status = store_attach(request->store, &request->caller, request->id, addition, &options, &attached,
                              warnings, error);
    run_destroy(addition);
    return reply_json_unless_failed(reply,
                                    json_pack("{s:I, s:b, s:o}", "id", (json_int_t)request->id, "attached",
                                              attached, "warnings", warnings),
                                    status);
}

static int reply_deleted(const struct request *request, struct reply *reply, bool deleted)
{
    return reply_json(reply, json_pack("{s:I, s:b}", "id", (json_int_t)request->id, "deleted", deleted));
}

static int delete_run(struct request *request, struct reply *reply, struct error *error)
{
    return store_delete(request->store, &request->caller, request->id, error) < 0
               ? -1
               : reply_deleted(request, reply, true);
}

static int post_restoration(struct request *request, struct reply *reply, struct error *error)
{
    return store_restore(request->store, &request->caller, request->id, error) < 0
               ? -1
               : reply_deleted(request, reply, false);
}

static int post_purge(struct request *request, struct reply *reply, struct error *error)
{
    /* An empty date, as from an unset shell variable, must not mean all. */
    const struct field *given = fields_find(&request->query, "before");
    const char *before = given ? given->text : NULL;
    int64_t before_us = INT64_MAX, purged;
    if (before && timestamp_parse(before, &before_us) == TIMESTAMP_INVALID)
        return error_set(error, ERROR_USAGE, "before: expected a date such as 2026-03-31, not \"%.60s\"",
                         before);
    if (store_purge(request->store, before_us, &purged, error) < 0)
        return -1;
    return reply_json(reply, json_pack("{s:I}", "purged", (json_int_t)purged));
}

const struct route run_routes[] = {
    {"POST", "/runs", ROLE_WRITE, "replace", post_runs, true},
    {"GET", "/runs/{id}", ROLE_READ, "arrays", get_run},
    {"PATCH", "/runs/{id}", ROLE_WRITE, "", patch_run},
    {"DELETE", "/runs/{id}", ROLE_WRITE, "", delete_run},
    {"GET", "/runs/{id}/locations", ROLE_READ, "metric region", get_locations},
    {"POST", "/runs/{id}/attach", ROLE_WRITE, "prefer_new whole", post_attachment, true},
    {"POST", "/runs/{id}/restore", ROLE_WRITE, "", post_restoration},
    {"POST", "/purge", ROLE_ADMIN, "before", post_purge},
    {0},
};
