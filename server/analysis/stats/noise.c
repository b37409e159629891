#include "server/analysis/stats/noise.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_fit.h>
#include <gsl/gsl_sort.h>
#include <math.h>
#include <stdlib.h>

#include "server/analysis/stats/changepoint.h"
#include "server/analysis/stats/stats.h"

#define TRIMMED_SHARE 0.2
/* A spread read from quantiles, or from a cleaned history, is worth this share of the usual degrees of
 * freedom. */
#define QUANTILE_EFFICIENCY 0.5
#define HISTORY_EFFICIENCY 0.75
/* A jump between neighbours of this many of their standard deviations is a step or an outlier, not noise. */
#define JUMP_STDDEVS 4.0
/* The median of a normal sample has this many times the variance of its mean. */
#define MEDIAN_VARIANCE (M_PI / 2)
/* From this many repetitions a summary's median is used and its extremes are not, so outliers do no harm. */
enum { ROBUST_SUMMARY_COUNT = 20, ROBUST_SUMMARY_QUANTILES = 4 };

static double scaled(double value, bool logarithmic)
{
    return logarithmic ? log(value) : value;
}

static double *scaled_copy(const double *values, size_t count, bool logarithmic)
{
    double *copy = memory_alloc(count + 1, sizeof *copy);
    for (size_t i = 0; i < count; i++)
        copy[i] = scaled(values[i], logarithmic);
    return copy;
}

/* Leaves the estimate as it is where the middle values are all equal, as a coarse timer's are. */
static void trim(struct estimate *estimate, double *values, size_t count)
{
    size_t cut = (size_t)(TRIMMED_SHARE * (double)count), kept = count - 2 * cut;
    gsl_sort(values, 1, count);
    if (values[cut] == values[count - 1 - cut])
        return;
    for (size_t i = 0; i < cut; i++) {
        values[i] = values[cut];
        values[count - 1 - i] = values[count - 1 - cut];
    }
    estimate->center = stats_mean(values + cut, kept);
    estimate->variance = stats_variance(values, count) * (double)count * (double)(count - 1) /
                         ((double)kept * (double)(kept - 1));
    estimate->degrees = (double)kept - 1;
}

struct estimate noise_from_samples(const double *values, size_t count, bool logarithmic, bool trimmed)
{
    double *copy = scaled_copy(values, count, logarithmic);
    struct estimate estimate = {stats_mean(copy, count), (double)count, stats_variance(copy, count),
                                (double)count - 1};
    if (trimmed)
        trim(&estimate, copy, count);
    free(copy);
    return estimate;
}

/* Order statistics set against where a normal sample would have them: the slope is a standard deviation. */
struct normal_plot {
    double *expected, *observed;
    size_t count;
};

static void plot_add(struct normal_plot *plot, double rank, double repetitions, double value)
{
    if (isnan(value))
        return;
    rank = fmax(1, fmin(repetitions, rank));
    plot->expected[plot->count] = gsl_cdf_ugaussian_Pinv((rank - 0.375) / (repetitions + 0.25)); /* Blom */
    plot->observed[plot->count++] = value;
}

static double stddev_from_quantiles(const struct summary *summary, double scale, bool logarithmic,
                                    bool *robust)
{
    double n = number_value(summary->n);
    struct normal_plot plot = {memory_alloc(summary->quantile_count + 3, sizeof(double)),
                               memory_alloc(summary->quantile_count + 3, sizeof(double))};
    for (int extremes = 0; extremes < 2 && !*robust; extremes++) {
        for (size_t i = 0; i < summary->quantile_count; i++) {
            double probability = summary->quantiles[i].probability;
            if ((probability <= 0 || probability >= 1) == extremes)
                plot_add(&plot, probability * n + 0.5, n,
                         scaled(scale * number_value(summary->quantiles[i].value), logarithmic));
        }
        *robust = !extremes && n >= ROBUST_SUMMARY_COUNT && plot.count >= ROBUST_SUMMARY_QUANTILES;
    }
    plot_add(&plot, (n + 1) / 2, n, scaled(scale * number_value(summary->median), logarithmic));
    if (!*robust) {
        plot_add(&plot, 1, n, scaled(scale * number_value(summary->min), logarithmic));
        plot_add(&plot, n, n, scaled(scale * number_value(summary->max), logarithmic));
    }
    double intercept, slope = NAN, unused[4];
    if (plot.count >= 2)
        gsl_fit_linear(plot.expected, 1, plot.observed, 1, plot.count, &intercept, &slope, &unused[0],
                       &unused[1], &unused[2], &unused[3]);
    free(plot.expected);
    free(plot.observed);
    return slope;
}

