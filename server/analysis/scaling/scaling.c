#include "server/analysis/scaling/study.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/run/run_json.h"
#include "common/util/text.h"
#include "server/analysis/answer.h"
#include "server/analysis/setup.h"
#include "server/analysis/words.h"

/* A law that misses points left out by more than this describes the data badly. */
#define POOR_LAW_ERROR 0.15
/* With less, the study is more likely one of weak scaling. */
#define LEAST_STRONG_SPEEDUP 1.1
enum { CURVE_POINTS = 48, IDS_LISTED = 100, THOROUGH_SERIES = 8 };

/* What is known of one series while its answer is written. */
struct series_work {
    struct study *study;
    const struct study_series *series;
    const struct probe *energy, *time; /* NULL if the runs have none */
    struct law_point *measured;
    struct law_fit fit;
    bool has_law;
    json_t *answer;
};

static void put_spread(json_t *row, const struct study_point *point, const struct probe *probe)
{
    double low = INFINITY, high = -INFINITY;
    json_t *ids = put_array(row, "ids");
    for (size_t i = 0; i < point->runs.count; i++) {
        double value = number_value(probe_value(probe, point->runs.items[i]));
        low = fmin(low, value);
        high = fmax(high, value);
        if (i + IDS_LISTED >= point->runs.count)
            json_array_append_new(ids, json_integer(point->runs.items[i]->id));
    }
    put_count(row, "n", point->runs.count);
    put_real(row, "min", low);
    put_real(row, "max", high);
}

/* Amdahl's law is about the same work on more processors. */
static bool amdahl_applies(const struct study *study)
{
    return !study->options->weak && study->parameters == 1;
}

/* Returns the serial fraction that fits all points best, on relative error. */
static double put_points(const struct series_work *work)
{
    const struct study *study = work->study;
    json_t *points = put_array(work->answer, "points");
    double products = 0, squares = 0;
    for (size_t i = 0; i < work->series->count; i++) {
        const struct study_point *point = &work->series->points[i];
        const struct law_point *base = &work->measured[point->base];
        struct speed speed = study_speed(study, work->series, i, base->value, work->measured[i].value);
        double growth = point->x[0] / base->x[0], parallel = 1 - 1 / growth,
               excess = 1 / speed.speedup - 1 / growth;
        products += speed.speedup * speed.speedup * parallel * excess;
        squares += speed.speedup * speed.speedup * parallel * parallel;
        json_t *row = append_object(points);
        put(row, "x", study_x_to_json(study, point->x));
        put_real(row, "value", work->measured[i].value);
        put_spread(row, point, &study->probe);
        put_real(row, "speedup", speed.speedup);
        put_real(row, "ideal_speedup", growth);
        put_real(row, "efficiency", speed.efficiency);
        put_real(row, "serial_fraction", study->options->weak ? NAN : excess / parallel); /* Karp and Flatt */
        put_real(row, "fitted", work->has_law ? law_predict(&work->fit, point->x, NULL) : NAN);
        put_real(row, "energy", work->energy ? study_measure(point, work->energy).value : NAN);
        put_real(row, "time", work->time ? study_measure(point, work->time).value : NAN);
        put(row, "pareto", json_false());
    }
    double serial = products / squares;
    return amdahl_applies(study) && serial <= 1 ? fmax(0, serial) : NAN;
}

static json_t *prediction(const struct series_work *work, const double *x)
{
    json_t *row = json_object();
    double ci[2];
    put(row, "x", study_x_to_json(work->study, x));
    put_real(row, "value", law_predict(&work->fit, x, ci));
    put(row, "ci", answer_interval(ci));
    return row;
}

static bool is_outside(const struct study_series *series, const double *x, size_t parameters)
{
    for (size_t p = 0; p < parameters; p++) {
        bool below = true, above = true;
        for (size_t i = 0; i < series->count; i++) {
            below &= x[p] < series->points[i].x[p];
            above &= x[p] > series->points[i].x[p];
        }
        if (below || above)
            return true;
    }
    return false;
}

