/* From a file's bytes to text. */
#pragma once

#include "common/util/buffer.h"

/* Judges by the first bytes. */
bool decode_is_binary(const char *bytes, size_t length);
/* Appends UTF-8, UTF-16 or Windows-1252 as UTF-8, with \n for every line end, and without a byte-order mark,
 * NUL bytes or terminal codes. Returns false, and appends nothing, if the bytes are not text. */
bool decode_text(struct buffer *out, const char *bytes, size_t length);