bool noise_summary_usable(const struct summary *summary)
{
    return summary && number_value(summary->n) >= 2 &&
           (number_present(summary->stddev) || summary->quantile_count >= 2 ||
            (number_present(summary->min) && number_present(summary->max)));
}

double noise_summary_lowest(const struct summary *summary)
{
    double lowest = fmin(number_value(summary->min), number_value(summary->median));
    lowest = fmin(lowest, fmin(number_value(summary->mean), number_value(summary->max)));
    for (size_t i = 0; i < summary->quantile_count; i++)
        lowest = fmin(lowest, number_value(summary->quantiles[i].value));
    return lowest;
}

struct estimate noise_from_summary(const struct summary *summary, double value, double scale,
                                   bool logarithmic)
{
    double n = number_value(summary->n), mean = scale * number_value(summary->mean);
    double median = scale * number_value(summary->median), stddev = scale * number_value(summary->stddev);
    struct estimate estimate = {.count = n, .degrees = n - 1};
    bool robust = false;
    if (isnan(stddev)) {
        stddev = stddev_from_quantiles(summary, scale, logarithmic, &robust);
        /* A range alone says little more for many repetitions than for a few. */
        double worth = summary->quantile_count >= 2 ? n - 1 : fmin(n - 1, 2 * sqrt(n));
        estimate.degrees = isnan(stddev) ? 0 : fmax(1, QUANTILE_EFFICIENCY * worth);
    } else if (logarithmic) {
        stddev /= isnan(mean) ? value : mean;
    }
    bool by_median = isnan(mean) || (robust && !isnan(median));
    estimate.center = scaled(!by_median ? mean : isnan(median) ? value : median, logarithmic);
    estimate.variance = isnan(stddev) ? 0 : stddev * stddev;
    if (by_median)
        estimate.count /= MEDIAN_VARIANCE;
    return estimate;
}

static double jump_limit(const double *values, size_t count)
{
    double *jumps = memory_alloc(count, sizeof *jumps);
    for (size_t i = 1; i < count; i++)
        jumps[i - 1] = values[i] - values[i - 1];
    double limit = JUMP_STDDEVS * stats_robust_stddev(jumps, count - 1, 0);
    free(jumps);
    /* Where most neighbours are equal, the odd tick of a coarse timer is the noise. */
    return limit > 0 ? limit : INFINITY;
}

/* Adds the squares about the mean of each piece between jumps. An outlier, a piece of one, adds none. */
static void pool_pieces(const double *values, size_t count, double limit, struct estimate *pooled)
{
    for (size_t first = 0, end; first < count; first = end) {
        for (end = first + 1; end < count && fabs(values[end] - values[end - 1]) <= limit;)
            end++;
        pooled->variance += stats_variance(values + first, end - first) * (double)(end - first - 1);
        pooled->degrees += (double)(end - first - 1);
    }
}

static void center_without_outliers(const double *values, size_t count, double limit,
                                    struct estimate *estimate)
{
    double median = stats_median(values, count), sum = 0;
    for (size_t i = 0; i < count; i++)
        if (fabs(values[i] - median) <= limit) {
            sum += values[i] - median;
            estimate->count++;
        }
    estimate->count = fmax(1, estimate->count);
    estimate->center = median + sum / estimate->count;
}

struct estimate noise_from_history(const double *values, size_t count, bool logarithmic)
{
    double *copy = scaled_copy(values, count, logarithmic);
    /* Among very few points, a small median jump is as likely luck. */
    double limit = count > NOISE_MIN_HISTORY ? jump_limit(copy, count) : INFINITY;
    size_t segments, *bounds = changepoint_find(copy, count, 0, &segments);
    struct estimate estimate = {0};
    for (size_t i = 0; i < segments; i++)
        pool_pieces(copy + bounds[i], bounds[i + 1] - bounds[i], limit, &estimate);
    center_without_outliers(copy + bounds[segments - 1], count - bounds[segments - 1], limit, &estimate);
    if (estimate.degrees > 0) {
        estimate.variance /= estimate.degrees;
        estimate.degrees = fmax(1, HISTORY_EFFICIENCY * estimate.degrees);
    }
    free(bounds);
    free(copy);
    return estimate;
}
