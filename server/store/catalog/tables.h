/* Query results as JSON objects. `keys` names the columns in order, with spaces between: "name #runs
 * @created" is text, a number and a time. A NULL is left out. */
#pragma once

#include <jansson.h>

#include "server/store/session.h"

/* A new reference. */
json_t *tables_row(struct rows *rows, const char *keys);
/* Appends every row to the array, in a transaction of its own. */
int tables_read(struct store *store, const char *sql, const char *keys, json_t *array, struct error *error);
