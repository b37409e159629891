/* Event counters for a child process and its descendants: perf_event's generic events directly, and any other
 * through libpapi, where the client is built with it. */
#pragma once

#include <sys/types.h>

#include "client/record/counter.h"

/* Reads a list such as "cycles,PAPI_L2_TCM,r01c2"; NULL means the usual ones, and "none" none. Texts go into
 * the run's arena. */
void counters_choose(struct counters *counters, const char *events, struct run *run);
/* Once before the fork, and once after it, while the child is held. Failing to count is a warning. */
void counters_before_fork(struct counters *counters, struct run *run);
void counters_attach(struct counters *counters, pid_t child, struct run *run);
/* Stops counting, and sets a metric for each event that was counted. */
void counters_finish(struct counters *counters, enum basis basis, struct run *run);
