#include "client/record/job.h"

#include <string.h>

#include "client/record/system.h"
#include "common/util/path.h"
#include "common/util/text.h"

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* A positive whole number, else 0. A list such as OMP_NUM_THREADS=4,2 or a range is no one number. */
static int64_t as_count(const char *text)
{
    int64_t count = 0;
    return number_parse_whole(text, 1, INT64_MAX, &count) ? count : 0;
}

static const char *first_variable(const char *const *names)
{
    while (*names && !text_variable(*names))
        names++;
    return *names ? text_variable(*names) : NULL;
}

/* PBS lists a node once for each rank that it may run. */
static void read_node_file(struct job *job, struct arena *arena, const char *path)
{
    struct buffer text = {0};
    struct error ignored = {0};
    struct lookup nodes = {0};
    char *rest = NULL;
    if (path_read(&text, path, &ignored) == 0 && text.length > 0) {
        for (char *line = strtok_r(text.data, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
            lookup_put(&nodes, arena, arena_text(arena, line), 0);
            job->ranks++;
        }
        job->nodes = (int64_t)nodes.count;
    }
    buffer_release(&text);
}

static void read_allocation(struct job *job, struct arena *arena)
{
    job->nodes = as_count(first_variable(WORDS("SLURM_JOB_NUM_NODES", "SLURM_NNODES", "PBS_NUM_NODES")));
    job->ranks = as_count(first_variable(WORDS("SLURM_NTASKS", "SLURM_NPROCS", "PBS_NP")));
    job->ranks_per_node = as_count(first_variable(WORDS("SLURM_NTASKS_PER_NODE", "PBS_NUM_PPN")));
    job->threads = as_count(text_variable("SLURM_CPUS_PER_TASK"));
    if (!job->nodes && !job->ranks && text_variable("PBS_NODEFILE"))
        read_node_file(job, arena, text_variable("PBS_NODEFILE"));
    if (!job->ranks && job->nodes < INT32_MAX && job->ranks_per_node < INT32_MAX)
        job->ranks = job->nodes * job->ranks_per_node;
}

/* A batch script has SLURM_PROCID too, so only a step's own size tells that there are other ranks. */
static void read_rank(struct job *job)
{
    static const char *const launchers[][2] = {
        {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
        {"PMI_RANK", "PMI_SIZE"},
        {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"},
    };
    for (size_t i = 0; i < COUNT_OF(launchers) && !job->is_rank; i++) {
        int64_t ranks = as_count(text_variable(launchers[i][1]));
        if (ranks < 2 || !text_variable(launchers[i][0]))
            continue;
        int64_t step_nodes = i == 2 ? as_count(text_variable("SLURM_STEP_NUM_NODES")) : 0;
        job->is_rank = true;
        job->rank = as_count(text_variable(launchers[i][0]));
        job->ranks = ranks;
        job->nodes = step_nodes ? step_nodes : job->nodes;
        job->ranks_per_node = i == 0 ? as_count(text_variable("OMPI_COMM_WORLD_LOCAL_SIZE")) : 0;
        if (job->ranks_per_node)
            job->nodes = (ranks + job->ranks_per_node - 1) / job->ranks_per_node;
    }
}

/* Where the launcher's option puts its number; NULL if it says nothing about the layout. */
static int64_t *layout_option(struct job *asked, const char *launcher, const char *option)
{
    bool slurm = text_equal(launcher, "srun");
    if (text_has_word("-n --n -np --np --ntasks", option))
        return &asked->ranks;
    if (text_has_word("--ntasks-per-node -ppn --ppn -npernode --npernode -perhost", option))
        return &asked->ranks_per_node;
    if (text_has_word("-N --nodes", option))
        return slurm ? &asked->nodes : &asked->ranks_per_node;
    if (text_has_word("-c --cpus-per-task", option))
        return slurm ? &asked->threads : &asked->ranks;
    return NULL;
}

/* How many words follow an option whose value could be mistaken for a program. */
static size_t named_values(const char *option)
{
    if (text_has_word("-mca --mca -gmca --gmca -env -genv", option))
        return 2;
    return text_has_word("-J --job-name -p --partition -A --account -C --constraint -w --nodelist -x -o "
                         "--output -e --error -H -host --host -hosts --map-by --bind-to --rank-by --mpi "
                         "--qos --prolog --epilog --task-prolog --task-epilog -launcher",
                         option);
}

/* Launchers have hundreds of options, so the program is the first word that is one and is no known value.
 * Returns its position, or 0 if there is none. */
static size_t read_launcher_options(struct job *asked, struct arena *arena, const char *launcher,
                                    char *const *command)
{
    bool may_be_value = false;
    for (size_t i = 1; command[i]; i++) {
        const char *word = command[i];
        if (word[0] != '-' && (!may_be_value || system_has_program(word)))
            return i;
        may_be_value = false;
        if (word[0] != '-')
            continue;
        size_t length = as_count(word + 2) ? 2 : strcspn(word, "="); /* -n4, --ntasks=4 */
        const char *option = arena_slice(arena, word, length);
        const char *attached = word[length] ? word + length + (word[length] == '=') : NULL;
        int64_t *count = layout_option(asked, launcher, option);
        if (count)
            *count = as_count(attached ? attached : command[i + 1]);
        size_t values = attached ? 0 : count ? 1 : named_values(option);
        may_be_value = !attached && values == 0;
        for (; values > 0 && command[i + 1]; values--)
            i++;
    }
    return 0;
}

/* What the launcher is told beats what was allocated. */
static void apply_launcher(struct job *job, const struct job *asked)
{
    if (asked->nodes || asked->ranks || asked->ranks_per_node) {
        job->nodes = asked->nodes ? asked->nodes : job->nodes;
        if (asked->ranks_per_node || asked->ranks)
            job->ranks_per_node = asked->ranks_per_node;
        bool fills_nodes = job->nodes < INT32_MAX && job->ranks_per_node < INT32_MAX;
        job->ranks = asked->ranks ? asked->ranks : fills_nodes ? job->nodes * job->ranks_per_node : 0;
    }
    if (asked->ranks && asked->ranks_per_node)
        job->nodes = (asked->ranks + asked->ranks_per_node - 1) / asked->ranks_per_node;
    job->threads = asked->threads ? asked->threads : job->threads;
}

/* As a shell would need them, so that `a b` and `"a b"` stay different work. */
static const char *quoted_words(struct arena *arena, char *const *words)
{
    struct buffer text = {0};
    for (; *words; words++) {
        bool plain = **words && !strpbrk(*words, " \t\n'\"\\$&|;<>()*?`");
        buffer_printf(&text, "%s%s", text.length ? " " : "", plain ? "" : "'");
        for (const char *c = *words; *c; c++)
            buffer_printf(&text, *c == '\'' ? "'\\%c'" : "%c", *c);
        buffer_add(&text, plain ? "" : "'");
    }
    const char *result = text.length ? system_repaired(arena, text.data) : NULL;
    buffer_release(&text);
    return result;
}

void job_read(struct job *job, struct arena *arena, char *const *command)
{
    const char *first = basename(command[0]);
    const char *family = arena_slice(arena, first, strcspn(first, ".")); /* mpiexec.hydra */
    size_t program = 0;
    *job = (struct job){.command = quoted_words(arena, command)};
    read_allocation(job, arena);
    if (text_has_word("srun mpirun mpiexec orterun prterun aprun", family)) {
        struct job asked = {0};
        job->launcher = family;
        program = read_launcher_options(&asked, arena, family, command);
        apply_launcher(job, &asked);
    } else {
        read_rank(job);
    }
    if (job->ranks && job->nodes > job->ranks)
        job->nodes = job->ranks;
    if (job->nodes && job->ranks)
        job->ranks_per_node = job->ranks % job->nodes == 0 ? job->ranks / job->nodes : 0;
    if (text_variable("OMP_NUM_THREADS"))
        job->threads = as_count(text_variable("OMP_NUM_THREADS"));
    job->program = system_repaired(arena, basename(command[program]));
    job->input = quoted_words(arena, command + program + 1);
}

bool job_spans_nodes(const struct job *job)
{
    return job->launcher || job->is_rank || job->nodes > 1;
}

enum basis job_count_basis(const struct job *job)
{
    return job->is_rank && job->ranks_per_node != 1 ? BASIS_PER_RANK : job_energy_basis(job);
}

enum basis job_energy_basis(const struct job *job)
{
    return job_spans_nodes(job) ? BASIS_PER_NODE : BASIS_DEFAULT;
}

static void set_count(struct run *run, const char *name, int64_t count)
{
    if (count > 0)
        fields_set_number(&run->params, &run->arena, name, number_integer(count));
}

void job_describe(const struct job *job, struct run *run)
{
    static const char *const facts[][3] = {
        {"job_name", "SLURM_JOB_NAME", "PBS_JOBNAME"},
        {"partition", "SLURM_JOB_PARTITION", "PBS_QUEUE"},
        {"nodelist", "SLURM_JOB_NODELIST", NULL},
    };
    struct arena *arena = &run->arena;
    const char *cluster = first_variable(WORDS("PERFVAULT_MACHINE", "SLURM_CLUSTER_NAME"));
    run->app = run->app ? run->app : arena_text(arena, job->program);
    run->machine = run->machine ? run->machine
                   : cluster    ? system_repaired(arena, cluster)
                                : system_hostname(arena);
    set_count(run, "nodes", job->nodes);
    set_count(run, "ranks", job->ranks);
    set_count(run, "ranks_per_node", job->ranks_per_node);
    set_count(run, "threads", job->threads);
    /* Under another app's name, the program is part of what was run. */
    const char *input = job->input;
    if (!text_equal(run->app, job->program))
        input = arena_format(arena, "%s%s%s", job->program, input ? " " : "", input ? input : "");
    fields_set_text(&run->params, arena, "input", input);

    /* An array's task is spelled as sacct does, so that attach finds it there. */
    const char *array = text_variable("SLURM_ARRAY_JOB_ID");
    const char *task = text_variable("SLURM_ARRAY_TASK_ID");
    system_set_env(run, "job_id",
                   array && task ? arena_format(arena, "%s_%s", array, task)
                                 : first_variable(WORDS("SLURM_JOB_ID", "SLURM_JOBID", "PBS_JOBID")));
    for (size_t i = 0; i < COUNT_OF(facts); i++)
        system_set_env(run, facts[i][0], first_variable(WORDS(facts[i][1], facts[i][2])));
    system_set_env(run, "command", job->command);
    if (job->is_rank)
        fields_set_number(&run->env, arena, "rank", number_integer(job->rank));
}
