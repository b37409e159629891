#include "client/output/figures.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "common/run/run_json.h"
#include "common/util/text.h"

/* Longer integers are left ungrouped: nobody reads them aloud, but people do search for them. */
enum { MAX_GROUPED_DIGITS = 15 };

static const char *group_digits(struct page *page, const char *text)
{
    char grouped[2 * NUMBER_TEXT_BYTES];
    size_t length = 0;
    if (*text == '-')
        grouped[length++] = *text++;
    size_t digits = strspn(text, "0123456789");
    for (size_t i = 0; i < digits; i++) {
        if (i > 0 && (digits - i) % 3 == 0 && digits <= MAX_GROUPED_DIGITS)
            grouped[length++] = ',';
        grouped[length++] = text[i];
    }
    return page_format(page, "%.*s%s", (int)length, grouped, text + digits);
}

static int decimals_for(double magnitude, bool has_unit)
{
    if (magnitude >= 1e7)
        return 0;
    if (magnitude >= 1000)
        return 1;
    if (magnitude >= 1)
        return has_unit && magnitude < 10 ? 3 : 2;
    return (has_unit ? 3 : 2) - (int)floor(log10(magnitude));
}

static const char *spell_real(struct page *page, double value, bool has_unit)
{
    char text[NUMBER_TEXT_BYTES];
    double magnitude = fabs(value);
    if (magnitude == 0)
        return "0";
    if (magnitude >= 1e15 || magnitude < 1e-4)
        return page_format(page, "%.3e", value);
    int decimals = decimals_for(magnitude, has_unit);
    /* A tool that wrote 0.02 did not measure 0.02000. */
    while (decimals > 2 && fabs(remainder(magnitude * pow(10, decimals - 1), 1)) < 1e-9)
        decimals--;
    snprintf(text, sizeof text, "%.*f", decimals, value);
    return group_digits(page, text);
}

const char *figure_number(struct page *page, struct number number, bool has_unit)
{
    if (!number_present(number))
        return NULL;
    if (number.kind == NUMBER_REAL)
        return spell_real(page, number.real, has_unit);
    char text[NUMBER_TEXT_BYTES];
    snprintf(text, sizeof text, "%" PRId64, number.integer);
    return group_digits(page, text);
}

const char *figure_plain(struct page *page, const json_t *value)
{
    return figure_number(page, number_from_json(value), false);
}

struct scale figure_scale(const char *unit, double magnitude)
{
    magnitude = fabs(magnitude);
    if (!text_equal(unit, "s") || !(magnitude > 1e-12 && magnitude < 0.1))
        return (struct scale){unit, 1};
    return magnitude >= 1e-3   ? (struct scale){"ms", 1e3}
           : magnitude >= 1e-6 ? (struct scale){"us", 1e6}
                               : (struct scale){"ns", 1e9};
}

struct scale figure_compact_scale(const char *unit, double magnitude)
{
    static const char *const sizes[] = {"KiB", "MiB", "GiB", "TiB"};
    struct scale scale = figure_scale(unit, magnitude);
    for (size_t i = 0; text_equal(unit, "B") && i < COUNT_OF(sizes); i++) {
        if (fabs(magnitude) * scale.factor >= 1024)
            scale = (struct scale){sizes[i], scale.factor / 1024};
    }
    return scale;
}

const char *figure_scaled(struct page *page, const json_t *value, struct scale scale)
{
    if (scale.factor == 1 || !json_is_number(value))
        return figure_number(page, number_from_json(value), scale.unit != NULL);
    return spell_real(page, json_number_value(value) * scale.factor, true);
}

const char *figure_quantity(struct page *page, const json_t *value, const char *unit)
{
    struct scale scale = figure_compact_scale(unit, json_number_value(value));
    const char *text = figure_scaled(page, value, scale);
    return text && scale.unit ? page_format(page, "%s %s", text, scale.unit) : text;
}

const char *figure_range(struct page *page, const json_t *pair, struct scale scale)
{
    const char *low = figure_scaled(page, json_array_get(pair, 0), scale);
    const char *high = figure_scaled(page, json_array_get(pair, 1), scale);
    return low && high ? page_format(page, "%s to %s", low, high) : NULL;
}

const char *figure_percent(struct page *page, const json_t *fraction)
{
    if (!json_is_number(fraction))
        return NULL;
    double percent = 100 * json_number_value(fraction);
    if (percent != 0 && fabs(percent) < 0.05)
        return percent > 0 ? "<0.1%" : "0.0%";
    return page_format(page, "%.1f%%", percent);
}

