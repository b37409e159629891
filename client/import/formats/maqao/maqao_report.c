/* A MAQAO report directory. Each shared/run_N holds one execution: a repetition of the one run in a stability
 * report, and otherwise a run of its own. Only the CSV files are read, by their columns' names; any but
 * expert_run.csv may be missing. The JSON files are often invalid, so two settings are picked from their
 * text. */
#include <stdlib.h>
#include <string.h>

#include "client/import/formats/maqao/maqao.h"
#include "client/import/input/dates.h"
#include "client/import/input/facts.h"
#include "client/import/input/numerals.h"
#include "client/import/text/words.h"

#define KEPT_VARIABLES                                                                                       \
    "cpui_model_name|architecture|uarchitecture|cpui_cache_size|cpui_cpu_cores|os_version|driver_frequency|" \
    "scaling_governor|huge_pages|sockets|cores_per_socket|threads_per_core|max_frequency|maqao_version"

struct csv {
    struct input file;
    struct texts header;
    struct rows rows;
};

struct maqao_report {
    struct input *directory;
    struct run *run;
    struct digest digest;
    const char *number; /* the N of the run_N being read */
    bool is_stability;
    bool is_repeat;        /* a repetition after the first */
    struct lookup parents; /* from a function's module and name to its region */
};

typedef int csv_reader(struct maqao_report *report, struct csv *csv);

static struct texts list_executions(struct input *directory)
{
    struct texts all = input_list(directory, "shared");
    struct texts numbers = {0};
    for (size_t i = 0; i < all.count; i++) {
        if (text_starts_with(all.items[i], "run_") && word_is_digits(all.items[i] + strlen("run_")))
            texts_borrow(&numbers, &directory->arena, all.items[i] + strlen("run_"));
    }
    return numbers;
}

bool maqao_report_detect(struct input *directory)
{
    struct texts numbers = list_executions(directory);
    struct texts files =
        numbers.count
            ? input_list(directory, arena_format(&directory->arena, "shared/run_%s", numbers.items[0]))
            : numbers;
    return words_find(&files, "expert_run.csv|global_metrics.csv|local_vars.csv") != WORD_NOT_FOUND;
}

/* Returns 1 if the file was there and has been read, 0 if not, or -1. */
static int read_csv(struct maqao_report *report, const char *folder, const char *name, csv_reader *read)
{
    struct input *directory = report->directory;
    struct csv csv = {0};
    int status =
        input_load_part(directory, &csv.file,
                        arena_format(&directory->arena, "shared/%s%s/%s", folder, report->number, name));
    if (status > 0 && cells_read_rows(&csv.file, 0, ';', &csv.rows) < 0)
        status = -1;
    if (status > 0 && csv.rows.count > 0) {
        csv.header = cells_trimmed(csv.rows.items[0].cells);
        csv.rows = (struct rows){csv.rows.items + 1, csv.rows.count - 1};
        const struct row *last = csv.rows.count > 0 ? &csv.rows.items[csv.rows.count - 1] : NULL;
        if (last && last->cells.count < csv.header.count && input_may_be_cut(&csv.file, last->line))
            status =
                input_fail(&csv.file, last->line, "the row is incomplete; the file may have been cut short");
        else if (read(report, &csv) < 0)
            status = -1;
    }
    return input_close_part(directory, &csv.file, status);
}

static struct number number_of(const struct csv *csv, const struct row *row, const char *columns)
{
    return numeral_or_absent(cells_under(&csv->header, row, columns));
}

static void record(struct maqao_report *report, struct metric *metric, struct number value)
{
    if (metric && number_present(value) && report->is_stability)
        numbers_append(&metric->samples, &report->run->arena, value);
    else if (metric && number_present(value))
        metric->value = value;
}

static int read_times(struct maqao_report *report, struct csv *csv)
{
    if (csv->rows.count == 0 || !number_present(number_of(csv, &csv->rows.items[0], "time")))
        return input_fail(&csv->file, 2, "it gives no time; the execution may have failed");
    const struct row *row = &csv->rows.items[0];
    cells_digest(&report->digest, &row->cells);
    for (size_t i = 0; i < csv->header.count; i++) {
        const char *name = csv->header.items[i];
        struct number value = numeral_or_absent(words_at(&row->cells, i));
        /* The file does not state the units of these, so they keep their own names. */
        bool is_raw = (word_after(name, "ENERGY_") || word_after(name, "DRAM_")) && number_value(value) > 0;
        if (is_raw || word_is_one_of(name, "time|profiled_time"))
            record(report, maqao_metric(report->run, name, value), value);
    }
    return 0;
}

