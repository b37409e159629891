/* The archive. Every function may be called from any thread, is one transaction, and returns 0 or -1.
 * This header covers opening it and reading runs; its neighbours cover the rest. */
#pragma once

#include "common/run/run.h"

struct store;

struct store_options {
    const char *location; /* a file, or a postgresql:// URL */
    int query_timeout_ms; /* 0 for none */
    int write_queue_limit;
    void (*notice)(const char *message); /* hears what the operator should know; may be NULL */
};

/* Creates or migrates the archive as needed. One written by a newer version is refused untouched. */
struct store *store_open(const struct store_options *options, struct error *error);
void store_close(struct store *store);
int store_ping(struct store *store, struct error *error);

/* Each part may be NULL. App and machine ignore letter case. */
struct filter {
    const char *app;
    const char *machine;
    const char *where;
};

/* What to load besides a run's description, source and run-level values, with derived and defined metrics. */
enum load {
    LOAD_ENV = 1 << 0,
    LOAD_SAMPLES = 1 << 1, /* of run-level metrics */
    LOAD_REGIONS = 1 << 2, /* with their samples */
    LOAD_LOCATIONS = 1 << 3,
    LOAD_SERIES = 1 << 4,
    LOAD_ARRAYS = 1 << 5, /* every per_location array of the above */
    LOAD_OUTLINE = LOAD_ENV | LOAD_SAMPLES | LOAD_REGIONS | LOAD_LOCATIONS | LOAD_SERIES,
    LOAD_WHOLE = LOAD_OUTLINE | LOAD_ARRAYS,
    LOAD_AS_REPORTED = 1 << 6, /* no derived or defined metrics */
};

/* The caller destroys the run. A missing or deleted one is ERROR_NOT_FOUND. */
int store_load(struct store *store, int64_t id, unsigned load, struct run **run, struct error *error);
/* The same, with locations, and with the per-location arrays of one region only (-1: of the run itself). */
int store_load_arrays(struct store *store, int64_t id, int64_t region, struct run **run, struct error *error);

struct selection {
    struct filter filter;
    const struct run
        *configuration;       /* if set, only runs with its app, machine and params; it need not be stored */
    const struct run *before; /* if set, only runs older than it, by time and then id */
    bool skip_failed;
    size_t limit;
    unsigned load;
    /* If set, only runs that have this run-level metric. An unknown name is refused, with a suggestion. */
    const char *having;
    /* Runs may then come with no other run-level metric, which is several times quicker. */
    bool only_that_metric;
};

/* Takes the run over; returns 0 to go on, 1 to stop, or -1 with an error. It holds one of the few database
 * connections, so it should be quick, and must not call the store. */
typedef int run_visitor(struct run *run, void *context, struct error *error);

/* Both go through the matches newest first. store_select appends to `runs`, also when it fails. */
int store_visit(struct store *store, const struct selection *selection, run_visitor *visit, void *context,
                struct error *error);
int store_select(struct store *store, const struct selection *selection, struct runs *runs,
                 struct error *error);

/* Appends the newest match of each of the most recently run configurations that have at least `min_runs`
 * runs. */
int store_recent_configurations(struct store *store, const struct filter *filter, size_t min_runs,
                                size_t limit, struct runs *runs, struct error *error);

/* Makes a finished run look as it would if it were stored and loaded: its machine's alias is applied, derived
 * and defined metrics are added, and `id` is set if its uid is stored. Nothing is stored. */
int store_interpret(struct store *store, struct run *run, struct error *error);
