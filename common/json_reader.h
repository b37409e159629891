/* Parsing JSON with Jansson, within limits. */
#pragma once

#include <jansson.h>

#include "common/error.h"

/* Parses an object or array. Repeated keys are refused, and integers past 2^63-1 become reals. Returns a new
 * reference, or NULL with the line and column at fault. */
json_t *json_reader_parse(const char *text, size_t length, struct error *error);
