/* GPU power, from one nvidia-smi that polls for as long as record runs. */
#pragma once

#include <sys/types.h>

#include "common/run/run.h"

struct gpu_monitor {
    pid_t helper; /* 0 if there is none */
    int output;
};

/* What stands in the way becomes a warning in `run`, here and in gpu_stop. */
void gpu_start(struct gpu_monitor *monitor, int interval_ms, struct run *run);
/* Returns the whole trace, for the caller to destroy; NULL if there is none. */
struct run *gpu_stop(struct gpu_monitor *monitor, struct run *run);
/* Adds the part of the trace that lies within the run's start and runtime. */
void gpu_add_to_run(const struct run *trace, enum basis basis, struct run *run);