static void put_law(const struct series_work *work)
{
    const struct study *study = work->study;
    const struct scaling_options *options = study->options;
    put(work->answer, "law", work->has_law ? law_to_json(&work->fit, study->by) : NULL);
    put(work->answer, "predicted", work->has_law && options->at_count ? prediction(work, options->at) : NULL);
    if (work->has_law && options->at_count)
        put(json_object_get(work->answer, "predicted"), "extrapolated",
            json_boolean(is_outside(work->series, options->at, study->parameters)));
    json_t *curve = put_array(work->answer, "curve");
    double low = work->measured[0].x[0], high = work->measured[work->series->count - 1].x[0];
    if (options->at_count) {
        low = fmin(low, options->at[0]);
        high = fmax(high, options->at[0]);
    }
    for (size_t i = 0; work->has_law && study->parameters == 1 && i < CURVE_POINTS; i++) {
        double x[LAW_MAX_PARAMETERS] = {low * pow(high / low, (double)i / (CURVE_POINTS - 1))};
        json_array_append_new(curve, prediction(work, x));
    }
}

/* Keeps the params on which all the series' runs agree. One that grows with the size may be the problem's. */
static void put_identity(const struct series_work *work)
{
    struct study *study = work->study;
    struct run_view runs = work->series->runs;
    const struct fields *first = &runs.items[0]->params;
    put_configuration(work->answer, runs.items[0]);
    for (size_t k = 0; k < first->count; k++) {
        const char *name = first->items[k].name;
        bool constant = true, expected = setup_is_layout(name) || study->options->weak;
        for (size_t i = 1; constant && i < runs.count; i++) {
            const struct field *other = fields_find(&runs.items[i]->params, name);
            constant = other && field_equal(other, &first->items[k]);
        }
        if (constant)
            continue;
        json_object_del(json_object_get(work->answer, "params"), name);
        for (size_t i = 0; i < study->options->ignore.count; i++)
            expected |= strcmp(name, study->options->ignore.items[i]) == 0;
        if (!expected && !text_equal(name, study->by[0]) && !text_equal(name, study->by[1]) &&
            work->series == study->series)
            append_sentence(study->warnings,
                            "%s changes along with %s. If the problem grows with it, choose weak mode.",
                            words_name(name).text, words_name(study->by[0]).text);
    }
    struct buffer label = {0};
    words_add_configuration(&label, work->answer);
    put_buffer(work->answer, "label", &label);
}

static void add_speed_sentence(struct buffer *out, const struct series_work *work,
                               const struct region *limiting)
{
    const struct study *study = work->study;
    size_t end = work->series->count - 1;
    const struct law_point *last = &work->measured[end],
                           *base = &work->measured[work->series->points[end].base];
    struct speed speed = study_speed(study, work->series, end, base->value, last->value);
    buffer_printf(out, "From %s = %s to %s", words_name(study->by[0]).text,
                  words_value(base->x[0], NULL).text, words_value(last->x[0], NULL).text);
    if (study->parameters > 1)
        buffer_printf(out, " at %s = %s", words_name(study->by[1]).text, words_value(last->x[1], NULL).text);
    buffer_printf(out, ", %s goes from %s to %s", words_name(study->probe.name).text,
                  words_value(base->value, study->probe.unit).text,
                  words_value(last->value, study->probe.unit).text);
    /* Growing with a parameter such as the problem's size is no failure to speed up, nor is drawing more
     * power. */
    bool is_speed =
        !unit_base(study->probe.unit ? study->probe.unit : "") || text_equal(study->probe.unit, "s");
    bool parallel = is_speed && (setup_is_layout(study->by[0]) || speed.speedup > 1 || study->options->weak);
    if (parallel && study->options->weak && !isnan(speed.efficiency))
        buffer_printf(out, ": a weak-scaling efficiency of %s", words_percent(speed.efficiency).text);
    else if (parallel && !isnan(speed.efficiency))
        buffer_printf(out, ": a speed-up of %.2f, at %s efficiency", speed.speedup,
                      words_percent(speed.efficiency).text);
    buffer_add_char(out, '.');
    if (parallel && !study->options->weak && speed.speedup < LEAST_STRONG_SPEEDUP && speed.efficiency < 0.5)
        buffer_printf(out, " If the problem grows with %s, choose weak mode.", study->by[0]);
    double serial = get_real(work->answer, "serial_fraction");
    if (parallel && serial >= 0.0005)
        buffer_printf(out, " By Amdahl's law, %s is serial.", words_percent(serial).text);
    if (limiting && get_real(work->answer, "region_count") > 1)
        buffer_printf(out, " The region %s %s.", words_region(limiting).text,
                      parallel && !study->options->weak ? "limits scaling most" : "grows most");
}

