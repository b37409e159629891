/* From rows to runs. */
#pragma once

#include "server/store/session.h"

struct load_plan {
    unsigned load; /* enum load */
    /* Leaves out run-level metrics other than the headline ones, the first few and those named. */
    bool headline_only;
    struct texts named;
    bool one_array_part; /* LOAD_ARRAYS means only those of `region` */
    int64_t region;      /* -1 for the run itself */
};

/* How many metrics stand in for the headline ones in a run that has none of them. */
enum { FIRST_FEW_METRICS = 3 };

/* Appends the runs in the order of `ids`; one that does not exist fails the session. */
void load_runs(struct session *session, const int64_t *ids, size_t count, const struct load_plan *plan,
               struct runs *runs);
/* NULL after a failure. */
struct run *load_run(struct session *session, int64_t id, unsigned load);
/* The document of a deleted run; NULL, without failing, if there is none. */
struct run *load_deleted_run(struct session *session, int64_t id);
/* Fails the session, saying whether the run is deleted or unknown. */
void load_fail_missing(struct session *session, int64_t id);
