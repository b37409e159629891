/* What a format has to provide. Each has a file under formats/ and a row in formats.c. */
#pragma once

#include "client/import/input.h"

struct importer {
    struct import_format about;
    /* Whether the content is of this format. It must be quick on files that are not. */
    bool (*detect)(struct input *input);
    /* Emits the input's runs. Returns -1 with the input's error set, or because input_emit did. */
    int (*read)(struct input *input);
    /* Whether `read` notices a last line that was cut short. If not, the user is told of a missing line end.
     */
    bool notices_cuts;

    /* For tools that write a directory for each run; both get an input that has a path and no text. */
    bool (*detect_directory)(struct input *directory);
    int (*read_directory)(struct input *directory);
    /* Whether an entry of such a directory is part of the report. The others are walked as usual.
     * NULL: all are. */
    bool (*owns_entry)(const char *name);
};

/* NULL if there is none. */
const struct importer *importer_named(const char *name);
/* Both heed --format. */
const struct importer *importer_for_file(struct input *input);
const struct importer *importer_for_directory(struct input *directory);

/* Run documents, one a line, can be read in parts; `first_line` numbers the part's first line. */
bool document_starts_stream(const char *bytes, size_t length);
int document_read_stream(struct input *input, const char *bytes, size_t length, size_t *first_line);

extern const struct importer document_importer, mummi_importer, maqao_importer, papi_importer, perf_importer,
    likwid_importer, power_importer, sacct_importer, caliper_importer, tau_importer, clustercockpit_importer,
    reframe_importer, gbench_importer, hyperfine_importer, extrap_importer, table_importer;
