/* A date is read as a bag of parts in any order: numbers, a clock, a month's name, a zone. */
#include "client/import/readers/dates.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <time.h>
#include <unistd.h>

#include "client/import/readers/numerals.h"
#include "client/import/readers/words.h"
#include "common/util/path.h"
#include "common/util/timestamp.h"

enum {
    MAX_DATE_BYTES = 80,
    MAX_WORD_BYTES = 16,
    MINUTE_S = 60,
    HOUR_S = 3600,
    DAY_S = 86400,
    ZONE_STEP_S = 900,            /* clocks change on a quarter of an hour */
    SPREADSHEET_DAY_1970 = 25569, /* spreadsheets count days from the end of 1899 */
    SPREADSHEET_DAY_2100 = 73051,
};

struct parts {
    int numbers[3];
    size_t digits[3];
    size_t count;
    int month; /* from its name; else 0 */
    bool dotted;
    bool has_clock;
    int hour, minute, second, microsecond;
    bool has_zone;
    int offset_s;
};

static int take_number(const char **text, size_t digits)
{
    int value = 0;
    for (; digits > 0 && isdigit((unsigned char)**text); digits--)
        value = value * 10 + (*(*text)++ - '0');
    return value;
}

static size_t count_digits(const char *text)
{
    return strspn(text, "0123456789");
}

/* +02, +0200 or +02:00. */
static bool take_offset(const char **text, int *offset_s)
{
    int sign = **text == '-' ? -1 : 1;
    size_t digits = count_digits(++*text);
    if (digits != 1 && digits != 2 && digits != 4)
        return false;
    int hours = take_number(text, 2);
    *text += **text == ':';
    int minutes = take_number(text, 2);
    *offset_s = sign * (hours * HOUR_S + minutes * MINUTE_S);
    return hours <= 14 && minutes < 60;
}

/* 10:18, 10:18:38.5, or 101838. */
static bool take_clock(const char **text, struct parts *parts)
{
    parts->has_clock = true;
    parts->hour = take_number(text, 2);
    *text += **text == ':';
    if (count_digits(*text) < 2)
        return false;
    parts->minute = take_number(text, 2);
    if (**text == ':' && count_digits(++*text) != 2)
        return false;
    parts->second = take_number(text, 2);
    if ((**text == '.' || **text == ',') && count_digits(*text + 1) > 0) {
        size_t digits = count_digits(++*text);
        const char *end = *text + digits;
        parts->microsecond = take_number(text, 6);
        for (; digits < 6; digits++)
            parts->microsecond *= 10;
        *text = end;
    }
    return parts->hour <= 24 && parts->minute < 60 && parts->second <= 60;
}

static bool take_digits(const char **text, struct parts *parts)
{
    size_t digits = count_digits(*text);
    if (!parts->has_clock && ((digits <= 2 && (*text)[digits] == ':') || (parts->count == 3 && digits == 6)))
        return take_clock(text, parts);
    if (digits == 8 && parts->count == 0) {
        parts->numbers[0] = take_number(text, 4);
        parts->numbers[1] = take_number(text, 2);
        parts->numbers[2] = take_number(text, 2);
        parts->digits[0] = 4;
        parts->count = 3;
        return true;
    }
    if (parts->count == 3 || digits == 3 || digits > 4)
        return false;
    parts->digits[parts->count] = digits;
    parts->numbers[parts->count++] = take_number(text, digits);
    parts->dotted = parts->dotted || (parts->count == 1 && **text == '.');
    return true;
}

static bool take_word(const char **text, struct parts *parts)
{
    static const char *const MONTHS[] = {
        "jan|january", "feb|february", "mar|march",          "apr|april",   "may",          "jun|june",
        "jul|july",    "aug|august",   "sep|sept|september", "oct|october", "nov|november", "dec|december"};
    /* Abbreviations that name one zone only; CST and IST, for instance, name several. */
    static const struct {
        const char *names;
        int hours;
    } ZONES[] = {{"z|utc|gmt|wet", 0}, {"cet|west", 1}, {"cest|eet", 2}, {"eest", 3},     {"jst|kst", 9},
                 {"edt", -4},          {"est", -5},     {"mdt", -6},     {"mst|pdt", -7}, {"pst", -8}};
    char word[MAX_WORD_BYTES] = "";
    for (size_t length = 0; isalpha((unsigned char)**text) && length + 1 < sizeof word;)
        word[length++] = *(*text)++;
    for (size_t i = 0; i < COUNT_OF(MONTHS); i++) {
        if (parts->month == 0 && word_is_one_of(word, MONTHS[i])) {
            parts->month = (int)i + 1;
            return true;
        }
    }
    for (size_t i = 0; i < COUNT_OF(ZONES); i++) {
        if (word_is_one_of(word, ZONES[i].names)) {
            parts->offset_s = parts->has_zone ? parts->offset_s : ZONES[i].hours * HOUR_S;
            parts->has_zone = true;
            return true;
        }
    }
    if (word_is_one_of(word, "am|pm")) {
        bool valid = parts->has_clock && parts->hour >= 1 && parts->hour <= 12;
        parts->hour = parts->hour % 12 + (word_is(word, "pm") ? 12 : 0);
        return valid;
    }
    return word_is_one_of(word,
                          "t|at|st|nd|rd|th|mon|tue|wed|thu|fri|sat|sun|monday|tuesday|wednesday|thursday|"
                          "friday|saturday|sunday|cst|cdt|ist|bst");
}

