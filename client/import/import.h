/* Turns what measurement tools wrote into runs. This header is all that the commands need. */
#pragma once

#include "client/import/input/importer.h"

struct import_flag {
    const char *name;     /* without the dashes */
    const char *argument; /* for help: "K=V". Every flag takes one. */
    const char *help;
    bool describes_run; /* --app, --machine, --param, --env, --tag: `record` takes these too */
    /* Copies `value`. A wrong one is ERROR_USAGE. */
    int (*set)(struct import_options *options, const char *value, struct error *error);
};

const struct import_flag *import_flags(size_t *count);

/* Reads a file, a directory or "-" (standard input), in the order of names. Faults of the input go to the
 * listener and do not stop the rest; -1 means that the listener ended the import. Not thread-safe. */
int import_path(const char *path, const struct import_options *options,
                const struct import_listener *listener, struct error *error);
/* The same for the bytes of one file, which messages call `name`. */
int import_bytes(const char *name, const void *bytes, size_t length, const struct import_options *options,
                 const struct import_listener *listener, struct error *error);

/* The formats one by one, from 0; NULL after the last. */
const struct importer *import_format_at(size_t position);
/* In any letter case; NULL if there is none. */
const struct importer *import_format_named(const char *name);