static int read_variables(struct maqao_report *report, struct csv *csv)
{
    struct run *run = report->run;
    for (size_t i = 0; i < csv->rows.count; i++) {
        const char *name = cells_under(&csv->header, &csv->rows.items[i], "metric");
        const char *value = cells_under(&csv->header, &csv->rows.items[i], "value");
        if (word_is(name, "universal_timestamp")) {
            date_set_started_unix(run, numeral_or_absent(value));
            digest_add(&report->digest, value);
        } else if (word_is(name, "hostnames") || (word_is(name, "hostname") && !run->machine)) {
            maqao_set_hosts(run, (struct texts[]){words_split(&run->arena, value, ',')});
        } else if (word_is(name, "last_html_path") && strstr(value, "_one_html")) {
            report->is_stability = report->is_stability || strstr(value, "_stability_one_html");
            facts_app(run, arena_slice(&run->arena, value,
                                       (size_t)(strstr(value, strstr(value, "_stability_one_html")
                                                                  ? "_stability_one_html"
                                                                  : "_one_html") -
                                                value)));
        } else if (word_is_one_of(name, KEPT_VARIABLES)) {
            maqao_set_fact(run, name, value);
        }
    }
    return 0;
}

static void read_global(struct maqao_report *report, const char *name, const char *text)
{
    struct numeral numeral;
    if (!numeral_scan(text, &numeral) || (*numeral.rest && !numeral_is_unit(numeral.rest)))
        return;
    struct metric *metric = maqao_metric(report->run, name, numeral.with_point);
    struct number value = numeral.with_point;
    /* Volumes come with a prefix of their own: "1.25 GB/s". */
    const char *prefix = *numeral.rest && numeral.rest[1] == 'B'
                             ? strchr("KMGT", *numeral.rest == 'k' ? 'K' : *numeral.rest)
                             : NULL;
    if (prefix)
        value = number_shift(value, 3 * (5 - (int)strlen(prefix)));
    else if (*numeral.rest && *numeral.rest != 'B' && metric &&
             !word_is(numeral.rest, metric->unit ? metric->unit : ""))
        return;
    record(report, metric, value);
}

static int read_globals(struct maqao_report *report, struct csv *csv)
{
    struct run *run = report->run;
    struct number processes = NO_NUMBER;
    struct number threads = NO_NUMBER;
    for (size_t i = 0; i < csv->rows.count; i++) {
        const char *name = cells_under(&csv->header, &csv->rows.items[i], "metric");
        const char *value = cells_under(&csv->header, &csv->rows.items[i], "value");
        if (word_is(name, "number_processes"))
            processes = numeral_or_absent(value);
        else if (word_is(name, "nb_threads"))
            threads = numeral_or_absent(value);
        else if (word_is_one_of(name, "compilation_flags|experiment_type"))
            maqao_set_fact(run, name, value + (*value == '+'));
        else if (!word_is_one_of(name, "application_time|profiled_time|__name"))
            read_global(report, name, value);
    }
    if (!report->is_repeat) {
        facts_count(run, "ranks", processes);
        facts_count(run, "threads", number_real(number_value(threads) / number_value(processes)));
    }
    return 0;
}

/* By process, with its own thread first. */
static int compare_threads(const void *left, const void *right)
{
    const struct maqao_thread *a = left;
    const struct maqao_thread *b = right;
    int order = strcmp(a->node, b->node);
    order = order ? order : number_compare(a->pid, b->pid);
    order = order ? order : number_equal(b->tid, b->pid) - number_equal(a->tid, a->pid);
    return order ? order : number_compare(a->tid, b->tid);
}

/* Where the time went: percentages until 2.21, and counts of samples later. */
static void read_categories(struct maqao_report *report, const struct csv *csv, const struct row *row)
{
    for (size_t i = 0; i < csv->header.count; i++) {
        const char *unit;
        const char *name = numeral_split_unit(&report->run->arena, csv->header.items[i], &unit);
        struct number share = numeral_or_absent(words_at(&row->cells, i));
        if (!word_is_one_of(name, "Exe|Binary|MPI|OMP|TBB|Math|System|Pthread|IO|String|Memory|Others"))
            continue;
        if (!unit)
            share = number_real(100 * number_value(share) / number_value(number_of(csv, row, "#total")));
        const char *category = word_is(name, "Exe") ? "binary" : facts_field_name(report->run, name);
        record(report,
               facts_metric(report->run, &report->run->metrics,
                            arena_format(&report->run->arena, "%s_coverage", category), name, "%"),
               share);
    }
}