static bool split_parts(const char *text, struct parts *parts)
{
    *parts = (struct parts){0};
    if (strnlen(text, MAX_DATE_BYTES) == MAX_DATE_BYTES)
        return false;
    while (*(text = word_skip_blanks(text))) {
        bool valid = true;
        if (isdigit((unsigned char)*text))
            valid = take_digits(&text, parts);
        else if (isalpha((unsigned char)*text))
            valid = take_word(&text, parts);
        else if (parts->has_clock && (*text == '+' || *text == '-'))
            valid = parts->has_zone = take_offset(&text, &parts->offset_s);
        else
            valid = strchr("-/.,_", *text++) != NULL;
        if (!valid)
            return false;
    }
    return parts->count == (parts->month ? 2U : 3U);
}

/* Seconds since 1970 on the date's own clock; false if there is no such day. */
static bool clock_time(const struct parts *parts, enum date_order order, int64_t *seconds)
{
    const int *n = parts->numbers;
    bool year_first = parts->digits[0] == 4 || order == DATE_ORDER_YMD;
    size_t last = parts->count - 1;
    int year = n[year_first ? 0 : last];
    int month = parts->month ? parts->month : !year_first && order == DATE_ORDER_MDY ? n[0] : n[1];
    int day = year_first ? n[last] : !parts->month && order == DATE_ORDER_MDY ? n[1] : n[0];
    size_t year_digits = parts->digits[year_first ? 0 : last];
    if (year_digits == 2)
        year += year < 69 ? 2000 : 1900;
    struct tm time = {.tm_year = year - 1900, .tm_mon = month - 1, .tm_mday = day};
    *seconds = (int64_t)timegm(&time) + parts->hour * HOUR_S + parts->minute * MINUTE_S + parts->second;
    return year_digits > 1 && year >= 1900 && time.tm_mon == month - 1 && time.tm_mday == day;
}

static bool order_matters(const struct parts *parts)
{
    return parts->month == 0 && parts->digits[0] != 4;
}

bool date_is_spelled(const char *text)
{
    struct parts parts;
    int64_t unused;
    if (!strpbrk(text, "0123456789") || word_is_digits(text) || !split_parts(text, &parts))
        return false;
    /* 1.10.12 is more likely a version. */
    if (parts.dotted && order_matters(&parts) && parts.digits[2] != 4 && !parts.has_clock)
        return false;
    return clock_time(&parts, DATE_ORDER_DMY, &unused) || clock_time(&parts, DATE_ORDER_MDY, &unused);
}

void date_vote(struct order_votes *votes, const char *text)
{
    struct parts parts;
    int64_t unused;
    if (!split_parts(text, &parts) || !order_matters(&parts))
        return;
    bool day_first = clock_time(&parts, DATE_ORDER_DMY, &unused);
    bool month_first = !parts.dotted && clock_time(&parts, DATE_ORDER_MDY, &unused);
    votes->day_first = votes->day_first || (day_first && !month_first);
    votes->month_first = votes->month_first || (month_first && !day_first);
}

enum date_order date_decide(const struct input *input, const struct order_votes *votes)
{
    if (input->options->date_order != DATE_ORDER_UNKNOWN || votes->day_first == votes->month_first)
        return input->options->date_order;
    return votes->day_first ? DATE_ORDER_DMY : DATE_ORDER_MDY;
}

static bool fixed_offset(const char *zone, int *offset_s)
{
    *offset_s = 0;
    if (strncasecmp(zone, "UTC", 3) == 0 || strncasecmp(zone, "GMT", 3) == 0)
        zone += 3;
    else if (word_is(zone, "Z"))
        return true;
    else if (!*zone)
        return false;
    return !*zone || ((*zone == '+' || *zone == '-') && take_offset(&zone, offset_s) && !*zone);
}

bool date_zone_is_known(const char *zone)
{
    int unused;
    if (fixed_offset(zone, &unused))
        return true;
    const char *database = getenv("TZDIR");
    struct buffer rules = {0};
    struct error ignored;
    char *path = memory_format("%s/%s", database ? database : "/usr/share/zoneinfo", zone);
    bool known = !strstr(zone, "..") && path_read(&rules, path, &ignored) == 0 &&
                 text_starts_with(buffer_text(&rules), "TZif");
    buffer_release(&rules);
    free(path);
    return known;
}

