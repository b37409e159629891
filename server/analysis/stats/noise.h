/* Where a measurement lies and how much it scatters, from whatever is known of its repetitions. */
#pragma once

#include "common/run/run.h"

/* Fewer earlier runs than this say too little about noise. */
enum { NOISE_MIN_HISTORY = 5 };

/* On the scale of logarithms where that was asked for, so that noise is relative. */
struct estimate {
    double center;
    double count;    /* repetitions behind the center, whose own variance is variance / count */
    double variance; /* of one repetition */
    double degrees;  /* of freedom of the variance; 0 if the variance is not known */
};

/* `trimmed` leaves the outer fifths out of the mean, and winsorises the variance to match (Yuen). */
struct estimate noise_from_samples(const double *values, size_t count, bool logarithmic, bool trimmed);
/* `scale` converts the summary's values to the basis of the comparison. */
struct estimate noise_from_summary(const struct summary *summary, double value, double scale,
                                   bool logarithmic);
/* The scatter of a series in time order, leaving out its steps and outliers. The center is that of the latest
 * level. */
struct estimate noise_from_history(const double *values, size_t count, bool logarithmic);
/* Whether a summary has enough in it for noise_from_summary. */
bool noise_summary_usable(const struct summary *summary);
/* The least value that a summary gives. */
double noise_summary_lowest(const struct summary *summary);
