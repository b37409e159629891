/* A measured attribute's name is a chain of operators: avg#inclusive#sum#time.duration. In a profile that was
 * reduced over ranks, the outer one says which of min, mean and max it is. */
#include <math.h>
#include <string.h>

#include "client/import/formats/caliper/caliper.h"
#include "client/import/input/dates.h"
#include "client/import/input/facts.h"
#include "client/import/input/numerals.h"

#define TIME_ATTRIBUTES                                                                            \
    "time.duration|time.duration.ns|time.inclusive.duration|time.inclusive.duration.ns|time|time " \
    "(inc)|time (exc)"
/* Adiak does not say which values define the work, so their names have to. */
#define SETTING_WORDS                                                                                  \
    "threads|size|iteration|steps|variant|tuning|input|problem|mesh|grid|region|test|order|dimension|" \
    "solver|"                                                                                          \
    "precision|method|algorithm"
#define BUILD_WORDS "compiler|build|target|version|cmake|path"

static bool has_sibling(struct caliper_profile *profile, const char *outer, const char *inner)
{
    return texts_index_has(&profile->attributes, arena_format(&profile->input->arena, "%s#%s", outer, inner));
}

/* Takes the operator over ranks off the chain, if it has one. */
static enum caliper_part take_reduction(struct caliper_profile *profile, const char **chain)
{
    const char *inner = strchr(*chain, '#');
    if (!inner)
        return CALIPER_VALUE;
    inner++;
    const char *outer = arena_slice(&profile->input->arena, *chain, (size_t)(inner - 1 - *chain));
    enum caliper_part part = word_is(outer, "min")         ? CALIPER_MIN
                             : word_is(outer, "max")       ? CALIPER_MAX
                             : word_is(outer, "avg")       ? CALIPER_MEAN
                             : word_is(outer, "avg.count") ? CALIPER_COUNT
                                                           : CALIPER_SKIP;
    /* Beside a mean, sum# is in rank-seconds. Operators with a dot are helpers. */
    bool is_reduction = has_sibling(profile, "avg", inner) &&
                        (part != CALIPER_SKIP || word_is_one_of(outer, "sum|variance") || strchr(outer, '.'));
    if (!is_reduction)
        return strchr(outer, '.') ? CALIPER_SKIP : CALIPER_VALUE;
    *chain = inner;
    return part;
}

struct caliper_measure caliper_describe(struct caliper_profile *profile, const char *attribute,
                                        const char *unit)
{
    struct arena *arena = &profile->input->arena;
    const char *chain = attribute;
    struct caliper_measure measure = {.attribute = attribute, .unit = numeral_unit(unit)};
    measure.part = take_reduction(profile, &chain);
    const char *base = strrchr(chain, '#') ? strrchr(chain, '#') + 1 : chain;
    const char *operators = arena_slice(arena, chain, (size_t)(base - chain));
    bool inclusive = word_contains_one_of(chain, "inclusive|iscale#|(inc)");
    measure.adds_up = !word_contains_one_of(operators, "any#|min#|max#|avg#|percent|ratio#|variance");
    measure.is_time = measure.adds_up && word_is_one_of(base, TIME_ATTRIBUTES);
    if (!*base || word_is_one_of(base, "aggregate.slot|Node order|mpi.rank|time.offset|time.offset.ns"))
        measure.part = CALIPER_SKIP;
    const char *event = vocabulary_event(word_after(base, "papi.") ? word_after(base, "papi.") : "");
    if (measure.is_time)
        measure.metric = inclusive ? "time" : "time_self";
    else if (measure.adds_up && word_is_one_of(base, "count|region.count") && !inclusive)
        measure.metric = word_is(base, "count") ? "snapshots" : "calls";
    else if (event)
        measure.metric = inclusive ? event : arena_format(arena, "%s_self", event);
    else
        measure.metric = word_contains_one_of(operators, "percent|ratio#") ||
                                 word_is_one_of(base, TIME_ATTRIBUTES "|runtime|time_self")
                             ? chain
                             : base;
    if (measure.is_time && !measure.unit && text_ends_with(base, ".ns"))
        measure.unit = strstr(operators, "scale#") ? "s" : "ns";
    /* Two chains over one attribute: the second keeps its whole name. */
    const struct field *owner =
        measure.part == CALIPER_SKIP ? NULL : fields_find(&profile->owners, measure.metric);
    if (owner && !text_equal(owner->text, chain)) {
        measure.metric = text_equal(chain, measure.metric) ? arena_format(arena, "%s (plain)", chain) : chain;
        measure.is_time = false;
    } else if (measure.part != CALIPER_SKIP) {
        fields_set_text(&profile->owners, arena, measure.metric, chain);
    }
    return measure;
}

static struct number combine(const struct caliper_measure *measure, struct number before, struct number value)
{
    return measure->adds_up || !number_present(before) ? number_add(before, value) : before;
}

