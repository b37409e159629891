/* Slurm's accounting records. Each job is a run. Its steps overlap it and each other, so nothing of theirs is
 * added up: they give only the peak memory and the number of tasks. */
#include <ctype.h>
#include <math.h>
#include <string.h>

#include "client/import/input/dates.h"
#include "client/import/input/facts.h"
#include "client/import/input/importer.h"
#include "client/import/input/numerals.h"
#include "client/import/table/cells.h"
#include "client/import/text/words.h"

#define ID_COLUMNS "JobID|JobIDRaw"
#define SLURM_COLUMNS                                                                                        \
    "JobName|State|Elapsed|ElapsedRaw|Start|End|Submit|Partition|Account|AllocCPUS|NCPUS|NNodes|AllocNodes|" \
    "NTasks|"                                                                                                \
    "ExitCode|MaxRSS|ConsumedEnergy|ConsumedEnergyRaw|TotalCPU|UserCPU|SystemCPU|CPUTime|CPUTimeRAW|"        \
    "NodeList|"                                                                                              \
    "Cluster|User|ReqMem|ReqCPUFreq|AllocTRES|ReqTRES|Timelimit|QOS|AveRSS|MaxVMSize|WorkDir|" ID_COLUMNS
/* Those that become something other than env. */
#define READ_COLUMNS                                                                            \
    "JobName|Cluster|Elapsed|ElapsedRaw|Start|NNodes|AllocNodes|AllocCPUS|NCPUS|NTasks|MaxRSS|" \
    "ConsumedEnergy|"                                                                           \
    "ConsumedEnergyRaw|TotalCPU|UserCPU|SystemCPU|SubmitLine|" ID_COLUMNS
#define FREE_TEXT_COLUMNS "SubmitLine|Comment|Constraints|JobName"
#define STATES "COMPLETED|FAILED|CANCELLED|TIMEOUT|RUNNING|PENDING|NODE_FAIL|OUT_OF_ME"
enum { MAX_LINES_BEFORE_HEADER = 100 };

struct sacct_report {
    struct input *input;
    struct texts header;
    char separator;
    const char *rule; /* the dashes under a fixed-width header */
    size_t first;     /* the position of the first line of data */
    size_t id_column;
    struct rows rows;
};

static bool is_job_id(const char *cell)
{
    size_t digits = strspn(cell, "0123456789");
    return digits > 0 && (!cell[digits] || strchr("._+", cell[digits])) && !strchr(cell, ' ');
}

/* A fixed-width header may itself be cut: "ConsumedEne". */
static const char *whole_name(struct input *input, const char *name)
{
    struct texts known = words_split(&input->arena, SLURM_COLUMNS, '|');
    if (word_is_one_of(name, SLURM_COLUMNS) || strlen(name) < 6)
        return name;
    for (size_t i = 0; i < known.count; i++) {
        if (word_after(known.items[i], arena_slice(&input->arena, name, strcspn(name, "+"))))
            return known.items[i];
    }
    return name;
}

static struct texts split_row(const struct sacct_report *report, const char *text)
{
    struct arena *arena = &report->input->arena;
    if (!report->rule)
        return report->separator == '|' && !strchr(text, '"') ? words_split(arena, text, '|')
                                                              : cells_split(arena, text, report->separator);
    struct texts cells = {0};
    size_t length = strlen(text);
    for (size_t at = strspn(report->rule, " "); report->rule[at] == '-';
         at += strspn(report->rule + at, " ")) {
        size_t width = strspn(report->rule + at, "-");
        size_t start = at < length ? at : length;
        const char *cell =
            text_repaired(arena, text + start, start + width < length ? width : length - start);
        texts_borrow(&cells, arena, word_trim(arena, cell));
        at += width;
    }
    return cells;
}

/* Anyone's table may have a job id too; sacct's has little but Slurm's own fields. */
static bool is_slurm_header(const struct texts *names, char separator)
{
    size_t known = 0;
    for (size_t i = 0; i < names->count; i++)
        known += word_is_one_of(names->items[i], SLURM_COLUMNS);
    return words_find(names, ID_COLUMNS) != WORD_NOT_FOUND && known >= 2 &&
           (separator == '|' || known * 4 > names->count * 3);
}

