#include "common/util/member.h"

#include "common/util/text.h"

const char *member_text(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

double member_real(const json_t *object, const char *key)
{
    return number_value(number_from_json(json_object_get(object, key)));
}

bool member_true(const json_t *object, const char *key)
{
    return json_is_true(json_object_get(object, key));
}

const char *member_spelling(const json_t *value, char scratch[NUMBER_TEXT_BYTES])
{
    if (json_is_boolean(value))
        return json_is_true(value) ? "true" : "false";
    return number_format(number_from_json(value), scratch) ? scratch : json_string_value(value);
}

const char *member_filled(const json_t *object, const char *key)
{
    const char *text = member_text(object, key);
    return text && *text ? text : NULL;
}

struct number member_as_number(const json_t *value)
{
    return json_is_string(value) ? number_parse(json_string_value(value)) : number_from_json(value);
}

struct number member_number(const json_t *object, const char *key)
{
    return member_as_number(json_object_get(object, key));
}

json_t *member_string(const char *text)
{
    json_t *value = json_string(text);
    struct arena scratch = {0};
    if (text && !value)
        value = json_string(text_repaired(&scratch, text, strlen(text)));
    arena_release(&scratch);
    return value;
}
