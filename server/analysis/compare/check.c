#include "server/analysis/compare/check.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "server/analysis/answer.h"
#include "server/analysis/setup.h"
#include "server/analysis/stats/changepoint.h"
#include "server/analysis/words.h"

/* With fewer baseline runs, an interval too wide to tell is put down to the history rather than to noise. */
enum { FEW_RUNS = 5 };

struct gate {
    const struct check_request *request;
    struct arena arena;
    struct probe *probes; /* the first is the headline */
    size_t count;
    struct run_view usable; /* the baseline's runs that did not fail */
    struct contrast **contrasts;
    json_t *warnings;
};

static void add_probe(struct gate *gate, const struct region *region, const struct metric *metric)
{
    gate->probes = arena_grow(&gate->arena, gate->probes, gate->count, sizeof *gate->probes);
    struct probe *probe = &gate->probes[gate->count++];
    *probe = probe_of(gate->request->run, region, metric);
    if (probe->better != BETTER_NEITHER)
        return;
    probe->better = BETTER_LOWER;
    if (gate->count == 1 || (!region && gate->request->metrics.count))
        answer_add_sentence(gate->warnings,
                            "%s has no direction, so a rise counts as a regression. Give it \"better\" in "
                            "the run document to say otherwise.",
                            figure_name(metric->name).text);
}

/* Judges the metric in every region that has it (NULL: each region's headline). */
static void add_region_probes(struct gate *gate, const char *name)
{
    const struct run *run = gate->request->run;
    for (size_t i = 0; i < run->region_count; i++) {
        const struct metrics *metrics = &run->regions[i]->metrics;
        const struct metric *metric = name ? metrics_find(metrics, name) : probe_headline(metrics);
        if (metric && probe_is_comparable(metric))
            add_probe(gate, run->regions[i], metric);
    }
}

static int choose_named(struct gate *gate, struct error *error)
{
    const struct check_request *request = gate->request;
    for (size_t i = 0; i < request->metrics.count; i++) {
        const char *name = request->metrics.items[i];
        const struct metric *metric = metrics_find(&request->run->metrics, name);
        size_t before = gate->count;
        if (metric && probe_is_comparable(metric))
            add_probe(gate, NULL, metric);
        else
            add_region_probes(gate, name);
        struct probe unused;
        if (gate->count == before) {
            probe_resolve((struct run_view){&request->run, 1}, name, NULL, &unused, error);
            return error_prefix(error, "metric");
        }
    }
    return 0;
}

static int choose_default(struct gate *gate, struct error *error)
{
    const struct metrics *metrics = &gate->request->run->metrics;
    const struct metric *headline = probe_headline(metrics);
    if (headline && headline->better != BETTER_NEITHER)
        add_probe(gate, NULL, headline);
    for (size_t i = 0; i < metrics->count; i++) {
        const struct metric *metric = metrics->items[i];
        if (metric != headline && metric->better != BETTER_NEITHER && !metric->derived &&
            probe_is_comparable(metric))
            add_probe(gate, NULL, metric);
    }
    if (!gate->count)
        add_region_probes(gate, NULL);
    if (!gate->count && headline)
        add_probe(gate, NULL, headline);
    return gate->count ? 0 : error_set(error, ERROR_UNSUITABLE, "the run has no metric that can be judged");
}

/* The usable runs that have the metric, from its last change point on. */
static struct run_view since_last_change(struct gate *gate, const struct probe *probe, bool *changed)
{
    struct run **having = arena_alloc(&gate->arena, gate->usable.count + 1, sizeof *having);
    double *values = memory_alloc(gate->usable.count + 1, sizeof *values);
    size_t count = 0, segments;
    for (size_t i = 0; i < gate->usable.count; i++) {
        having[count] = gate->usable.items[i];
        values[count] = number_value(probe_value(probe, having[count]));
        count += !isnan(values[count]);
    }
    size_t *bounds = changepoint_find(
        values, count, fmin(gate->request->threshold, CHANGEPOINT_DEFAULT_THRESHOLD), &segments);
    size_t first = bounds[segments - 1];
    *changed = first > 0;
    free(bounds);
    free(values);
    return (struct run_view){having + first, count - first};
}