static bool find_header(struct sacct_report *report)
{
    struct input *input = report->input;
    for (size_t i = 0; i < input->line_count && i < MAX_LINES_BEFORE_HEADER; i++) {
        const char *text = input->lines[i].text;
        size_t next = i + 1;
        if (!strcasestr(text, "JobID"))
            continue;
        while (next < input->line_count && word_is_blank(input->lines[next].text))
            next++;
        report->separator = cells_separator(text);
        bool ruled = report->separator == ' ' && next < input->line_count &&
                     word_after(input->lines[next].text, "---");
        report->rule = ruled ? input->lines[next].text : NULL;
        report->header = cells_trimmed(split_row(report, text));
        for (size_t j = 0; ruled && j < report->header.count; j++)
            report->header.items[j] = whole_name(input, report->header.items[j]);
        report->first = i + 1;
        if (is_slurm_header(&report->header, ruled ? '|' : report->separator))
            return true;
    }
    *report = (struct sacct_report){.input = input, .header = input->options->columns, .separator = '|'};
    if (!strchr(input->text, '|'))
        report->separator = cells_separator(input->lines[0].text);
    return is_slurm_header(&report->header, '|');
}

static bool looks_headerless(struct input *input)
{
    struct texts cells = words_split(&input->arena, input->lines[0].text, '|');
    return cells.count > 2 && is_job_id(cells.items[0]) && word_contains_one_of(input->lines[0].text, STATES);
}

static bool detect(struct input *input)
{
    struct sacct_report report = {.input = input};
    return find_header(&report) || looks_headerless(input);
}

/* sacct escapes nothing, so a bar in a job's name or command adds a cell. With one such column it is clear
 * where. */
static int fit_width(const struct sacct_report *report, struct row *row, bool trailing_bar)
{
    size_t width = report->header.count;
    struct texts *cells = &row->cells;
    if (cells->count > width && !*cells->items[cells->count - 1] &&
        (trailing_bar || cells->count == width + 1))
        cells->count--;
    size_t free_columns = 0;
    size_t at = words_find(&report->header, FREE_TEXT_COLUMNS);
    for (size_t i = 0; i < width; i++)
        free_columns += word_is_one_of(report->header.items[i], FREE_TEXT_COLUMNS);
    if (cells->count > width && free_columns == 1 && report->separator == '|') {
        size_t surplus = cells->count - width;
        cells->items[at] = words_join(&report->input->arena, cells, at, at + surplus + 1, "|");
        memmove(&cells->items[at + 1], &cells->items[at + 1 + surplus],
                (width - at - 1) * sizeof *cells->items);
        cells->count = width;
    }
    if (cells->count == width)
        return 0;
    return input_fail(
        report->input, row->line, "the row has %zu cells for %zu columns; %s", cells->count, width,
        cells->count < width ? "the file may have been cut short, or --columns names too many"
                             : "if a field holds the separator, run sacct with another --delimiter");
}

static void read_rows(struct sacct_report *report)
{
    struct input *input = report->input;
    bool trailing_bar = report->first > 0 &&
                        text_ends_with(word_trim(&input->arena, input->lines[report->first - 1].text), "|");
    report->id_column = words_find(&report->header, "JobID");
    if (report->id_column == WORD_NOT_FOUND)
        report->id_column = words_find(&report->header, ID_COLUMNS);
    for (size_t i = report->first; i < input->line_count; i++) {
        const struct line *line = &input->lines[i];
        struct row row = {split_row(report, line->text), line->number};
        if (!is_job_id(words_at(&row.cells, report->id_column)))
            continue;
        if (fit_width(report, &row, trailing_bar) < 0) {
            input_refuse_record(input);
            continue;
        }
        ARENA_APPEND(&input->arena, report->rows.items, report->rows.count, row);
    }
}

/* A number with K, M, G, T or P in powers of `base`. Zero means that nothing was measured. */
static int read_scaled(const struct sacct_report *report, struct run *run, const struct row *row,
                       const char *columns, int base, struct number *value)
{
    static const char PREFIXES[] = "KMGTP";
    const char *cell = cells_under(&report->header, row, columns);
    const char *name = words_at(&report->header, words_find(&report->header, columns));
    const char *suffix;
    *value = NO_NUMBER;
    if (text_ends_with(cell, "+")) {
        run_warn(run, "%s was cut to \"%s\" and is left out; sacct -P does not cut", name, cell);
        return 0;
    }
    if (numeral_read(report->input, row->line, name, cell,
                     strchr(cell, ',') && strpbrk(cell, PREFIXES) ? ',' : '.', value, &suffix) < 0)
        return -1;
    const char *prefix = *suffix ? strchr(PREFIXES, toupper((unsigned char)*suffix)) : NULL;
    if (*suffix && (!prefix || suffix[1]))
        return input_fail(report->input, row->line, "%s: \"%.100s\" has an unknown suffix", name, cell);
    int power = prefix ? (int)(prefix - PREFIXES) + 1 : 0;
    *value = base == 1000 ? number_shift(*value, 3 * power)
                          : number_real(round(number_value(*value) * pow(base, power)));
    /* Slurm's "no value" is 2^64-2. */
    if (!(number_value(*value) > 0 && number_value(*value) < 1e19))
        *value = NO_NUMBER;
    return 0;
}

