/* Building and reading the JSON trees that analyses answer with. What is not known is null. */
#pragma once

#include <jansson.h>

#include "common/run/run.h"

/* New references. NaN, infinities and NULL become null; so does an interval with such an end. */
json_t *answer_real(double value);
json_t *answer_text(const char *text);
json_t *answer_interval(const double ends[2]);
json_t *answer_path(const struct region *region);

/* Consumes `value`. */
void put(json_t *object, const char *key, json_t *value);
void put_real(json_t *object, const char *key, double value);
void put_count(json_t *object, const char *key, size_t count);
void put_text(json_t *object, const char *key, const char *text);
/* Sets the buffer's text, and releases the buffer. */
void put_buffer(json_t *object, const char *key, struct buffer *text);
/* A run's id, or null for a run that is not stored. */
void put_id(json_t *object, const char *key, int64_t id);
void put_time(json_t *object, const char *key, bool known, int64_t time_us);
/* The run's app, machine and params. */
void put_configuration(json_t *object, const struct run *run);

/* Each adds an empty container and returns it, borrowed. */
json_t *put_array(json_t *object, const char *key);
json_t *put_object(json_t *object, const char *key);
json_t *append_object(json_t *array);
void append_sentence(json_t *array, const char *format, ...) PRINTF_LIKE(2, 3);

/* NaN and NULL for what is null or missing. */
double get_real(const json_t *object, const char *key);
const char *get_text(const json_t *object, const char *key);
