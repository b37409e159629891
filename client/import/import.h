/* Turns what measurement tools wrote into runs. This header is all that the commands need. */
#pragma once

#include "common/run/run.h"

enum date_order { DATE_ORDER_UNKNOWN, DATE_ORDER_DMY, DATE_ORDER_MDY, DATE_ORDER_YMD };

/* Zero-initialise it, and fill it through import_flags; it owns its texts through its arena. */
struct import_options {
    struct arena arena;

    /* What the user says about the runs, which beats what the files say. */
    const char *app;
    const char *machine;
    struct fields params;
    struct fields env;
    struct texts tags;

    /* How to read the files. */
    const char *format;   /* NULL: told from content */
    const char *timezone; /* NULL: the client's own */
    enum date_order date_order;
    char decimal_mark;          /* '.' or ',', or 0 to find out */
    struct texts counters;      /* names for the counters of a MuMMI page that lost its empty cells */
    struct texts columns;       /* names for the columns of a file without a header */
    struct fields column_roles; /* column name to role */
    struct number interval_s;   /* between the samples of a trace without times */
    struct number wrap_uj;      /* where an energy counter starts again from zero */
};

void import_options_release(struct import_options *options);

struct import_flag {
    const char *name;     /* without the dashes */
    const char *argument; /* for help: "K=V". Every flag takes one. */
    const char *help;
    bool describes_run; /* --app, --machine, --param, --env, --tag: `record` takes these too */
    /* Copies `value`. A wrong one is ERROR_USAGE. */
    int (*set)(struct import_options *options, const char *value, struct error *error);
};

const struct import_flag *import_flags(size_t *count);
/* Sets the flag of that name. */
int import_set_flag(struct import_options *options, const char *name, const char *value, struct error *error);
/* Gives a run the options' app, machine, params, env and tags. Imported runs have had this done. */
void import_describe_run(const struct import_options *options, struct run *run);

/* Any function but `run` may be NULL. Texts are borrowed for the call, and come from files: make them
 * printable before they reach a terminal. */
struct import_listener {
    void *context;
    /* Takes over a finished run, whose app or machine may be missing. `where` is "FILE" or "FILE:LINE".
     * Its source.warnings have not been told to anyone yet. Returning -1 ends the import with that error. */
    int (*run)(void *context, struct run *run, const char *where, struct error *error);
    /* If set, takes the text of each run document unparsed, in place of `run`; the options do not apply. */
    int (*document)(void *context, const char *text, size_t length, const char *where, struct error *error);
    /* Something to tell that belongs to no run: the roles of a table's columns, a job that was left out. */
    void (*note)(void *context, const char *path, const char *message);
    /* An input, or one record of it, could not be read. The message begins with file and line. */
    void (*failed)(void *context, const struct error *error);
    /* A file in a directory holds no results. (A file that was asked for by name fails instead.) */
    void (*skipped)(void *context, const char *path, const char *reason);
    /* Before each input; `total` counts the inputs under the path being imported. */
    void (*progress)(void *context, const char *path, size_t done, size_t total);
};

/* Reads a file, a directory or "-" (standard input), in the order of names. Faults of the input go to the
 * listener and do not stop the rest; -1 means that the listener ended the import. Not thread-safe. */
int import_path(const char *path, const struct import_options *options,
                const struct import_listener *listener, struct error *error);
/* The same for the bytes of one file, which messages call `name`. */
int import_bytes(const char *name, const void *bytes, size_t length, const struct import_options *options,
                 const struct import_listener *listener, struct error *error);

struct import_format {
    const char *name;        /* for --format, and source.format */
    const char *description; /* one line */
};

/* The formats one by one, from 0; NULL after the last. */
const struct import_format *import_format_at(size_t position);
