/* gzip, in memory. */
#pragma once

#include "common/util/buffer.h"
#include "common/util/error.h"

bool gzip_detect(const void *bytes, size_t length);
/* Appends to `out`, favouring speed over size. */
void gzip_compress(struct buffer *out, const void *bytes, size_t length);
/* Appends every member of the stream to `out`. Passing out's ceiling is ERROR_TOO_LARGE; a damaged or cut
 * stream is ERROR_INVALID. */
int gzip_expand(struct buffer *out, const void *bytes, size_t length, struct error *error);