static int read_threads(struct maqao_report *report, struct csv *csv)
{
    struct maqao_thread *threads = arena_alloc(&csv->file.arena, csv->rows.count + 1, sizeof *threads);
    size_t count = 0;
    for (size_t i = 0; i < csv->rows.count; i++) {
        const struct row *row = &csv->rows.items[i];
        struct maqao_thread thread = {cells_under(&csv->header, row, "Node"), number_of(csv, row, "Process"),
                                      number_of(csv, row, "Thread"), number_of(csv, row, "Time (s)")};
        /* With more hardware events, each has its own set of rows. */
        if (!word_is(cells_under(&csv->header, row, "Metric"),
                     cells_under(&csv->header, &csv->rows.items[0], "Metric")))
            continue;
        if (word_is(thread.node, "_ALL"))
            read_categories(report, csv, row);
        else if (number_present(thread.pid) && number_present(thread.tid) && *thread.node)
            threads[count++] = thread;
    }
    qsort(threads, count, sizeof *threads, compare_threads);
    if (count > 0 && !report->is_repeat)
        maqao_add_threads(report->run, threads, count);
    return 0;
}

/* A time over the threads, from columns such as inc_time_s_max. Only the first profile of a run is read. */
static void set_time(struct run *run, struct region *region, const struct csv *csv, const struct row *row,
                     const char *prefix)
{
    struct arena *arena = &run->arena;
    if (words_find(&csv->header, arena_format(arena, "%stime_s", prefix)) == WORD_NOT_FOUND)
        prefix = "";
    struct across across = {number_of(csv, row, "nb_threads"),
                            number_of(csv, row, arena_format(arena, "%stime_s_min", prefix)),
                            number_of(csv, row, arena_format(arena, "%stime_s_avg", prefix)),
                            number_of(csv, row, arena_format(arena, "%stime_s_max", prefix))};
    struct metric *time = run_set_metric(run, &region->metrics, "time",
                                         number_present(across.max)
                                             ? across.max
                                             : number_of(csv, row, arena_format(arena, "%stime_s", prefix)),
                                         "s");
    if (number_value(across.n) > 1 && number_value(across.min) <= number_value(across.max))
        *metric_across(run, time) = across;
    run_set_metric(run, &region->metrics, "coverage",
                   number_of(csv, row, arena_format(arena, "%stime_p", prefix)), "%");
}

static const char *function_key(struct maqao_report *report, const char *module, const char *name)
{
    return arena_format(&report->run->arena, "%s\n%s", module, name);
}

static void set_source(struct run *run, struct region *region, const char *source)
{
    if (*source)
        region->source = arena_slice(&run->arena, source, strcspn(source, ","));
}

static int read_functions(struct maqao_report *report, struct csv *csv)
{
    struct run *run = report->run;
    for (size_t i = 0; i < csv->rows.count; i++) {
        const struct row *row = &csv->rows.items[i];
        const char *name = cells_under(&csv->header, row, "function_name");
        const char *module = cells_under(&csv->header, row, "module");
        size_t position = run->region_count;
        struct region *region = facts_region(run, name);
        if (run->region_count == position)
            region = facts_region(run, arena_format(&run->arena, "%s (%s)", name, module));
        if (run->region_count == position)
            region = facts_region(run, arena_format(&run->arena, "%s (%s, %s)", name, module,
                                                    cells_under(&csv->header, row, "function_id")));
        if (run->region_count > position)
            lookup_put(&report->parents, &run->arena, function_key(report, module, name), position);
        set_source(run, region, cells_under(&csv->header, row, "source_info"));
        set_time(run, region, csv, row, "inc_");
    }
    return 0;
}

static struct region *loop_region(struct maqao_report *report, const char *module, const char *function,
                                  const char *id)
{
    size_t parent;
    const char *path[] = {function, arena_format(&report->run->arena, "Loop %s",
                                                 word_after(id, "Loop") ? word_after(id, "Loop") : id)};
    if (lookup_find(&report->parents, function_key(report, module, function), &parent))
        path[0] = report->run->regions[parent]->path[0];
    return facts_region_at(report->run, path, COUNT_OF(path));
}

/* A loop's exclusive time, since nested loops become each other's siblings here. */
static int read_loop_times(struct maqao_report *report, struct csv *csv)
{
    for (size_t i = 0; i < csv->rows.count; i++) {
        const struct row *row = &csv->rows.items[i];
        struct region *region = loop_region(report, cells_under(&csv->header, row, "module"),
                                            cells_under(&csv->header, row, "function_name"),
                                            cells_under(&csv->header, row, "loop_id"));
        set_source(report->run, region, cells_under(&csv->header, row, "source_info"));
        set_time(report->run, region, csv, row, "exc_");
    }
    return 0;
}