static void put_baseline(json_t *answer, struct run_view runs, bool given, bool changed)
{
    json_t *baseline = answer_put_object(answer, "baseline"), *ids = answer_put_array(baseline, "ids");
    for (size_t i = 0; i < runs.count; i++)
        json_array_append_new(ids, json_integer(runs.items[i]->id));
    answer_put_text(baseline, "source", given ? "given" : "history");
    answer_put_id(baseline, "since", changed ? runs.items[0]->id : 0);
}

static void measure(struct gate *gate, json_t *answer)
{
    const struct check_request *request = gate->request;
    struct side judged = {{&request->run, 1}, request->baseline.history};
    gate->contrasts = arena_alloc(&gate->arena, gate->count, sizeof *gate->contrasts);
    for (size_t i = 0; i < gate->count; i++) {
        bool changed = false;
        struct side baseline = {gate->usable, request->baseline.history, !request->given};
        if (!request->given)
            baseline.runs = since_last_change(gate, &gate->probes[i], &changed);
        if (i == 0)
            put_baseline(answer, baseline.runs, request->given, changed);
        struct contrast *contrast = gate->contrasts[i] = arena_alloc(&gate->arena, 1, sizeof *contrast);
        contrast_measure(contrast, &gate->arena, &baseline, &gate->probes[i], &judged, &gate->probes[i]);
    }
    /* Only one tail fails the gate, so two families at two-sided 5% keep false alarms within 5%. The headline
     * is one of them, and stays as easy to catch however many other metrics there are. */
    contrast_judge(gate->contrasts, 1, request->threshold);
    contrast_judge(gate->contrasts + 1, gate->count - 1, request->threshold);
}

static double worsening(const struct contrast *contrast)
{
    double relative =
        contrast->difference == 0 ? 0 : contrast->difference / fabs(number_value(contrast->a.value));
    return isnan(relative) ? -INFINITY : contrast->probe.better == BETTER_HIGHER ? -relative : relative;
}

static int worst_first(const void *left, const void *right)
{
    const struct contrast *a = *(struct contrast *const *)left, *b = *(struct contrast *const *)right;
    if ((a->verdict == VERDICT_WORSE) != (b->verdict == VERDICT_WORSE))
        return a->verdict == VERDICT_WORSE ? -1 : 1;
    if (worsening(a) != worsening(b))
        return worsening(a) > worsening(b) ? -1 : 1;
    return strcmp(a->probe.name, b->probe.name);
}

static void add_figures(struct buffer *out, const struct contrast *contrast)
{
    buffer_add(out, figure_name(contrast->probe.name).text);
    if (contrast->probe.region)
        buffer_printf(out, " of %s", words_region(contrast->probe.region).text);
    buffer_printf(out, " is %s against %s in %zu baseline run%s",
                  words_value(number_value(contrast->b.value), contrast->probe.unit).text,
                  words_value(number_value(contrast->a.value), contrast->probe.unit).text, contrast->a.runs,
                  figure_plural(contrast->a.runs));
    if (contrast->ci[0] > 0 && isfinite(contrast->ci[1]))
        buffer_printf(out, " (%s, 95%% interval %s)", figure_change(contrast->ratio).text,
                      figure_change_range(contrast->ci[0], contrast->ci[1]).text);
    buffer_add_char(out, '.');
}

static void say_too_little(struct buffer *out, const struct gate *gate, const struct contrast *headline)
{
    size_t runs = headline->a.runs;
    if (gate->request->given)
        buffer_printf(
            out,
            "Too little history to tell: the baseline has %zu run%s with %s, and no repetitions show its "
            "noise. Give several runs.",
            runs, figure_plural(runs), figure_name(headline->probe.name).text);
    else
        buffer_printf(out,
                      "Too little history to tell: this configuration has %zu earlier run%s with %s. A check "
                      "needs at least 2, and about 10 to find small changes.",
                      runs, figure_plural(runs), figure_name(headline->probe.name).text);
}