void caliper_add(struct caliper_profile *profile, struct region *region, const char *rank,
                 const struct caliper_measure *measure, struct number value)
{
    struct run *run = profile->run;
    if (measure->part == CALIPER_SKIP || !number_present(value))
        return;
    struct metric *metric = facts_metric(run, &region->metrics, measure->metric,
                                         fields_find(&profile->owners, measure->metric)
                                             ? fields_find(&profile->owners, measure->metric)->text
                                             : NULL,
                                         measure->part == CALIPER_COUNT ? NULL : measure->unit);
    if (measure->is_time && !measure->unit && measure->part != CALIPER_COUNT) {
        profile->has_unitless_time = true;
        profile->has_fractions =
            profile->has_fractions || (value.kind == NUMBER_REAL && measure->part != CALIPER_MEAN);
    }
    if (measure->part == CALIPER_VALUE && rank) {
        size_t location = texts_index_add(&profile->ranks, &profile->input->arena, rank);
        if (location == run->location_count)
            run_add_location(run, NULL, facts_ordinal(rank), NO_NUMBER);
        numbers_set(&metric->per_location, &run->arena, location,
                    combine(measure, numbers_get(&metric->per_location, location), value));
        return;
    }
    if (measure->part == CALIPER_VALUE) {
        metric->value = combine(measure, metric->value, value);
        return;
    }
    struct across *across = metric_across(run, metric);
    struct number *slot = measure->part == CALIPER_MIN    ? &across->min
                          : measure->part == CALIPER_MAX  ? &across->max
                          : measure->part == CALIPER_MEAN ? &across->mean
                                                          : &across->n;
    if (number_present(*slot) && measure->part == CALIPER_MAX)
        run_warn(run,
                 "several records share a region, so its minimum and maximum over ranks are sums of theirs");
    *slot = measure->part == CALIPER_COUNT ? value : combine(measure, *slot, value);
}

/* Adiak writes a list as [a,b,c]. */
static void read_command(struct run *run, const char *list)
{
    size_t length = strlen(list);
    const char *app = run->app;
    struct texts words = words_split(
        &run->arena, *list == '[' && length > 1 ? arena_slice(&run->arena, list + 1, length - 2) : list,
        *list == '[' ? ',' : ' ');
    facts_command(run, words_join(&run->arena, &words, 0, words.count, " "));
    run->app = app ? app : run->app;
}

void caliper_add_global(struct caliper_profile *profile, const char *name, const char *value)
{
    struct run *run = profile->run;
    struct number number = number_parse(value);
    if (word_after(name, "spot.") || word_after(name, "adiak.") ||
        word_is_one_of(name, "libraries|launchday|environ|"))
        return;
    if (word_is_one_of(name, "executablepath|executable"))
        facts_app(run, basename(value));
    else if (word_is(name, "cmdline"))
        read_command(run, value);
    else if (word_is(name, "cluster") || (word_is(name, "hostname") && !run->machine))
        facts_machine(run, value);
    else if (word_is(name, "launchdate"))
        date_set_started_unix(run, number);
    else if (word_is_one_of(name, "jobsize|mpi.world.size"))
        facts_count(run, "ranks", number);
    else if (word_is(name, "numhosts"))
        facts_count(run, "nodes", number);
    else if (word_is_one_of(name, "threads|num_threads|omp_num_threads"))
        facts_count(run, "threads", number);
    else if (word_is_one_of(name, "figure_of_merit|fom") && number_present(number))
        run_set_metric(run, &run->metrics, name, number, NULL);
    else if (word_is_one_of(name, "elapsed_time|walltime|cputime|systime") && number_present(number))
        run_set_metric(run, &run->metrics, name, number, "s");
    else if (word_contains_one_of(name, SETTING_WORDS) && !word_contains_one_of(name, BUILD_WORDS))
        facts_param(run, name, value);
    else
        facts_env(run, name, value);
}

static void settle_region(struct caliper_profile *profile, struct region *region)
{
    for (size_t i = 0; i < region->metrics.count; i++) {
        struct metric *metric = region->metrics.items[i];
        const struct across *across = metric->across;
        bool is_time = word_is_one_of(metric->name, "time|time_self");
        if (is_time && !metric->unit)
            metric->unit = profile->has_fractions ? "s" : "us";
        if (!across)
            continue;
        if (text_equal(unit_base(metric->unit), "s") && number_present(across->max))
            metric->value = across->max;
        else if (metric_quantity(metric) == QUANTITY_COUNT && number_present(across->n))
            metric->value = number_real(round(number_value(across->mean) * number_value(across->n)));
        else
            metric->value = across->mean;
    }
}

/* The top-level regions' inclusive times add up to the runtime; failing those, all regions' own times do. */
static void add_runtime(struct run *run)
{
    const char *name = "time_self";
    for (size_t i = 0; i < run->region_count; i++)
        name = metrics_find(&run->regions[i]->metrics, "time") ? "time" : name;
    struct metric *runtime = facts_metric(run, &run->metrics, "runtime", NULL, "s");
    for (size_t i = 0; i < run->region_count; i++) {
        const struct metric *time = metrics_find(&run->regions[i]->metrics, name);
        if (!time || (word_is(name, "time") && run_region_parent(run, run->regions[i])))
            continue;
        /* The maxima of nested regions belong to different ranks, and their sum to none. */
        struct number value = time->across && !word_is(name, "time") ? time->across->mean : time->value;
        runtime->value = number_add(runtime->value, unit_convert(value, time->unit));
        for (size_t j = 0; j < time->per_location.count; j++)
            facts_add_at(run, runtime, j, unit_convert(numbers_get(&time->per_location, j), time->unit));
    }
}

void caliper_complete(struct caliper_profile *profile)
{
    struct run *run = profile->run;
    for (size_t i = 0; i < run->region_count; i++)
        settle_region(profile, run->regions[i]);
    if (profile->has_unitless_time)
        run_warn(run, "the file states no unit of time; %s",
                 profile->has_fractions
                     ? "seconds were assumed"
                     : "its times are whole numbers, so microseconds were assumed, as older versions wrote");
    add_runtime(run);
    if (!fields_find(&run->params, "ranks"))
        facts_count(run, "ranks", number_integer((int64_t)run->location_count));
}
