/* Parsing JSON with Jansson, within limits. */
#pragma once

#include <jansson.h>

#include "common/util/error.h"

/* Parses an object or array. Repeated keys are refused, and integers past 2^63-1 become reals. Returns a new
 * reference, or NULL with the line and column at fault. */
json_t *json_reader_parse(const char *text, size_t length, struct error *error);

/* Parses, and lends the tree to `use`, whose result it returns. The tree lives in scratch memory that is
 * dropped whole afterwards, which is quicker and smaller; so `use` may read it, but must create and free no
 * JSON values. */
int json_reader_visit(const char *text, size_t length,
                      int (*use)(json_t *tree, void *context, struct error *error), void *context,
                      struct error *error);

/* Caps the memory of each parse, since "[{},{},..." takes 78 times its size. Call it before starting threads.
 */
void json_reader_limit_memory(size_t bytes);