static int read_time(const struct sacct_report *report, struct run *run, const struct row *row,
                     const char *column, const char *name)
{
    const char *cell = cells_under(&report->header, row, column);
    struct number seconds = text_ends_with(column, "Raw") ? numeral_or_absent(cell) : numeral_duration(cell);
    if (!number_present(seconds) && text_ends_with(cell, "+"))
        run_warn(run, "%s was cut to \"%s\" and is left out; sacct -P does not cut", column, cell);
    else if (!number_present(seconds) && !numeral_is_missing(cell) && !word_is(cell, "INVALID"))
        return input_fail(report->input, row->line, "%s: \"%.100s\" is not a duration such as 1-02:03:04",
                          column, cell);
    /* CPU times are zero where accounting gathers none. */
    if (number_value(seconds) > 0 || (number_present(seconds) && word_after(column, "Elapsed")))
        facts_metric(run, &run->metrics, name, column, "s")->value = seconds;
    return 0;
}

static int read_measurements(const struct sacct_report *report, struct run *run, const struct row *job)
{
    static const char *const TIMES[][2] = {{"Elapsed", "runtime"},
                                           {"ElapsedRaw", "runtime"},
                                           {"TotalCPU", "cpu_time"},
                                           {"UserCPU", "user_time"},
                                           {"SystemCPU", "system_time"}};
    for (size_t i = 0; i < COUNT_OF(TIMES); i++) {
        if (read_time(report, run, job, TIMES[i][0], TIMES[i][1]) < 0)
            return -1;
    }
    const char *energy =
        *cells_under(&report->header, job, "ConsumedEnergyRaw") ? "ConsumedEnergyRaw" : "ConsumedEnergy";
    struct number joules;
    struct number nodes;
    struct number cores;
    if (read_scaled(report, run, job, energy, 1000, &joules) < 0 ||
        read_scaled(report, run, job, "NNodes|AllocNodes", 1024, &nodes) < 0 ||
        read_scaled(report, run, job, "NCPUS|AllocCPUS", 1024, &cores) < 0)
        return -1;
    facts_count(run, "nodes", nodes);
    facts_count(run, "cores", cores);
    if (number_present(joules)) {
        facts_metric(run, &run->metrics, "energy_sys", energy, "J")->value = joules;
        run_warn(run,
                 "Slurm's energy is that of whole nodes, and the job's own only if it had them to itself");
    }
    return 0;
}

static int read_step(const struct sacct_report *report, struct run *run, const struct row *step)
{
    const char *suffix = strchr(step->cells.items[report->id_column], '.');
    struct number bytes;
    struct number tasks;
    if (read_scaled(report, run, step, "MaxRSS", 1024, &bytes) < 0 ||
        read_scaled(report, run, step, "NTasks", 1024, &tasks) < 0)
        return -1;
    struct metric *peak = facts_metric(run, &run->metrics, "max_rss", "MaxRSS", "B");
    if (number_present(bytes) && !(number_value(peak->value) > number_value(bytes)))
        peak->value = bytes;
    /* The batch and extern steps have a task for the script and for each node, which are no ranks. */
    const struct field *ranks = fields_find(&run->params, "ranks");
    if ((!suffix || isdigit((unsigned char)suffix[1])) &&
        !(ranks && number_value(ranks->number) > number_value(tasks)))
        facts_count(run, "ranks", tasks);
    return 0;
}

