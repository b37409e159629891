/* A job of a ClusterCockpit archive: a directory with meta.json and data.json. A metric may be given at
 * several scopes, which overlap and are never added. The job's script and Slurm record are left out: they
 * carry paths and names that do not belong in a shared archive. */
#include <math.h>

#include "client/import/input/dates.h"
#include "client/import/input/facts.h"
#include "client/import/input/importer.h"
#include "client/import/input/loose_json.h"
#include "client/import/text/words.h"

/* From the widest to the narrowest. */
static const char *const SCOPES[] = {"node", "socket", "memoryDomain", "accelerator", "core", "hwthread"};
static const char *const POWERS[][2] = {{"cpu_power", "power_cpu"},
                                        {"mem_power", "power_mem"},
                                        {"acc_power", "power_gpu"},
                                        {"node_total_power", "power_sys"}};
/* Beyond this many series, only the widest scope of each metric is kept. */
enum { MAX_NARROW_SERIES = 5000 };

static bool detect(struct input *input)
{
    return loose_json_mentions(input, "jobId") && loose_json_mentions(input, "cluster") &&
           loose_json_mentions(input, "startTime");
}

static bool owns_entry(const char *name)
{
    return word_is_one_of(name, "meta.json|data.json|data.json.gz");
}

static bool detect_directory(struct input *directory)
{
    struct input meta;
    bool found = input_load_part(directory, &meta, "meta.json") > 0 && loose_json_mentions(&meta, "jobId");
    input_release(&meta);
    return found;
}

/* {base, prefix}, or a string in old files. */
static const char *unit_of(struct run *run, const json_t *holder)
{
    const json_t *unit = json_object_get(holder, "unit");
    const char *base = member_filled(unit, "base");
    const char *prefix = member_filled(unit, "prefix");
    if (!base || word_is_one_of(base, "IPC|load"))
        return member_filled(holder, "unit");
    return arena_format(&run->arena, "%s%s", !prefix ? "" : word_is(prefix, "K") ? "k" : prefix, base);
}

static bool is_shared(const json_t *meta)
{
    const char *shared = member_filled(meta, "shared");
    return shared ? !word_is(shared, "none")
                  : json_object_get(meta, "exclusive") && number_value(member_number(meta, "exclusive")) != 1;
}

static void read_statistics(struct run *run, json_t *statistics)
{
    const char *name;
    json_t *figures;
    json_object_foreach (statistics, name, figures) {
        struct number mean = member_number(figures, "avg");
        struct number max = member_number(figures, "max");
        if (!*name || word_is(name, "runtime"))
            continue;
        if (number_value(mean) > number_value(max) ||
            number_value(mean) < number_value(member_number(figures, "min"))) {
            run_warn(run, "the average of %s lies outside its own minimum and maximum, and is left out",
                     name);
            continue;
        }
        run_set_metric(run, &run->metrics, name, mean, unit_of(run, figures));
        run_set_metric(run, &run->metrics, arena_format(&run->arena, "%s (max)", name), max,
                       unit_of(run, figures));
    }
}

static void read_meta(struct run *run, json_t *meta)
{
    static const char *const FACTS[][2] = {{"jobId", "job_id"},        {"arrayJobId", "array_job_id"},
                                           {"user", "user"},           {"project", "project"},
                                           {"partition", "partition"}, {"subCluster", "subcluster"},
                                           {"jobState", "state"},      {"walltime", "time_limit"}};
    const json_t *resources = json_object_get(meta, "resources");
    const json_t *tags = json_object_get(meta, "tags");
    const char *state = member_filled(meta, "jobState");
    struct texts hosts = {0};
    facts_app(run, member_filled(json_object_get(meta, "metaData"), "jobName"));
    facts_machine(run, member_filled(meta, "cluster"));
    date_set_started_unix(run, member_number(meta, "startTime"));
    run->failed = state && !word_is(state, "completed");
    facts_count(run, "nodes", member_number(meta, "numNodes"));
    facts_count(run, "cores", member_number(meta, "numHwthreads"));
    facts_count(run, "gpus", member_number(meta, "numAcc"));
    for (size_t i = 0; i < COUNT_OF(FACTS); i++) {
        if (number_value(member_number(meta, FACTS[i][0])) != 0)
            loose_json_field(run, &run->env, FACTS[i][1], json_object_get(meta, FACTS[i][0]));
    }
    loose_json_field(run, &run->source.fields, "id", json_object_get(meta, "jobId"));
    fields_set_boolean(&run->env, &run->arena, "shared_nodes", is_shared(meta));
    for (size_t i = 0; i < json_array_size(resources); i++) {
        if (member_filled(json_array_get(resources, i), "hostname"))
            texts_borrow(&hosts, &run->arena, member_filled(json_array_get(resources, i), "hostname"));
    }
    facts_env(run, "hosts", words_join(&run->arena, &hosts, 0, hosts.count, ","));
    for (size_t i = 0; i < json_array_size(tags); i++) {
        if (member_filled(json_array_get(tags, i), "name"))
            run_add_tag(run, member_filled(json_array_get(tags, i), "name"));
    }
    facts_metric(run, &run->metrics, "runtime", "duration", "s")->value = member_number(meta, "duration");
    read_statistics(run, json_object_get(meta, "statistics"));
}

