#include "server/analysis/words.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "common/run/run_json.h"
#include "common/util/text.h"
#include "server/analysis/answer.h"

enum { NAME_END_BYTES = 40, PARAMS_NAMED = 6 };

static struct phrase phrase_of(const char *format, ...) PRINTF_LIKE(1, 2);

static struct phrase phrase_of(const char *format, ...)
{
    struct phrase phrase;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(phrase.text, sizeof phrase.text, format, arguments);
    va_end(arguments);
    return phrase;
}

static struct phrase digits_of(double value)
{
    double size = fabs(value);
    if (size < 999.5 || size >= 999999999.5)
        return phrase_of("%.3g", value);
    long whole = lround(size);
    const char *sign = value < 0 ? "-" : "";
    if (whole < 1000000)
        return phrase_of("%s%ld,%03ld", sign, whole / 1000, whole % 1000);
    return phrase_of("%s%ld,%03ld,%03ld", sign, whole / 1000000, whole / 1000 % 1000, whole % 1000);
}

struct phrase words_value(double value, const char *unit)
{
    static const char *const seconds[] = {"s", "ms", "\u00b5s", "ns"}, *const bytes[] = {"B", "KiB", "MiB",
                                                                                         "GiB", "TiB"};
    size_t step = 0;
    if (text_equal(unit, "s")) {
        for (; value != 0 && fabs(value) < (step ? 1 : 0.1) && step + 1 < COUNT_OF(seconds); step++)
            value *= 1000;
        unit = seconds[step];
    } else if (text_equal(unit, "B")) {
        for (; fabs(value) >= 1024 && step + 1 < COUNT_OF(bytes); step++)
            value /= 1024;
        unit = bytes[step];
    }
    return phrase_of("%s%s%s", digits_of(value).text, unit ? " " : "", unit ? words_name(unit).text : "");
}

struct phrase words_percent(double fraction)
{
    double percent = fabs(100 * fraction);
    if (percent >= 999.5)
        return phrase_of("%s%%", digits_of(percent).text);
    return phrase_of("%.*f%%", percent < 9.95 && fabs(percent - round(percent)) > 1e-9 ? 1 : 0, percent);
}

struct phrase words_times(double ratio)
{
    return phrase_of("%sx", digits_of(ratio).text);
}

struct phrase words_change(double ratio)
{
    if (ratio >= 2 || ratio <= 0.5)
        return words_times(ratio);
    double percent = round(1000 * (ratio - 1)) / 10;
    return percent == 0 ? phrase_of("0%%") : phrase_of("%+g%%", percent);
}

static bool continues_character(char byte)
{
    return (byte & 0xC0) == 0x80;
}

struct phrase words_name(const char *name)
{
    size_t length = strlen(name);
    if (length <= 2 * NAME_END_BYTES + 3)
        return phrase_of("%s", name);
    size_t head = NAME_END_BYTES, tail = length - NAME_END_BYTES;
    while (head && continues_character(name[head]))
        head--;
    while (continues_character(name[tail]))
        tail++;
    return phrase_of("%.*s...%s", (int)head, name, name + tail);
}

struct phrase words_region(const struct region *region)
{
    struct phrase last = words_name(region->path[region->depth - 1]);
    if (region->depth == 1)
        return last;
    return phrase_of("%s > %s", words_name(region->path[region->depth - 2]).text, last.text);
}

const char *words_plural(size_t count)
{
    return count == 1 ? "" : "s";
}

void words_add_separator(struct buffer *out, size_t position, size_t count)
{
    if (position)
        buffer_add(out, position + 1 == count ? " and " : ", ");
}

void words_add_scalar(struct buffer *out, const json_t *value)
{
    char digits[NUMBER_TEXT_BYTES];
    if (json_is_string(value)) {
        buffer_add(out, words_name(json_string_value(value)).text);
    } else if (json_is_boolean(value)) {
        buffer_add(out, json_is_true(value) ? "true" : "false");
    } else if (json_is_number(value)) {
        number_format(number_from_json(value), digits);
        buffer_add(out, digits);
    } else {
        buffer_add(out, "none");
    }
}

void words_add_configuration(struct buffer *out, const json_t *configuration)
{
    words_add_scalar(out, json_object_get(configuration, "app"));
    buffer_add(out, " on ");
    words_add_scalar(out, json_object_get(configuration, "machine"));
    json_t *params = json_object_get(configuration, "params");
    size_t named = 0;
    for (void *at = json_object_iter(params); at; at = json_object_iter_next(params, at)) {
        if (named++ == PARAMS_NAMED) {
            buffer_add(out, ", ...");
            break;
        }
        buffer_printf(out, ", %s=", words_name(json_object_iter_key(at)).text);
        words_add_scalar(out, json_object_iter_value(at));
    }
}
