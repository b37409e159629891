/* Writes JSON straight into a buffer. Jansson's own output needs the whole tree in memory and prints 0.1 as
 * 0.10000000000000001; this prints the shortest digits that read back exactly. */
#pragma once

#include <jansson.h>

#include "common/util/buffer.h"
#include "common/util/number.h"

/* Start with {.out = &buffer}. Commas are put in by the writer. */
struct json_writer {
    struct buffer *out;
    bool after_value;
};

/* `bracket` is one of { [ for opening and } ] for closing. */
void writer_open(struct json_writer *writer, char bracket);
void writer_close(struct json_writer *writer, char bracket);
void writer_key(struct json_writer *writer, const char *key);
/* NULL text and an absent number are written as null. Invalid UTF-8 is repaired. */
void writer_text(struct json_writer *writer, const char *text);
void writer_number(struct json_writer *writer, struct number number);
void writer_numbers(struct json_writer *writer, const struct numbers *numbers);
void writer_tree(struct json_writer *writer, json_t *tree);
/* Text that is JSON already. */
void writer_raw(struct json_writer *writer, const char *json);

/* A key with its value. NULL text and an absent number write nothing. */
void writer_put_text(struct json_writer *writer, const char *key, const char *text);
void writer_put_number(struct json_writer *writer, const char *key, struct number number);
void writer_put_integer(struct json_writer *writer, const char *key, int64_t value);
void writer_put_open(struct json_writer *writer, const char *key, char bracket);
/* A member that is either true or left out. */
void writer_put_mark(struct json_writer *writer, const char *key, bool is_set);
void writer_put_boolean(struct json_writer *writer, const char *key, bool value);
void writer_put_time(struct json_writer *writer, const char *key, int64_t time_us);
