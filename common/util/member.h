/* Members of a JSON object. Anything else, NULL too, counts as an object that lacks the key. */
#pragma once

#include "common/util/number.h"

/* Borrowed; NULL unless it is a string. */
const char *member_text(const json_t *object, const char *key);
/* The same, but NULL for "" too. */
const char *member_filled(const json_t *object, const char *key);
/* A number, or a string that holds one, as tools write them; else absent. */
struct number member_number(const json_t *object, const char *key);
struct number member_as_number(const json_t *value);
/* NaN unless it is a number. */
double member_real(const json_t *object, const char *key);
bool member_true(const json_t *object, const char *key);
/* A string, number or boolean as plain text, borrowed from either argument; else NULL. */
const char *member_spelling(const json_t *value, char scratch[NUMBER_TEXT_BYTES]);
/* A new string, with any invalid UTF-8 repaired; NULL for NULL. */
json_t *member_string(const char *text);
