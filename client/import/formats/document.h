/* Run documents, one a line, which can be read in parts. */
#pragma once

#include "client/import/input/importer.h"

extern const struct importer document_importer;

bool document_starts_stream(const char *bytes, size_t length);
/* `first_line` numbers the part's first line, and is moved past it. */
int document_read_stream(struct input *input, const char *bytes, size_t length, size_t *first_line);
