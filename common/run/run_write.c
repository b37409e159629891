/* From the run model to the run document. */

#include "common/run/run_json.h"
#include "common/util/text.h"

static void write_members(struct json_writer *writer, const struct fields *fields)
{
    for (size_t i = 0; i < fields->count; i++) {
        writer_key(writer, fields->items[i].name);
        if (fields->items[i].kind == FIELD_TEXT)
            writer_text(writer, fields->items[i].text);
        else
            writer_raw(writer, fields->items[i].text);
    }
}

void run_write_fields(struct json_writer *writer, const struct fields *fields)
{
    writer_open(writer, '{');
    write_members(writer, fields);
    writer_close(writer, '}');
}

static void write_texts(struct json_writer *writer, const struct texts *texts)
{
    writer_open(writer, '[');
    for (size_t i = 0; i < texts->count; i++)
        writer_text(writer, texts->items[i]);
    writer_close(writer, ']');
}

void run_write_location(struct json_writer *writer, const struct location *location)
{
    writer_open(writer, '{');
    writer_put_text(writer, "node", location->node);
    writer_put_number(writer, "rank", location->rank);
    writer_put_number(writer, "thread", location->thread);
    writer_put_mark(writer, "helper", location->helper);
    write_members(writer, &location->extra);
    writer_close(writer, '}');
}

static void write_summary(struct json_writer *writer, const struct summary *summary)
{
    writer_put_open(writer, "summary", '{');
    writer_put_number(writer, "n", summary->n);
    writer_put_number(writer, "min", summary->min);
    writer_put_number(writer, "median", summary->median);
    writer_put_number(writer, "mean", summary->mean);
    writer_put_number(writer, "max", summary->max);
    writer_put_number(writer, "stddev", summary->stddev);
    if (summary->quantile_count) {
        writer_put_open(writer, "quantiles", '{');
        for (size_t i = 0; i < summary->quantile_count; i++) {
            char probability[NUMBER_TEXT_BYTES];
            number_format(number_real(summary->quantiles[i].probability), probability);
            writer_put_number(writer, probability, summary->quantiles[i].value);
        }
        writer_close(writer, '}');
    }
    writer_close(writer, '}');
}

static void write_across(struct json_writer *writer, const struct across *across)
{
    writer_put_open(writer, "across", '{');
    writer_put_number(writer, "n", across->n);
    writer_put_number(writer, "min", across->min);
    writer_put_number(writer, "mean", across->mean);
    writer_put_number(writer, "max", across->max);
    writer_close(writer, '}');
}

static void put_numbers(struct json_writer *writer, const char *key, const struct numbers *numbers)
{
    writer_key(writer, key);
    writer_numbers(writer, numbers);
}

static void write_metric(struct json_writer *writer, const struct metric *metric)
{
    writer_put_open(writer, metric->name, '{');
    writer_put_number(writer, "value", metric->value);
    writer_put_text(writer, "unit", metric->unit);
    if (metric->basis != BASIS_DEFAULT || text_equal(metric->unit, "W") || text_equal(metric->unit, "J"))
        writer_put_text(writer, "basis", basis_name(metric_basis(metric)));
    writer_put_text(writer, "better", better_name(metric->better));
    writer_put_text(writer, "source_name", metric->source_name);
    writer_put_number(writer, "coverage", metric->coverage);
    if (metric->samples.count)
        put_numbers(writer, "samples", &metric->samples);
    if (metric->summary)
        write_summary(writer, metric->summary);
    if (metric->across)
        write_across(writer, metric->across);
    if (metric->per_location.count)
        put_numbers(writer, "per_location", &metric->per_location);
    else if (metric->has_per_location)
        writer_put_boolean(writer, "has_per_location", true);
    writer_put_mark(writer, "derived", metric->derived);
    writer_close(writer, '}');
}

static void write_metrics(struct json_writer *writer, const struct metrics *metrics)
{
    writer_put_open(writer, "metrics", '{');
    for (size_t i = 0; i < metrics->count; i++)
        write_metric(writer, metrics->items[i]);
    writer_close(writer, '}');
}

static void write_location(struct json_writer *writer, const struct run *run, size_t at)
{
    run_write_location(writer, &run->locations[at]);
}

static void write_region(struct json_writer *writer, const struct run *run, size_t at)
{
    const struct region *region = run->regions[at];
    writer_open(writer, '{');
    writer_key(writer, "path");
    write_texts(writer, &(struct texts){region->path, region->depth});
    writer_put_text(writer, "source", region->source);
    write_metrics(writer, &region->metrics);
    writer_close(writer, '}');
}

static void write_series(struct json_writer *writer, const struct run *run, size_t at)
{
    const struct series *series = run->series[at];
    writer_open(writer, '{');
    writer_put_text(writer, "name", series->name);
    writer_put_text(writer, "unit", series->unit);
    writer_put_text(writer, "scope", series->scope);
    put_numbers(writer, "t", &series->t);
    put_numbers(writer, "v", &series->v);
    writer_close(writer, '}');
}

static void write_attached(struct json_writer *writer, const struct run *run, size_t at)
{
    run_write_fields(writer, &run->source.attached[at]);
}

static void put_list(struct json_writer *writer, const char *key, const struct run *run, size_t count,
                     void (*write_entry)(struct json_writer *, const struct run *, size_t))
{
    if (!count)
        return;
    writer_put_open(writer, key, '[');
    for (size_t i = 0; i < count; i++)
        write_entry(writer, run, i);
    writer_close(writer, ']');
}

static void write_source(struct json_writer *writer, const struct run *run)
{
    const struct source *source = &run->source;
    if (!source->fields.count && !source->warnings.count && !source->attached_count)
        return;
    writer_put_open(writer, "source", '{');
    write_members(writer, &source->fields);
    writer_key(writer, "warnings");
    write_texts(writer, &source->warnings);
    put_list(writer, "attached", run, source->attached_count, write_attached);
    writer_close(writer, '}');
}

void run_write_description(struct json_writer *writer, const struct run *run)
{
    if (run->id)
        writer_put_integer(writer, "id", run->id);
    writer_put_text(writer, "app", run->app);
    writer_put_text(writer, "machine", run->machine);
    if (run->has_started)
        writer_put_time(writer, "started", run->started_us);
    if (run->uploaded_us)
        writer_put_time(writer, "uploaded", run->uploaded_us);
    if (run->deleted_us)
        writer_put_time(writer, "deleted", run->deleted_us);
    writer_put_text(writer, "status", run_status(run));
    writer_key(writer, "params");
    run_write_fields(writer, &run->params);
    writer_key(writer, "tags");
    write_texts(writer, &run->tags);
}

void run_write(const struct run *run, struct buffer *out)
{
    struct json_writer writer = {.out = out};
    writer_open(&writer, '{');
    writer_put_text(&writer, "format", RUN_FORMAT);
    writer_put_text(&writer, "uid", run->uid);
    run_write_description(&writer, run);
    writer_put_text(&writer, "uploaded_by", run->uploaded_by);
    writer_put_text(&writer, "note", run->note);
    writer_key(&writer, "env");
    run_write_fields(&writer, &run->env);
    write_metrics(&writer, &run->metrics);
    put_list(&writer, "locations", run, run->location_count, write_location);
    put_list(&writer, "regions", run, run->region_count, write_region);
    put_list(&writer, "series", run, run->series_count, write_series);
    write_source(&writer, run);
    writer_close(&writer, '}');
}
