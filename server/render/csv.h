/* Answers as CSV. */
#pragma once

#include "server/store/read/listing.h"

/* The header must name every param and metric that occurs, so all pages are gathered before any is written.
 * Zero-initialise it, and release `memory`. */
struct csv_columns {
    struct arena memory;
    struct text_index params, metrics, env;
};

void csv_gather_columns(struct csv_columns *csv, const struct run_page *page);
void csv_write_header(struct csv_columns *csv, struct buffer *out);
void csv_write_run(const struct csv_columns *csv, const struct run *run, struct buffer *out);

/* An array of objects: the members named in `keys` (with spaces between), then each of their params. */
void csv_write_objects(struct buffer *out, json_t *objects, const char *keys);
