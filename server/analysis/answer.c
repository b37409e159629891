#include "server/analysis/answer.h"

#include <math.h>
#include <string.h>

#include "common/run/run_json.h"
#include "common/util/text.h"
#include "common/util/timestamp.h"

json_t *answer_real(double value)
{
    return number_to_json(number_real(value));
}

json_t *answer_text(const char *text)
{
    if (!text)
        return json_null();
    json_t *value = json_string(text);
    if (value)
        return value;
    struct buffer repaired = {0};
    text_add_repaired(&repaired, text, strlen(text));
    value = json_string(buffer_text(&repaired));
    buffer_release(&repaired);
    return value;
}

json_t *answer_interval(const double ends[2])
{
    if (!isfinite(ends[0]) || !isfinite(ends[1]))
        return json_null();
    return json_pack("[oo]", answer_real(ends[0]), answer_real(ends[1]));
}

json_t *answer_path(const struct region *region)
{
    if (!region)
        return json_null();
    json_t *path = json_array();
    for (size_t i = 0; i < region->depth; i++)
        json_array_append_new(path, answer_text(region->path[i]));
    return path;
}

void put(json_t *object, const char *key, json_t *value)
{
    json_object_set_new_nocheck(object, key, value ? value : json_null());
}

void put_real(json_t *object, const char *key, double value)
{
    put(object, key, answer_real(value));
}

void put_count(json_t *object, const char *key, size_t count)
{
    put(object, key, json_integer((json_int_t)count));
}

void put_text(json_t *object, const char *key, const char *text)
{
    put(object, key, answer_text(text));
}

void put_buffer(json_t *object, const char *key, struct buffer *text)
{
    put_text(object, key, buffer_text(text));
    buffer_release(text);
}

void put_id(json_t *object, const char *key, int64_t id)
{
    put(object, key, id ? json_integer(id) : json_null());
}

void put_time(json_t *object, const char *key, bool known, int64_t time_us)
{
    char text[TIMESTAMP_TEXT_BYTES];
    put_text(object, key, known ? timestamp_format(time_us, text) : NULL);
}

void put_configuration(json_t *object, const struct run *run)
{
    put_text(object, "app", run->app);
    put_text(object, "machine", run->machine);
    put(object, "params", fields_to_json(&run->params));
}

json_t *put_array(json_t *object, const char *key)
{
    json_t *array = json_array();
    put(object, key, array);
    return array;
}

json_t *put_object(json_t *object, const char *key)
{
    json_t *inner = json_object();
    put(object, key, inner);
    return inner;
}

json_t *append_object(json_t *array)
{
    json_t *object = json_object();
    json_array_append_new(array, object);
    return object;
}

void append_sentence(json_t *array, const char *format, ...)
{
    struct buffer text = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&text, format, arguments);
    va_end(arguments);
    json_array_append_new(array, answer_text(buffer_text(&text)));
    buffer_release(&text);
}

double get_real(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

const char *get_text(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}