static void summarise_series(const struct series_work *work, const struct region *limiting)
{
    const json_t *law = json_object_get(work->answer, "law"),
                 *predicted = json_object_get(work->answer, "predicted");
    const json_t *ci = json_object_get(predicted, "ci");
    const char *unit = work->study->probe.unit;
    struct buffer out = {0};
    add_speed_sentence(&out, work, limiting);
    if (work->has_law && !work->fit.laws[0].term_count)
        buffer_printf(&out, " No trend stands out from a scatter of %s around %s.",
                      words_percent(get_real(law, "cv_error")).text,
                      words_value(get_real(law, "constant"), unit).text);
    else if (work->has_law)
        buffer_printf(&out, " It follows %s, %s %s on points left out.", get_text(law, "text"),
                      get_real(law, "cv_error") > POOR_LAW_ERROR ? "but only roughly: off by" : "within",
                      words_percent(get_real(law, "cv_error")).text);
    else
        buffer_printf(&out, " A law needs %d sizes.", LAW_MIN_POINTS);
    if (json_is_array(ci))
        buffer_printf(&out, " That predicts %s (95%% interval %s to %s)%s.",
                      words_value(get_real(predicted, "value"), unit).text,
                      words_value(json_number_value(json_array_get(ci, 0)), unit).text,
                      words_value(json_number_value(json_array_get(ci, 1)), unit).text,
                      json_is_true(json_object_get(predicted, "extrapolated"))
                          ? ", if it holds beyond the sizes measured"
                          : "");
    put_buffer(work->answer, "summary", &out);
}

static void answer_series(struct series_work *work)
{
    const struct study_series *series = work->series;
    work->measured = memory_alloc(series->count, sizeof *work->measured);
    for (size_t i = 0; i < series->count; i++)
        work->measured[i] = study_measure(&series->points[i], &work->study->probe);
    work->has_law = law_fit(&work->fit, work->measured, series->count, work->study->parameters,
                            work->study->series_count <= THOROUGH_SERIES);
    put_identity(work);
    double serial = put_points(work);
    put_real(work->answer, "serial_fraction", serial);
    put_real(work->answer, "speedup_limit", 1 / serial);
    put_law(work);
    summarise_series(work, scaling_put_regions(work->answer, work->study, series));
    free(work->measured);
}

static bool is_beaten(const json_t *all, const char *app, double time, double energy)
{
    for (size_t i = 0; i < json_array_size(all); i++) {
        const json_t *series = json_array_get(all, i), *points = json_object_get(series, "points");
        for (size_t k = 0; text_equal(get_text(series, "app"), app) && k < json_array_size(points); k++) {
            double other_time = get_real(json_array_get(points, k), "time");
            double other_energy = get_real(json_array_get(points, k), "energy");
            if (other_time <= time && other_energy <= energy && (other_time < time || other_energy < energy))
                return true;
        }
    }
    return false;
}

static void mark_pareto_front(json_t *all)
{
    for (size_t i = 0; i < json_array_size(all); i++) {
        json_t *series = json_array_get(all, i), *points = json_object_get(series, "points");
        for (size_t k = 0; k < json_array_size(points); k++) {
            json_t *point = json_array_get(points, k);
            double time = get_real(point, "time"), energy = get_real(point, "energy");
            put(point, "pareto",
                json_boolean(!isnan(time + energy) &&
                             !is_beaten(all, get_text(series, "app"), time, energy)));
        }
    }
}

/* The first of `names` (ended by NULL) that some run has. */
static const struct probe *find_probe(struct run_view runs, const char *const *names, struct probe *probe)
{
    for (; *names; names++)
        for (size_t i = 0; i < runs.count; i++) {
            const struct metric *metric = metrics_find(&runs.items[i]->metrics, *names);
            if (metric) {
                *probe = probe_of(runs.items[i], NULL, metric);
                return probe;
            }
        }
    return NULL;
}

