/* Output for programs: JSON, CSV and the like, on standard output. */
#pragma once

#include <jansson.h>

#include "common/util/buffer.h"
#include "common/util/error.h"

/* Writes the bytes as they are, except to a terminal, which gets whole lines with control characters spelled
 * out. */
int data_print(const char *bytes, size_t length, struct error *error);
/* Writes the buffer, with a final newline if it lacks one, and empties it. */
int data_print_buffer(struct buffer *buffer, struct error *error);
int data_print_json(json_t *value, struct error *error);
