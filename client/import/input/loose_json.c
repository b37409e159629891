#include "client/import/input/loose_json.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "client/import/text/words.h"
#include "common/util/json_reader.h"

enum { MAX_LINES_BEFORE_JSON = 1000 };
#define JSON_SPACE " \t\n"

static const char *skip_space(const char *text)
{
    return text + strspn(text, JSON_SPACE);
}

static bool opens_value(const char *text)
{
    text += strspn(text, " \t");
    if (*text == '[')
        text = skip_space(text + 1);
    return *text == '{' && *skip_space(text + 1) == '"';
}

/* The start of the first line from `text` on that opens a value, or NULL. */
static const char *find_value(const char *text, size_t *line, size_t max_lines)
{
    for (; max_lines > 0 && !opens_value(text); max_lines--) {
        text = strchr(text, '\n');
        if (!text)
            return NULL;
        text++;
        ++*line;
    }
    return max_lines > 0 ? text : NULL;
}

const char *loose_json_start(const struct input *input)
{
    size_t line = 1;
    return find_value(input->text, &line, MAX_LINES_BEFORE_JSON);
}

bool loose_json_mentions(const struct input *input, const char *key)
{
    if (!loose_json_start(input))
        return false;
    size_t length = strlen(key);
    for (const char *at = strchr(input->text, '"'); at; at = strchr(at + 1, '"')) {
        if (strncmp(at + 1, key, length) == 0 && at[length + 1] == '"' && *skip_space(at + length + 2) == ':')
            return true;
    }
    return false;
}

size_t loose_json_quoted_length(const char *text)
{
    size_t length = 1;
    while (text[length] && text[length] != '"' && text[length] != '\n')
        length += text[length] == '\\' && text[length + 1] ? 2 : 1;
    return length + (text[length] == '"');
}

static size_t mend_word(struct buffer *out, const char *text)
{
    size_t length = 1;
    while (isalnum((unsigned char)text[length]) || (text[length] && strchr("+-.", text[length])))
        length++;
    const char *magnitude = text + (*text == '-');
    if (word_after(magnitude, "nan") || word_after(magnitude, "inf")) {
        buffer_add(out, "null");
        return length;
    }
    buffer_append(out, text, length);
    return length;
}

/* Copies one value as strict JSON, on the same lines, and returns where it ends. */
static const char *mend_value(struct buffer *out, const char *text)
{
    size_t depth = 0;
    while (*text) {
        size_t length = 1;
        if (*text == '"') {
            length = loose_json_quoted_length(text);
            buffer_append(out, text, length);
        } else if (isalnum((unsigned char)*text) || *text == '-') {
            length = mend_word(out, text);
        } else if (*text != ',' || !*skip_space(text + 1) || !strchr("]}", *skip_space(text + 1))) {
            buffer_add_char(out, *text);
            depth += *text == '{' || *text == '[';
            if ((*text == '}' || *text == ']') && depth-- <= 1)
                return text + 1;
        }
        text += length;
    }
    return text;
}

static json_t *parse_value(struct input *input, const char **text, size_t line)
{
    struct buffer strict = {0};
    *text = mend_value(&strict, *text);
    json_error_t fault;
    json_t *value = json_reader_load(buffer_text(&strict), strict.length, 0, &fault);
    if (!value) {
        bool cut = json_error_code(&fault) == json_error_premature_end_of_input ||
                   (!**text && (size_t)fault.position >= strict.length);
        input_set_error(input, line + (fault.line > 1 ? (size_t)fault.line - 1 : 0), "%s (%s)",
                        cut ? "the JSON ends too early; the file may have been cut short"
                            : "this is not valid JSON",
                        text_repaired(&input->arena, fault.text, strlen(fault.text)));
    }
    buffer_release(&strict);
    return value;
}

json_t *loose_json_line(struct input *input, const char *text, size_t line)
{
    return parse_value(input, &text, line);
}

json_t *loose_json_require(struct input *input)
{
    size_t line = 1;
    const char *text = input->json ? NULL : find_value(input->text, &line, MAX_LINES_BEFORE_JSON);
    if (text)
        input->json = parse_value(input, &text, line);
    else if (!input->json)
        input_set_error(input, 0, "it holds no JSON object");
    return input->json;
}

int loose_json_each(struct input *input, int (*read)(struct input *input, json_t *value))
{
    size_t line = 1;
    const char *text = find_value(input->text, &line, MAX_LINES_BEFORE_JSON);
    if (!text)
        return input_fail(input, 0, "it holds no JSON object");
    for (; text; text = find_value(text, &line, SIZE_MAX)) {
        const char *start = text;
        json_t *value = parse_value(input, &text, line);
        int status = value ? read(input, value) : -1;
        json_decref(value);
        if (status < 0)
            return -1;
        for (; start < text; start++)
            line += *start == '\n';
    }
    return 0;
}

static void add_as_text(struct buffer *out, const json_t *value)
{
    char *dumped =
        json_is_string(value)
            ? NULL
            : json_dumps(value, JSON_COMPACT | JSON_SORT_KEYS | JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
    buffer_add(out, dumped ? dumped : json_is_string(value) ? json_string_value(value) : "");
    free(dumped);
}

void loose_json_field(struct run *run, struct fields *fields, const char *name, const json_t *value)
{
    struct buffer text = {0};
    if (!*name)
        return;
    if (json_is_number(value))
        fields_set_number(fields, &run->arena, name, number_from_json(value));
    else if (json_is_boolean(value))
        fields_set_boolean(fields, &run->arena, name, json_is_true(value));
    else if (json_is_string(value) || json_object_size(value) > 0)
        add_as_text(&text, value);
    for (size_t i = 0; i < json_array_size(value); i++) {
        buffer_add(&text, i > 0 ? " " : "");
        add_as_text(&text, json_array_get(value, i));
    }
    if (text.length > 0)
        fields_set_guessed(fields, &run->arena, name, buffer_text(&text));
    buffer_release(&text);
}

void loose_json_digest(struct digest *digest, const json_t *value)
{
    char *text = json_dumps(value, JSON_COMPACT | JSON_SORT_KEYS | JSON_ENCODE_ANY | JSON_REAL_PRECISION(17));
    digest_add(digest, text ? text : "");
    free(text);
}
