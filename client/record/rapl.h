/* CPU and memory energy, from the RAPL counters under /sys/class/powercap. They cover whole packages, whoever
 * runs there, and wrap within minutes, so they are read throughout a run. */
#pragma once

#include "common/run/run.h"

/* Finds the counters. Returns NULL, with a warning in the run, if none can be read. */
struct rapl *rapl_open(struct run *run);
/* These accept NULL. The first sample begins the measurement, and the last ends it. */
void rapl_sample(struct rapl *rapl, int64_t monotonic_us);
/* Sets the energies, mean powers and power series, and destroys `rapl`. */
void rapl_finish(struct rapl *rapl, enum basis basis, struct run *run);
