/* Google Benchmark's JSON. A file is a run, a benchmark is a region, and its repetitions are samples. Rows of
 * aggregates are never samples: they count only in a file that has nothing else. */
#include <string.h>

#include "client/import/input/dates.h"
#include "client/import/input/facts.h"
#include "client/import/input/importer.h"
#include "client/import/input/loose_json.h"
#include "client/import/text/words.h"

#define BOOKKEEPING_KEYS                                                                                  \
    "name|run_name|run_type|family_index|per_family_instance_index|repetitions|repetition_index|threads|" \
    "iterations|"                                                                                         \
    "time_unit|label|aggregate_name|aggregate_unit|error_message|skip_message"

struct benchmark {
    const char *name;
    const char *aggregate; /* NULL for a repetition */
    const char *time_unit;
    json_t *row;
};

static bool detect(struct input *input)
{
    return loose_json_mentions(input, "benchmarks") &&
           (loose_json_mentions(input, "real_time") || loose_json_mentions(input, "num_cpus"));
}

/* In old files, only a suffix tells an aggregate. */
static struct benchmark identify(struct input *input, json_t *row)
{
    struct benchmark benchmark = {member_filled(row, "run_name"), member_filled(row, "aggregate_name"),
                                  member_filled(row, "time_unit"), row};
    const char *name = member_filled(row, "name");
    const char *suffix = name ? strrchr(name, '_') : NULL;
    bool is_aggregate = member_filled(row, "run_type")
                            ? word_is(member_filled(row, "run_type"), "aggregate")
                            : suffix && word_is_one_of(suffix, "_mean|_median|_stddev|_cv|_BigO|_RMS");
    if (is_aggregate && !benchmark.aggregate)
        benchmark.aggregate = suffix ? suffix + 1 : "";
    if (!benchmark.name)
        benchmark.name = is_aggregate && suffix && suffix > name
                             ? arena_slice(&input->arena, name, (size_t)(suffix - name))
                             : name;
    benchmark.time_unit = benchmark.time_unit ? benchmark.time_unit : "ns";
    return benchmark;
}

static void add_value(struct run *run, struct region *region, const struct benchmark *benchmark,
                      const char *key, struct number value)
{
    bool is_time = word_is_one_of(key, "real_time|cpu_time");
    const char *unit = is_time                            ? "s"
                       : word_is(key, "bytes_per_second") ? "B/s"
                       : word_is(key, "items_per_second") ? "items/s"
                                                          : NULL;
    const char *name = word_is(key, "real_time")          ? "time"
                       : vocabulary_find(key) && !is_time ? arena_format(&run->arena, "%s (counter)", key)
                                                          : key;
    struct metric *metric = facts_metric(run, &region->metrics, name, key, unit);
    if (unit)
        metric->better = is_time ? BETTER_LOWER : BETTER_HIGHER;
    value = is_time ? unit_convert(value, benchmark->time_unit) : value;
    if (!benchmark->aggregate) {
        numbers_append(&metric->samples, &run->arena, value);
    } else if (metric->samples.count == 0) {
        struct summary *summary = metric_summary(run, metric);
        struct number count = member_number(
            benchmark->row, json_object_get(benchmark->row, "run_type") ? "iterations" : "repetitions");
        summary->n = number_value(count) > 1 ? count : NO_NUMBER;
        *(word_is(benchmark->aggregate, "mean")     ? &summary->mean
          : word_is(benchmark->aggregate, "median") ? &summary->median
                                                    : &summary->stddev) = value;
    }
}

static int add_row(struct input *input, struct run *run, json_t *row)
{
    struct benchmark benchmark = identify(input, row);
    if (!benchmark.name)
        return input_fail(input, 0, "a row of \"benchmarks\" has no name");
    if (member_true(row, "error_occurred") || member_true(row, "skipped")) {
        const char *reason =
            member_filled(row, json_object_get(row, "skipped") ? "skip_message" : "error_message");
        run_warn(run, "%.200s did not run and is left out: %.200s", benchmark.name,
                 reason ? reason : "no reason given");
        return 0;
    }
    if (benchmark.aggregate && !word_is_one_of(benchmark.aggregate, "mean|median|stddev"))
        return 0;
    if (!text_equal(unit_base(benchmark.time_unit), "s"))
        return input_fail(input, 0, "%.200s: \"%.50s\" is not a unit of time", benchmark.name,
                          benchmark.time_unit);
    if (!number_present(member_number(row, "real_time")))
        run_warn(run, "a row of %.200s has no real_time", benchmark.name);
    struct region *region = facts_region(run, benchmark.name);
    const char *key;
    json_t *value;
    json_object_foreach (row, key, value) {
        if (*key && number_present(member_as_number(value)) && !word_is_one_of(key, BOOKKEEPING_KEYS))
            add_value(run, region, &benchmark, key, member_as_number(value));
    }
    return 0;
}

static void read_context(struct input *input, struct run *run, json_t *context)
{
    const char *key;
    json_t *value;
    facts_app(run,
              member_filled(context, "executable") ? basename(member_filled(context, "executable")) : NULL);
    facts_machine(run, member_filled(context, "host_name"));
    date_set_started(input, run, member_filled(context, "date"));
    facts_env(run, "commit", member_filled(context, "GIT_COMMIT_HASH"));
    json_object_foreach (context, key, value) {
        if (!word_is_one_of(key, "date|host_name|caches|json_schema_version"))
            loose_json_field(run, &run->env, key, value);
    }
}

static int read_report(struct input *input, json_t *report)
{
    struct run *run = input_new_run(input, "gbench", 0);
    const json_t *rows = json_object_get(report, "benchmarks");
    struct digest digest = {0};
    int status = 0;
    read_context(input, run, json_object_get(report, "context"));
    for (size_t i = 0; i < json_array_size(rows) && status == 0; i++)
        status = add_row(input, run, json_array_get(rows, i));
    for (size_t i = 0; i < run->region_count; i++)
        facts_settle_samples(&run->regions[i]->metrics);
    loose_json_digest(&digest, report);
    return input_finish_run(input, run, &digest, status);
}

const struct importer gbench_importer = {
    .name = "gbench",
    .description = "Google Benchmark's JSON, a region for each benchmark",
    .detect = detect,
    .notices_cuts = true,
    .read_json = read_report,
};
