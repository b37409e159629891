/* Answers as CSV. */
#pragma once

#include "server/store/read/listing.h"

/* A listing of any length, a page at a time. This writes its header; NULL on failure. */
struct csv_listing *csv_answer_start(struct store *store, const struct listing *listing, struct buffer *out,
                                     struct error *error);
/* Both take that csv_listing. Returns 1 if another page follows, else 0 or -1. */
int csv_answer_continue(void *state, struct buffer *out, struct error *error);
void csv_answer_release(void *state);

/* An array of objects: the members named in `keys` (with spaces between), then each of their params. */
void csv_answer_objects(struct buffer *out, json_t *objects, const char *keys);