static int choose_parameters(struct study *study, const struct texts *varying, struct error *error)
{
    const struct scaling_options *options = study->options;
    if (options->by.count > LAW_MAX_PARAMETERS ||
        (options->by.count > 1 && text_equal(options->by.items[0], options->by.items[1])))
        return error_set(error, ERROR_USAGE, "by: give one param, or two different ones");
    if (!varying->count)
        return error_set(error, ERROR_UNSUITABLE,
                         "no numeric param varies among these runs; scaling needs runs at two or "
                         "more values of one, such as threads or ranks");
    study->parameters = options->by.count ? options->by.count : 1;
    for (size_t p = 0; p < study->parameters; p++) {
        struct suggestion near = {.word = options->by.count ? options->by.items[p] : varying->items[0]};
        for (size_t i = 0; i < varying->count; i++) {
            suggestion_offer(&near, varying->items[i]);
            if (strcmp(varying->items[i], near.word) == 0)
                study->by[p] = near.word;
        }
        if (!study->by[p])
            return error_set(error, ERROR_UNSUITABLE,
                             "by: \"%s\" is not a numeric param that varies among these runs; "
                             "\"%s\" is one",
                             near.word, near.best ? near.best : varying->items[0]);
    }
    if (options->at_count && options->at_count != study->parameters)
        return error_set(error, ERROR_USAGE, "at: give %zu number%s, one for each param in by",
                         study->parameters, words_plural(study->parameters));
    return 0;
}

static void put_texts(json_t *answer, const char *key, const char *const *texts, size_t count)
{
    json_t *list = put_array(answer, key);
    for (size_t i = 0; i < count; i++)
        json_array_append_new(list, answer_text(texts[i]));
}

static void summarise(json_t *answer, const json_t *all)
{
    const json_t *longest = json_array_get(all, 0);
    for (size_t i = 1; i < json_array_size(all); i++)
        if (json_array_size(json_object_get(json_array_get(all, i), "points")) >
            json_array_size(json_object_get(longest, "points")))
            longest = json_array_get(all, i);
    struct buffer out = {0};
    if (json_array_size(all) > 1)
        buffer_printf(&out, "%zu series. For %s: ", json_array_size(all), get_text(longest, "label"));
    buffer_add(&out, get_text(longest, "summary"));
    put_buffer(answer, "summary", &out);
}

static json_t *answer_study(struct study *study, struct run_view runs, const struct texts *varying)
{
    static const char *const energies[] = {"energy_sys", "energy_cpu", "energy_gpu", "energy_mem", NULL};
    static const char *const times[] = {"runtime", NULL};
    struct probe energy, time;
    struct series_work work = {study, NULL, find_probe(runs, energies, &energy),
                               find_probe(runs, times, &time)};
    if (!work.time && text_equal(study->probe.unit, "s"))
        work.time = &study->probe;
    json_t *answer = json_object();
    put(answer, "summary", NULL);
    put_text(answer, "metric", study->probe.name);
    put_text(answer, "unit", study->probe.unit);
    put(answer, "region", answer_path(study->probe.region));
    put_texts(answer, "by", study->by, study->parameters);
    put_text(answer, "mode", study->options->weak ? "weak" : "strong");
    put_texts(answer, "parameters", varying->items, varying->count);
    json_t *all = put_array(answer, "series");
    for (size_t i = 0; i < study->series_count; i++) {
        work.series = &study->series[i];
        work.answer = append_object(all);
        answer_series(&work);
    }
    mark_pareto_front(all);
    summarise(answer, all);
    put_text(answer, "energy_metric", work.energy ? energy.name : NULL);
    if (study->probe.summed && get_real(json_array_get(all, 0), "region_count") > 1)
        append_sentence(study->warnings,
                        "The runs have no %s of their own, so this is the sum over their outermost regions.",
                        words_name(study->probe.name).text);
    put(answer, "warnings", json_incref(study->warnings));
    return answer;
}

json_t *scaling_analyse(struct run_view runs, const struct scaling_options *options, struct error *error)
{
    if (!runs.count) {
        error_format(error, ERROR_UNSUITABLE,
                     "no run matches the filter; scaling needs runs at two or more sizes");
        return NULL;
    }
    struct study study = {.options = options, .warnings = json_array()};
    struct texts varying = study_parameters(&study.arena, runs);
    json_t *answer = NULL;
    if (choose_parameters(&study, &varying, error) == 0 &&
        probe_resolve(runs, options->metric, options->region, &study.probe, error) == 0 &&
        study_arrange(&study, runs, error) == 0)
        answer = answer_study(&study, runs, &varying);
    json_decref(study.warnings);
    arena_release(&study.arena);
    return answer;
}