/* The averages in meta.json may be per node, socket or core, so watts per node are taken from the series. */
static void add_power(struct run *run, const char *metric, size_t first_series)
{
    struct text_index hosts = {0};
    double watts = 0;
    size_t known = 0;
    while (known < COUNT_OF(POWERS) && !word_is(metric, POWERS[known][0]))
        known++;
    for (size_t i = first_series; i < run->series_count && known < COUNT_OF(POWERS); i++) {
        const struct series *series = run->series[i];
        size_t present = 0;
        for (size_t j = 0; j < series->v.count; j++)
            present += !isnan(series->v.values[j]);
        if (present == 0 || !text_equal(unit_base(series->unit), "W"))
            continue;
        watts += number_value(unit_convert(numbers_sum(&series->v), series->unit)) / (double)present;
        texts_index_add(&hosts, &run->arena, words_split(&run->arena, series->scope, '/').items[0]);
    }
    if (watts > 0)
        run_set_metric(run, &run->metrics, POWERS[known][1], number_real(watts / (double)hosts.names.count),
                       "W");
}

static int add_scope(struct run *run, struct input *data, const char *name, const char *scope,
                     const json_t *holder)
{
    const json_t *list = json_object_get(holder, "series");
    double step_s = number_value(member_number(holder, "timestep"));
    if (!(step_s > 0))
        return input_fail(data, 0, "%s.%s has no timestep", name, scope);
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *entry = json_array_get(list, i);
        const json_t *values = json_object_get(entry, "data");
        const char *host = member_filled(entry, "hostname") ? member_filled(entry, "hostname") : "?";
        char id[NUMBER_TEXT_BYTES];
        number_format(member_number(entry, "id"), id);
        const char *place = word_is(scope, "node")
                                ? host
                                : arena_format(&data->arena, "%s/%s%s", host, scope,
                                               member_filled(entry, "id") ? member_filled(entry, "id") : id);
        if (json_array_size(values) == 0)
            continue;
        struct series *series = run_add_series(
            run, word_is(scope, "node") ? name : arena_format(&data->arena, "%s per %s", name, scope),
            unit_of(run, holder), place);
        for (size_t j = 0; j < json_array_size(values); j++) {
            numbers_append(&series->t, &run->arena, number_real((double)j * step_s));
            numbers_append(&series->v, &run->arena, member_as_number(json_array_get(values, j)));
        }
    }
    return 0;
}

static int read_data(struct run *run, struct input *data, bool shared)
{
    json_t *metrics = loose_json_require(data);
    const char *name;
    json_t *scopes;
    size_t total = 0;
    json_object_foreach (metrics, name, scopes) {
        for (size_t i = 0; i < COUNT_OF(SCOPES); i++)
            total += json_array_size(json_object_get(json_object_get(scopes, SCOPES[i]), "series"));
    }
    json_object_foreach (metrics, name, scopes) {
        size_t first = run->series_count;
        for (size_t i = 0; i < COUNT_OF(SCOPES) && *name; i++) {
            bool is_widest = run->series_count == first;
            const json_t *holder = json_object_get(scopes, SCOPES[i]);
            if (holder && !is_widest && total > MAX_NARROW_SERIES)
                run_warn(run, "the job has over %d series, so only the widest scope of each metric was kept",
                         MAX_NARROW_SERIES);
            else if (holder && add_scope(run, data, name, SCOPES[i], holder) < 0)
                return -1;
            if (holder && is_widest && !shared)
                add_power(run, name, first);
        }
    }
    return metrics ? 0 : -1;
}

static int read_series(struct input *directory, struct run *run, bool shared)
{
    struct input data;
    int status = input_load_part(directory, &data, "data.json");
    if (status == 0) {
        input_release(&data);
        status = input_load_part(directory, &data, "data.json.gz");
    }
    if (status == 0)
        run_warn(run, "the job has no data.json, so the run has no series");
    if (status > 0)
        status = read_data(run, &data, shared);
    return input_close_part(directory, &data, status);
}

/* `directory` is NULL for a meta.json that was given alone. */
static int read_job(struct input *input, json_t *meta, struct input *directory)
{
    if (word_is(member_filled(meta, "jobState"), "running"))
        return input_fail(input, 0, "the job has not ended yet");
    struct run *run = input_new_run(input, "clustercockpit", 0);
    struct digest digest = {0};
    loose_json_digest(&digest, meta);
    read_meta(run, meta);
    if (is_shared(meta))
        run_warn(run,
                 "the job shared its nodes, so whatever is measured per node or socket includes other jobs");
    if (!directory)
        run_warn(run, "meta.json was given alone; its directory would bring the series too");
    return input_finish_run(input, run, &digest,
                            directory ? read_series(directory, run, is_shared(meta)) : 0);
}

static int read_file(struct input *input)
{
    return loose_json_require(input) ? read_job(input, input->json, NULL) : -1;
}

static int read_directory(struct input *directory)
{
    struct input meta;
    if (input_load_part(directory, &meta, "meta.json") < 0 || !meta.text || !loose_json_require(&meta))
        return input_close_part(directory, &meta, -1);
    int status = read_job(directory, meta.json, directory);
    input_release(&meta);
    return status;
}

const struct importer clustercockpit_importer = {
    .name = "clustercockpit",
    .description = "ClusterCockpit job archives: a whole tree, or one job's directory",
    .detect = detect,
    .notices_cuts = true,
    .read = read_file,
    .detect_directory = detect_directory,
    .read_directory = read_directory,
    .owns_entry = owns_entry,
};
