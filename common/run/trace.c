#include "common/run/trace.h"

#include <math.h>
#include <string.h>

#include "common/util/text.h"

/* Sums of many products carry noise in their last digits, which no meter could have measured. */
static const double ROUNDING_PER_UNIT = 1e9;

struct area {
    double joules, seconds;
};

static struct number rounded(double value)
{
    return number_real(fabs(value) < 1e6 ? round(value * ROUNDING_PER_UNIT) / ROUNDING_PER_UNIT : value);
}

static bool uses_rectangles(const struct run *run)
{
    const struct field *field = fields_find(&run->source.fields, SOURCE_INTEGRATION);
    return field && text_equal(field->text, INTEGRATION_RECTANGLES);
}

bool trace_is_power(const struct series *series)
{
    return text_starts_with(series->name, TRACE_POWER_PREFIX) && text_equal(series->unit, "W");
}

/* Trapezoids bridge a missing sample; the interval of a missing mean is left out. */
static struct area integrate(const struct series *series, bool rectangles)
{
    const double *t = series->t.values;
    const double *v = series->v.values;
    struct area area = {0, 0};
    size_t before = 0;
    for (size_t i = 1; i < series->t.count; i++) {
        if (isnan(v[i]))
            continue;
        double seconds = t[i] - t[rectangles ? i - 1 : before];
        double watts = rectangles ? v[i] : (v[i] + v[before]) / 2;
        if (!isnan(watts)) {
            area.joules += watts * seconds;
            area.seconds += seconds;
        }
        before = i;
    }
    return area;
}

static const char *energy_name(struct run *run, const char *power_name)
{
    return arena_format(&run->arena, "energy_%s", power_name + strlen(TRACE_POWER_PREFIX));
}

static void add_to(struct run *run, const char *name, double amount, const char *unit)
{
    struct number before = run_metric(run, &run->metrics, name)->value;
    run_set_metric(run, &run->metrics, name,
                   rounded(amount + (number_present(before) ? number_value(before) : 0)), unit);
}

void trace_summarize(struct run *run)
{
    const struct field *measured = fields_find(&run->source.fields, SOURCE_MEASURED_NODES);
    double nodes = measured && number_value(measured->number) > 1 ? number_value(measured->number) : 1;
    for (size_t i = 0; i < run->series_count; i++) {
        if (!trace_is_power(run->series[i]))
            continue;
        run_metric(run, &run->metrics, run->series[i]->name)->value = NO_NUMBER;
        run_metric(run, &run->metrics, energy_name(run, run->series[i]->name))->value = NO_NUMBER;
    }
    for (size_t i = 0; i < run->series_count; i++) {
        const struct series *series = run->series[i];
        if (!trace_is_power(series))
            continue;
        struct area area = integrate(series, uses_rectangles(run));
        if (area.seconds > 0) {
            add_to(run, series->name, area.joules / area.seconds / nodes, "W");
            add_to(run, energy_name(run, series->name), area.joules, "J");
        }
    }
}

bool trace_extent(const struct run *run, struct trace_extent *extent)
{
    *extent = (struct trace_extent){INFINITY, -INFINITY, 0};
    for (size_t i = 0; i < run->series_count; i++) {
        const struct numbers *t = &run->series[i]->t;
        if (!trace_is_power(run->series[i]) || t->count < 2)
            continue;
        extent->first_s = fmin(extent->first_s, t->values[0]);
        extent->last_s = fmax(extent->last_s, t->values[t->count - 1]);
        extent->step_s =
            fmax(extent->step_s, (t->values[t->count - 1] - t->values[0]) / (double)(t->count - 1));
    }
    return extent->last_s > extent->first_s;
}

/* The value at a time between entry `after` and the one before it. */
static double value_between(const struct series *series, size_t after, double time_s, bool rectangles)
{
    const double *t = series->t.values;
    const double *v = series->v.values;
    if (rectangles)
        return v[after];
    size_t before = after - 1;
    while (before > 0 && isnan(v[before]))
        before--;
    while (after + 1 < series->t.count && isnan(v[after]))
        after++;
    return v[before] + (v[after] - v[before]) * (time_s - t[before]) / (t[after] - t[before]);
}

static void add_point(struct run *run, struct series *series, double time_s, struct number value)
{
    numbers_append(&series->t, &run->arena, rounded(time_s));
    numbers_append(&series->v, &run->arena, value);
}

static void cut_series(struct run *cut, const struct series *whole, double from_s, double to_s)
{
    bool rectangles = uses_rectangles(cut);
    const double *t = whole->t.values;
    struct series *series = run_add_series(cut, whole->name, whole->unit, whole->scope);
    for (size_t i = 0; i < whole->t.count; i++) {
        if (i > 0 && t[i - 1] < from_s && t[i] > from_s)
            add_point(cut, series, 0, rounded(value_between(whole, i, from_s, rectangles)));
        if (i > 0 && t[i - 1] < to_s && t[i] > to_s)
            add_point(cut, series, to_s - from_s, rounded(value_between(whole, i, to_s, rectangles)));
        if (t[i] >= from_s && t[i] <= to_s)
            add_point(cut, series, t[i] - from_s, numbers_get(&whole->v, i));
    }
}

struct run *trace_cut(const struct run *trace, double from_s, double to_s)
{
    struct run *cut = run_create();
    fields_set_all(&cut->source.fields, &cut->arena, &trace->source.fields);
    for (size_t i = 0; i < trace->metrics.count; i++) {
        if (!trace->metrics.items[i]->derived)
            run_copy_metric(cut, &cut->metrics, trace->metrics.items[i]->name, trace->metrics.items[i]);
    }
    for (size_t i = 0; i < trace->series_count; i++)
        cut_series(cut, trace->series[i], from_s, to_s);
    trace_summarize(cut);
    return cut;
}