static int read_loop_analysis(struct maqao_report *report, struct csv *csv)
{
    struct run *run = report->run;
    for (size_t i = 0; i < csv->rows.count; i++) {
        const struct row *row = &csv->rows.items[i];
        struct region *region = loop_region(report, cells_under(&csv->header, row, "Module"),
                                            cells_under(&csv->header, row, "Source Function"),
                                            cells_under(&csv->header, row, "ID"));
        set_source(run, region, cells_under(&csv->header, row, "Source Location"));
        if (!metrics_find(&region->metrics, "time"))
            run_set_metric(run, &region->metrics, "time", number_of(csv, row, "Max Time Over Threads (s)"),
                           "s");
        for (size_t j = 0; j < csv->header.count; j++) {
            const char *unit;
            const char *name = numeral_split_unit(&run->arena, csv->header.items[j], &unit);
            if (word_contains_one_of(name, "Speedup|Vectorization|CQA|paths"))
                run_set_metric(run, &region->metrics, name, numeral_or_absent(words_at(&row->cells, j)),
                               unit);
        }
    }
    return 0;
}

static int read_profile(struct maqao_report *report)
{
    const char *folder = "lprof_run_";
    int found = read_csv(report, folder, "lprof_functions.csv", read_functions);
    if (found == 0) {
        folder = "lprof_npsu_run_";
        found = read_csv(report, folder, "lprof_functions.csv", read_functions);
    }
    if (found < 0 || read_csv(report, folder, "lprof_loops.csv", read_loop_times) < 0)
        return -1;
    if (found == 0)
        run_warn(report->run,
                 "the report has no lprof_functions.csv for this run, so it has no times of functions");
    return read_csv(report, "run_", "expert_loops.csv", read_loop_analysis);
}

/* The string under the `wanted`-th occurrence of a key, from 0, or else under the first. */
static const char *find_setting(struct run *run, const struct input *config, const char *key, size_t wanted)
{
    const char *found = NULL;
    size_t seen = 0;
    for (size_t i = 0; i < config->line_count; i++) {
        const char *value = word_after(config->lines[i].text, key);
        const char *open = value ? strchr(value, '"') : NULL;
        const char *close = open ? strrchr(open + 1, '"') : NULL;
        if (close && (seen++ == wanted || !found))
            found = arena_slice(&run->arena, open + 1, (size_t)(close - open - 1));
    }
    return found;
}

/* Later runs of a scalability report are listed in the first one's file. */
static void read_settings(struct maqao_report *report, size_t position)
{
    struct run *run = report->run;
    struct input config;
    if (input_load_part(report->directory, &config,
                        arena_format(&run->arena, "shared/run_%s/config.json", report->number)) > 0) {
        position = 0;
    } else {
        input_release(&config);
        input_load_part(report->directory, &config, "shared/run_0/config.json");
    }
    const char *executable = find_setting(run, &config, "\"executable\"", 0);
    const char *command = find_setting(run, &config, "\"run_command\"", position);
    facts_app(run, executable ? basename(executable) : NULL);
    facts_env(run, "application", executable);
    facts_env(run, "mpi_command", find_setting(run, &config, "\"mpi_command\"", position));
    facts_param(run, "dataset", find_setting(run, &config, "\"dataset\"", position));
    if (command)
        maqao_set_command(run, command);
    input_release(&config);
}

static int read_execution(struct maqao_report *report, size_t position)
{
    if (!report->is_repeat) {
        if (read_csv(report, "run_", "local_vars.csv", read_variables) < 0)
            return -1;
        read_settings(report, position);
    }
    int found = read_csv(report, "run_", "expert_run.csv", read_times);
    if (found == 0)
        return input_fail(report->directory, 0,
                          "shared/run_%s has no expert_run.csv; the execution may not have finished",
                          report->number);
    if (found < 0 || read_csv(report, "run_", "global_metrics.csv", read_globals) < 0 ||
        read_csv(report, "run_", "lprof_categorization.csv", read_threads) < 0)
        return -1;
    return report->is_repeat ? 0 : read_profile(report);
}

static bool was_run_for_stability(struct input *directory)
{
    struct input command;
    bool found = input_load_part(directory, &command, "last_command.txt") > 0 &&
                 (strstr(command.text, " -S1") || strstr(command.text, "=stability"));
    input_release(&command);
    return found;
}

int maqao_report_read(struct input *directory)
{
    struct texts numbers = list_executions(directory);
    bool is_stability = was_run_for_stability(directory);
    for (size_t i = 0; i < numbers.count;) {
        struct maqao_report report = {.directory = directory,
                                      .run = input_new_run(directory, "maqao", 0),
                                      .is_stability = is_stability};
        size_t first = i;
        int status;
        do {
            report.number = numbers.items[i];
            report.is_repeat = i > first;
            status = read_execution(&report, i++);
        } while (status >= 0 && report.is_stability && i < numbers.count);
        if (i - first > 1)
            run_warn(report.run, "threads, functions and loops are those of the first of the %zu repetitions",
                     i - first);
        else
            facts_source(report.run, "id", arena_format(&directory->arena, "run_%s", report.number));
        if (input_finish_run(directory, report.run, &report.digest, status) == 0)
            continue;
        if (report.is_stability || directory->job->stopped)
            return -1;
        input_refuse_record(directory);
    }
    return 0;
}
