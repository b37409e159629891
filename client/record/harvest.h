/* What other tools wrote during a recorded run, read by the importers. */
#pragma once

#include <sys/stat.h>

#include "common/run/run.h"

/* The one run in these bytes, whose times are UTC; the caller destroys it. */
struct run *harvest_bytes(const char *format, const char *name, const char *bytes, size_t length,
                          struct error *error);

/* PAPI's high-level API makes its output directory anew for each run. */
struct papi_output {
    const char *path;
    struct stat before; /* zero if it was not there */
};

/* The path lives in the run's arena. */
void papi_output_watch(struct papi_output *output, struct run *run);
/* The output's run if the command wrote one, for the caller to destroy. A fault becomes a warning in `run`.
 */
struct run *papi_output_collect(const struct papi_output *output, struct run *run);
/* Adds it to the run. PAPI counts every rank, so its counts take their names from record's own. After an
 * error the run is fit only to be destroyed. */
int papi_output_merge(const struct run *output, struct run *run, struct error *error);
