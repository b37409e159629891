/* Named strings, numbers and booleans in the order given: a run's params and env. */
#pragma once

#include "common/util/buffer.h"
#include "common/util/lookup.h"
#include "common/util/number.h"

enum field_kind { FIELD_TEXT, FIELD_NUMBER, FIELD_BOOLEAN };

struct field {
    const char *name;
    enum field_kind kind;
    const char *text;     /* always set: the text, the number's shortest spelling, "true" or "false" */
    struct number number; /* the number; also set for text that reads as one */
};

/* Zero-initialise it. Setters copy their arguments into the arena and replace a field of the same name. */
struct fields {
    struct field *items;
    size_t count;
    struct lookup by_name; /* kept only for long lists */
};

/* NULL text or an absent number sets nothing. */
void fields_set_text(struct fields *fields, struct arena *arena, const char *name, const char *text);
void fields_set_number(struct fields *fields, struct arena *arena, const char *name, struct number number);
void fields_set_boolean(struct fields *fields, struct arena *arena, const char *name, bool value);
/* For untyped sources such as flags and cells: a number where nothing is lost by it ("16", "16.0", "2.4"),
 * else text ("007", "1.10", "12e4567"). */
void fields_set_guessed(struct fields *fields, struct arena *arena, const char *name, const char *text);
void fields_set_copy(struct fields *fields, struct arena *arena, const struct field *field);
void fields_set_all(struct fields *fields, struct arena *arena, const struct fields *added);
/* False for anything but text, a number or a boolean. */
bool fields_set_json(struct fields *fields, struct arena *arena, const char *name, const json_t *value);
void fields_remove(struct fields *fields, const char *name);
/* NULL if there is none; borrowed until the list changes. */
const struct field *fields_find(const struct fields *fields, const char *name);

/* Its text; NULL if there is none. */
const char *fields_text(const struct fields *fields, const char *name);
/* The spelling by which values are told apart: 16, 16.0 and "16" all give 16. Borrows from an argument. */
const char *field_key(const struct field *field, char scratch[NUMBER_TEXT_BYTES]);
bool field_equal(const struct field *a, const struct field *b);
/* The name of the first of `some` that `all` lacks, or holds with another value; NULL if there is none. */
const char *fields_first_unmatched(const struct fields *some, const struct fields *all);
/* Appends a JSON object with sorted names that is the same text for equal lists. */
void fields_add_key(struct buffer *out, const struct fields *fields);
/* New references. A NULL field is JSON null. */
json_t *field_to_json(const struct field *field);
json_t *fields_to_json(const struct fields *fields);