/* The C library knows zones only through TZ, which is put back afterwards. */
static int look_up_offset(const char *zone, int64_t clock_s)
{
    const char *own = getenv("TZ");
    char *saved = zone && own ? memory_text(own) : NULL;
    if (zone)
        setenv("TZ", zone, 1);
    time_t moment = (time_t)clock_s;
    struct tm time;
    gmtime_r(&moment, &time);
    time.tm_isdst = -1;
    int offset_s = (int)(clock_s - (int64_t)mktime(&time));
    if (saved)
        setenv("TZ", saved, 1);
    else if (zone)
        unsetenv("TZ");
    tzset();
    free(saved);
    return offset_s;
}

static int zone_offset(struct input *input, int64_t clock_s)
{
    const char *zone = input->options->timezone;
    int offset_s;
    if (zone && fixed_offset(zone, &offset_s))
        return offset_s;
    struct zone_cache *cache = &input->zone_cache;
    if (!cache->filled || cache->step != clock_s / ZONE_STEP_S)
        *cache = (struct zone_cache){true, clock_s / ZONE_STEP_S, look_up_offset(zone, clock_s)};
    return cache->offset_s;
}

static int64_t from_local(struct input *input, struct run *run, int64_t clock_s)
{
    if (!input->options->timezone)
        run_warn(run, "a time without a zone was read in this machine's zone; --timezone names another");
    return clock_s - zone_offset(input, clock_s);
}

static bool from_unix_time(struct number number, int64_t *time_us)
{
    /* From 1973 to 2100, so that the units do not overlap. */
    static const double FIRST_S = 1e8;
    static const double LAST_S = 4.1e9;
    for (int exponent = 0; exponent <= 9; exponent += 3) {
        double seconds = number_value(number) / pow(10, exponent);
        if (seconds >= FIRST_S && seconds <= LAST_S) {
            *time_us = llround(number_value(number_shift(number, 6 - exponent)));
            return true;
        }
    }
    return false;
}

bool date_is_unix_time(struct number number)
{
    int64_t unused;
    return from_unix_time(number, &unused);
}

static bool from_number(struct input *input, struct run *run, struct number number, int64_t *time_us)
{
    double days = number_value(number);
    if (!(days >= SPREADSHEET_DAY_1970 && days < SPREADSHEET_DAY_2100))
        return from_unix_time(number, time_us);
    run_warn(run, "a date was given as a number, which was read as a spreadsheet's count of days");
    *time_us =
        from_local(input, run, llround((days - SPREADSHEET_DAY_1970) * DAY_S)) * MICROSECONDS_PER_SECOND;
    return true;
}

int date_check_order(struct input *input, size_t line, const char *text, enum date_order order)
{
    struct parts parts;
    int64_t day_first;
    int64_t month_first;
    if (order != DATE_ORDER_UNKNOWN || !split_parts(text, &parts) || !order_matters(&parts) || parts.dotted ||
        !clock_time(&parts, DATE_ORDER_DMY, &day_first) ||
        !clock_time(&parts, DATE_ORDER_MDY, &month_first) || day_first == month_first)
        return 0;
    return input_fail(
        input, line,
        "in \"%s\" either the day or the month may come first; add --date-order dmy or --date-order mdy",
        text);
}

int date_read(struct input *input, size_t line, const char *text, enum date_order order, struct run *run,
              int64_t *time_us)
{
    struct parts parts;
    if (!split_parts(text, &parts)) {
        if (from_number(input, run, numeral_or_absent(text), time_us))
            return 0;
        return input_fail(input, line, "\"%.100s\" is not a date; write it as 2026-03-31 12:18:38", text);
    }
    if (date_check_order(input, line, text, order) < 0)
        return -1;
    struct order_votes votes = {0};
    date_vote(&votes, text);
    if (order == DATE_ORDER_UNKNOWN)
        order = votes.month_first ? DATE_ORDER_MDY : DATE_ORDER_DMY;
    int64_t clock_s = 0;
    if (!clock_time(&parts, parts.month ? DATE_ORDER_DMY : order, &clock_s))
        return input_fail(input, line, "there is no such day as \"%s\"; correct it, or check --date-order",
                          text);
    int64_t utc_s = parts.has_zone ? clock_s - parts.offset_s : from_local(input, run, clock_s);
    *time_us = utc_s * MICROSECONDS_PER_SECOND + parts.microsecond;
    return 0;
}

void date_set_started(struct input *input, struct run *run, const char *text)
{
    if (!text || numeral_is_missing(text))
        return;
    if (date_read(input, 0, text, input->options->date_order, run, &run->started_us) == 0)
        run->has_started = true;
    else
        run_warn(run, "the run has no start time, since %s",
                 input->error.message + strnlen(input->error.message, strlen(input->path) + 2));
}

void date_set_started_unix(struct run *run, struct number time)
{
    if (from_unix_time(time, &run->started_us))
        run->has_started = true;
}
