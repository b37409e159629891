/* Event counters for a child process and its descendants: perf_event's generic events directly, and any other
 * through libpapi, where the client is built with it. */
#pragma once

#include <sys/types.h>

#include "common/run/run.h"

enum { MAX_EVENTS = 32 };

struct counter {
    const char *event;  /* as the user wrote it */
    const char *metric; /* the PAPI preset, where it is the same event */
    bool by_papi;
    uint32_t type;
    uint64_t config;
    int descriptor;
    bool counting;
};

struct counters {
    struct counter items[MAX_EVENTS];
    size_t count;
    bool user_only; /* the kernel's part may not be counted */
    int papi_set;
};

/* Reads a list such as "cycles,PAPI_L2_TCM,r01c2"; NULL means the usual ones, and "none" none. Texts go into
 * the run's arena. */
void counters_choose(struct counters *counters, const char *events, struct run *run);
/* Once before the fork, and once after it, while the child is held. What cannot be counted becomes a warning.
 */
void counters_before_fork(struct counters *counters, struct run *run);
void counters_attach(struct counters *counters, pid_t child, struct run *run);
/* Stops counting, and sets a metric for each event that was counted. */
void counters_finish(struct counters *counters, enum basis basis, struct run *run);

/* Sets the metric from a count that ran for part of the time that it was enabled, scaled to the whole. */
void counter_store(const struct counter *counter, uint64_t count, uint64_t enabled_ns, uint64_t running_ns,
                   enum basis basis, struct run *run);

/* In papi.c, for the counters that are `by_papi`. */
void papi_start(struct counters *counters, struct run *run);
void papi_finish(struct counters *counters, enum basis basis, struct run *run);
