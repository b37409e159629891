/* The values from which packed runs are made. This is a stored format: it may be added to, never changed. */
#pragma once

#include "common/run/fields.h"
#include "common/util/buffer.h"

void bytes_put_count(struct buffer *out, uint64_t count);
void bytes_put_text(struct buffer *out, const char *text);
void bytes_put_number(struct buffer *out, struct number number);
void bytes_put_numbers(struct buffer *out, const struct numbers *numbers);
void bytes_put_fields(struct buffer *out, const struct fields *fields);

/* Reading past the end, or anything impossible, sets `damaged` and gives zeros from then on. */
struct bytes {
    const unsigned char *at;
    const unsigned char *end;
    bool damaged;
};

uint64_t bytes_get_count(struct bytes *in);
/* A count of things that each take at least a byte. */
size_t bytes_get_length(struct bytes *in);
/* Borrowed from the input. bytes_get_name never returns NULL. */
const char *bytes_get_text(struct bytes *in);
NEVER_NULL const char *bytes_get_name(struct bytes *in);
struct number bytes_get_number(struct bytes *in);
void bytes_skip_number(struct bytes *in);
void bytes_get_numbers(struct bytes *in, struct numbers *numbers, struct arena *arena);
/* With NULL for `fields`, they are skipped. */
void bytes_get_fields(struct bytes *in, struct fields *fields, struct arena *arena);