static const char *conclude(struct buffer *out, const struct gate *gate, const struct contrast *headline)
{
    const struct contrast *about = headline->noise == NOISE_NONE ? NULL : headline;
    size_t worse = 0;
    for (size_t i = 0; i < gate->count; i++) {
        worse += gate->contrasts[i]->verdict == VERDICT_WORSE;
        if (!about && gate->contrasts[i]->noise != NOISE_NONE)
            about = gate->contrasts[i];
    }
    if (worse) {
        buffer_add(out, "Regression: ");
        add_figures(out, headline->verdict == VERDICT_WORSE ? headline : gate->contrasts[0]);
        if (worse > 1)
            buffer_printf(out, " %zu more got worse.", worse - 1);
        return "regression";
    }
    if (!about) {
        say_too_little(out, gate, headline);
        return "unknown";
    }
    bool wide = about->verdict == VERDICT_UNKNOWN, few = about->a.runs < FEW_RUNS;
    buffer_add(out, wide && few                        ? "Too little history to tell: "
                    : wide                             ? "No regression stands out from the noise: "
                    : about->verdict == VERDICT_BETTER ? "No regression, and a gain: "
                                                       : "No regression: ");
    add_figures(out, about);
    return wide && few ? "unknown" : "pass";
}

static void put_verdict(struct gate *gate, json_t *answer)
{
    const struct contrast *headline = gate->contrasts[0];
    qsort(gate->contrasts, gate->count, sizeof *gate->contrasts, worst_first);
    struct buffer summary = {0};
    const char *verdict = conclude(&summary, gate, headline);
    if (headline->a.from_samples || headline->a.summary)
        answer_add_sentence(gate->warnings,
                            "With under %d baseline runs, noise is taken from repetitions within a run, "
                            "which can understate how much runs differ.",
                            CONTRAST_ENOUGH_RUNS);
    answer_put_buffer(answer, "summary", &summary);
    answer_put_text(answer, "verdict", verdict);
    answer_put(answer, "regression", json_boolean(strcmp(verdict, "regression") == 0));
    json_t *rows = answer_put_array(answer, "metrics");
    for (size_t i = 0; i < gate->count; i++) {
        const struct contrast *contrast = gate->contrasts[i];
        json_t *row = answer_add_object(rows);
        answer_put_text(row, "name", contrast->probe.name);
        answer_put(row, "region", answer_path(contrast->probe.region));
        answer_put_text(row, "unit", contrast->probe.unit);
        answer_put_text(row, "better", better_name(contrast->probe.better));
        answer_put_count(row, "n", contrast->a.runs);
        contrast_put(row, contrast);
    }
}

static void choose_usable(struct gate *gate)
{
    const struct check_request *request = gate->request;
    struct run_view all = request->baseline.runs;
    struct run **usable = arena_alloc(&gate->arena, all.count + 1, sizeof *usable);
    size_t count = 0, foreign = 0;
    for (size_t i = 0; i < all.count; i++)
        if (!all.items[i]->failed && !(request->run->id && all.items[i]->id == request->run->id)) {
            usable[count++] = all.items[i];
            foreign += !setup_same_configuration(all.items[i], request->run);
        }
    gate->usable = (struct run_view){usable, count};
    if (request->run->failed)
        answer_add_sentence(gate->warnings,
                            "The run failed, so its figures may cover only part of the work.");
    if (request->given && count < all.count)
        answer_add_sentence(gate->warnings, "Failed runs, and the run itself, are left out of the baseline.");
    if (request->given && foreign)
        answer_add_sentence(gate->warnings, "%zu of the baseline's runs %s another app, machine or params.",
                            foreign, foreign == 1 ? "has" : "have");
}

json_t *check_run(const struct check_request *request, struct error *error)
{
    struct gate gate = {.request = request, .warnings = json_array()};
    json_t *answer = NULL;
    if ((request->metrics.count ? choose_named(&gate, error) : choose_default(&gate, error)) == 0) {
        answer = json_object();
        answer_put(answer, "summary", NULL);
        answer_put_real(answer, "threshold", request->threshold);
        json_t *run = answer_put_object(answer, "run");
        answer_put_id(run, "id", request->run->id);
        answer_put_configuration(run, request->run);
        choose_usable(&gate);
        measure(&gate, answer);
        put_verdict(&gate, answer);
        answer_put(answer, "warnings", json_incref(gate.warnings));
    }
    json_decref(gate.warnings);
    arena_release(&gate.arena);
    return answer;
}