static const char *spell_change(struct page *page, double ratio, bool as_factor)
{
    if (as_factor)
        return page_format(page, "%sx", spell_real(page, ratio, false));
    double percent = 100 * (ratio - 1);
    return fabs(percent) < 0.05 ? "0.0%" : page_format(page, "%+.1f%%", percent);
}

static bool is_far_from_one(double ratio)
{
    return ratio >= 2 || ratio <= 0.5;
}

const char *figure_change(struct page *page, const json_t *ratio)
{
    double value = json_number_value(ratio);
    return json_is_number(ratio) ? spell_change(page, value, is_far_from_one(value)) : NULL;
}

const char *figure_change_range(struct page *page, const json_t *pair)
{
    if (!json_is_number(json_array_get(pair, 0)) || !json_is_number(json_array_get(pair, 1)))
        return NULL;
    double low = json_number_value(json_array_get(pair, 0));
    double high = json_number_value(json_array_get(pair, 1));
    bool as_factor = is_far_from_one(low) || is_far_from_one(high);
    return page_format(page, "%s to %s", spell_change(page, low, as_factor),
                       spell_change(page, high, as_factor));
}

const char *figure_time(struct page *page, const char *iso_time)
{
    if (!iso_time || strlen(iso_time) < strlen("2026-03-31T10:18"))
        return iso_time;
    return page_format(page, "%.10s %.5s", iso_time, iso_time + strlen("2026-03-31T"));
}

const char *figure_field(struct page *page, const json_t *value)
{
    char text[NUMBER_TEXT_BYTES];
    if (json_is_boolean(value))
        return json_is_true(value) ? "true" : "false";
    if (!json_is_number(value))
        return json_string_value(value);
    number_format(number_from_json(value), text);
    return page_format(page, "%s", text);
}

static const char *keep_text(struct page *page, struct buffer *buffer)
{
    const char *text = arena_text(&page->arena, buffer->data);
    buffer_release(buffer);
    return text;
}

const char *figure_fields(struct page *page, json_t *object)
{
    struct buffer out = {0};
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach(object, name, value)
    {
        const char *text = figure_field(page, value);
        const char *quote = text && strchr(text, ' ') ? "\"" : "";
        if (text)
            buffer_printf(&out, "%s%s=%s%s%s", out.length ? " " : "", name, quote, text, quote);
    }
    return keep_text(page, &out);
}

const char *figure_joined(struct page *page, const json_t *array, const char *separator)
{
    struct buffer out = {0};
    for (size_t i = 0; i < json_array_size(array); i++) {
        const char *text = figure_field(page, json_array_get(array, i));
        buffer_printf(&out, "%s%s", i ? separator : "", text ? text : "-");
    }
    return keep_text(page, &out);
}

const char *figure_sparkline(struct page *page, const json_t *values, size_t width)
{
    static const char *const blocks[] = {"\u2581", "\u2582", "\u2583", "\u2584",
                                         "\u2585", "\u2586", "\u2587", "\u2588"};
    size_t count = json_array_size(values);
    if (!page->unicode || count < 2)
        return NULL;
    const size_t highest = COUNT_OF(blocks) - 1;
    width = count < width ? count : width;
    double *means = arena_alloc(&page->arena, width, sizeof *means);
    double low = INFINITY;
    double high = -INFINITY;
    for (size_t slot = 0; slot < width; slot++) {
        double sum = 0;
        double present = 0;
        for (size_t i = slot * count / width; i < (slot + 1) * count / width; i++) {
            sum += json_number_value(json_array_get(values, i));
            present += json_is_number(json_array_get(values, i));
        }
        means[slot] = present > 0 ? sum / present : NAN;
        low = fmin(low, means[slot]);
        high = fmax(high, means[slot]);
    }
    struct buffer out = {0};
    for (size_t slot = 0; slot < width; slot++) {
        double height = high > low ? (means[slot] - low) / (high - low) : 0 * means[slot];
        buffer_add(&out, isfinite(height) ? blocks[lround(height * (double)highest)] : " ");
    }
    return keep_text(page, &out);
}

const char *member_text(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

const char *member_word(const json_t *object, const char *key)
{
    const char *text = member_text(object, key);
    return text ? text : "?";
}

double member_number(const json_t *object, const char *key)
{
    return number_value(number_from_json(json_object_get(object, key)));
}

bool member_true(const json_t *object, const char *key)
{
    return json_is_true(json_object_get(object, key));
}