static void describe(const struct sacct_report *report, struct run *run, const struct row *job)
{
    const char *id = job->cells.items[report->id_column];
    const char *name = cells_under(&report->header, job, "JobName");
    const char *state = cells_under(&report->header, job, "State");
    const char *exit_code = cells_under(&report->header, job, "ExitCode");
    facts_source(run, "id", id);
    facts_env(run, "job_id", id);
    facts_app(run, name);
    facts_machine(run, cells_under(&report->header, job, "Cluster"));
    facts_param(run, "input", cells_under(&report->header, job, "SubmitLine"));
    facts_param(run, "array_task", strchr(id, '_') ? strchr(id, '_') + 1 : NULL);
    date_set_started(report->input, run, cells_under(&report->header, job, "Start"));
    run->failed = *state ? !word_after(state, "COMPLETED") : *exit_code && !word_is(exit_code, "0:0");
    if (report->rule && text_ends_with(name, "+") && !report->input->options->app)
        run_warn(run, "the job's name was cut to \"%s\"; give it with --app, or run sacct -P", name);
    for (size_t i = 0; i < report->header.count; i++) {
        if (!word_is_one_of(report->header.items[i], READ_COLUMNS) &&
            !word_is_one_of(job->cells.items[i], "Unknown|None"))
            facts_env(run, facts_field_name(run, report->header.items[i]), job->cells.items[i]);
    }
}

static const char *reason_to_skip(const struct sacct_report *report, const struct row *job)
{
    const char *state = cells_under(&report->header, job, "State");
    const char *start = cells_under(&report->header, job, "Start");
    bool no_time = number_value(numeral_duration(cells_under(&report->header, job, "Elapsed"))) == 0;
    if (word_after(state, "PENDING") || word_is_one_of(start, "None|Unknown") ||
        (no_time && word_after(state, "CANCELLED")))
        return "never started";
    if (word_after(state, "RUNNING") || word_after(state, "SUSPENDED") || word_after(state, "COMPLETING"))
        return "has not ended yet";
    return NULL;
}

/* The job is rows[0], and its steps follow. */
static int read_job(const struct sacct_report *report, const struct row *rows, size_t count)
{
    struct input *input = report->input;
    const char *id = rows[0].cells.items[report->id_column];
    const char *reason = strchr(id, '.') ? "is a step without its job" : reason_to_skip(report, rows);
    if (reason) {
        input_note(input, "job %s (line %zu) %s and was left out", id, rows[0].line, reason);
        return 0;
    }
    struct run *run = input_new_run(input, "sacct", rows[0].line);
    describe(report, run, rows);
    int status = read_measurements(report, run, rows);
    for (size_t i = 0; i < count && status == 0; i++)
        status = read_step(report, run, &rows[i]);
    if (status < 0) {
        run_destroy(run);
        input_refuse_record(input);
        return 0;
    }
    struct digest digest = {0};
    for (size_t i = 0; i < report->header.count; i++)
        digest_add(&digest, word_key(&input->arena, report->header.items[i]));
    cells_digest(&digest, &rows[0].cells);
    return input_emit(input, run, &digest);
}

/* In fixed width, a long id may be cut before its dot: "12345678_10+". A step has no partition or user. */
static bool is_step_of(const struct sacct_report *report, const struct row *row, const char *job_id)
{
    const char *id = row->cells.items[report->id_column];
    if (text_ends_with(id, "+") && !strchr(id, '.') && strncmp(id, job_id, strlen(id) - 1) == 0)
        return word_is_one_of(cells_under(&report->header, row, "JobName"), "batch|extern") ||
               !*cells_under(&report->header, row, "Partition|User");
    return text_starts_with(id, job_id) && id[strlen(job_id)] == '.';
}

static int read_report(struct input *input)
{
    struct sacct_report report = {.input = input};
    if (!find_header(&report))
        return input_fail(input, input->lines[0].number,
                          "this sacct output has no header; name its columns as sacct's --format did, as in "
                          "--columns JobID,JobName,State,Elapsed");
    if (words_find(&report.header, "Elapsed|ElapsedRaw|ConsumedEnergy|ConsumedEnergyRaw|TotalCPU|MaxRSS") ==
        WORD_NOT_FOUND)
        return input_fail(input, report.first,
                          "no column holds a measurement; add Elapsed to sacct's --format");
    read_rows(&report);
    for (size_t i = 0, end; i < report.rows.count; i = end) {
        const struct row *job = &report.rows.items[i];
        for (end = i + 1; end < report.rows.count;) {
            if (!is_step_of(&report, &report.rows.items[end], job->cells.items[report.id_column]))
                break;
            end++;
        }
        if (read_job(&report, job, end - i) < 0)
            return -1;
    }
    return 0;
}

const struct importer sacct_importer = {
    .name = "sacct",
    .description = "Slurm accounting records, a run a job",
    .detect = detect,
    .read = read_report,
};
