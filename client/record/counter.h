/* One event that is counted, by perf_event or by libpapi. */
#pragma once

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

/* Sets the metric from a count that ran for part of the time that it was enabled, scaled to the whole. */
void counter_store(const struct counter *counter, uint64_t count, uint64_t enabled_ns, uint64_t running_ns,
                   enum basis basis, struct run *run);

/* Implemented in papi.c, for the counters that are `by_papi`. */
void papi_start(struct counters *counters, struct run *run);
void papi_finish(struct counters *counters, enum basis basis, struct run *run);
