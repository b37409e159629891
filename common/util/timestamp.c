#include "common/util/timestamp.h"

#include <stdio.h>
#include <time.h>

#define FIRST_SECOND INT64_C(-62135596800) /* 0001-01-01T00:00:00Z */
#define LAST_SECOND INT64_C(253402300799)  /* 9999-12-31T23:59:59Z */

static bool take_digits(const char **at, int count, int largest, int *value)
{
    *value = 0;
    for (int i = 0; i < count; i++, ++*at) {
        if (**at < '0' || **at > '9')
            return false;
        *value = *value * 10 + (**at - '0');
    }
    return *value <= largest;
}

static bool take(const char **at, char character)
{
    if (**at != character)
        return false;
    ++*at;
    return true;
}

static bool take_date(const char **at, int64_t *seconds)
{
    int year, month, day;
    if (!take_digits(at, 4, 9999, &year) || !take(at, '-') || !take_digits(at, 2, 12, &month) ||
        !take(at, '-') || !take_digits(at, 2, 31, &day))
        return false;
    struct tm date = {.tm_year = year - 1900, .tm_mon = month - 1, .tm_mday = day};
    *seconds = timegm(&date);
    /* timegm moves 30 February into March. */
    return date.tm_mon == month - 1 && date.tm_mday == day;
}

static bool take_time(const char **at, int64_t *time_us)
{
    int hour, minute, second = 0;
    if (!take_digits(at, 2, 23, &hour) || !take(at, ':') || !take_digits(at, 2, 59, &minute))
        return false;
    if (take(at, ':')) {
        if (!take_digits(at, 2, 60, &second))
            return false;
        if (take(at, '.') || take(at, ','))
            for (int64_t place = MICROSECONDS_PER_SECOND / 10; **at >= '0' && **at <= '9'; ++*at, place /= 10)
                *time_us += (**at - '0') * place;
    }
    *time_us += (hour * 3600 + minute * 60 + second) * MICROSECONDS_PER_SECOND;
    return true;
}

static bool take_zone(const char **at, int64_t *time_us)
{
    if (take(at, 'Z') || take(at, 'z'))
        return true;
    int sign = take(at, '+') ? 1 : take(at, '-') ? -1 : 0, hours, minutes = 0;
    if (!sign || !take_digits(at, 2, 23, &hours))
        return false;
    if ((take(at, ':') || **at) && !take_digits(at, 2, 59, &minutes))
        return false;
    *time_us -= sign * (hours * 3600 + minutes * 60) * MICROSECONDS_PER_SECOND;
    return true;
}

enum timestamp_form timestamp_parse(const char *text, int64_t *time_us)
{
    int64_t seconds;
    if (!take_date(&text, &seconds))
        return TIMESTAMP_INVALID;
    int64_t parsed = seconds * MICROSECONDS_PER_SECOND;
    enum timestamp_form form = TIMESTAMP_DATE;
    if (take(&text, 'T') || take(&text, 't') || take(&text, ' ')) {
        if (!take_time(&text, &parsed))
            return TIMESTAMP_INVALID;
        form = *text ? TIMESTAMP_ZONED : TIMESTAMP_ZONELESS;
        if (form == TIMESTAMP_ZONED && !take_zone(&text, &parsed))
            return TIMESTAMP_INVALID;
    }
    if (*text || !timestamp_in_range(parsed))
        return TIMESTAMP_INVALID;
    *time_us = parsed;
    return form;
}

char *timestamp_format(int64_t time_us, char text[TIMESTAMP_TEXT_BYTES])
{
    int64_t fraction =
        (time_us % MICROSECONDS_PER_SECOND + MICROSECONDS_PER_SECOND) % MICROSECONDS_PER_SECOND;
    time_t seconds = time_us / MICROSECONDS_PER_SECOND - (time_us < 0 && fraction);
    struct tm parts = {0};
    gmtime_r(&seconds, &parts);
    size_t length = strftime(text, TIMESTAMP_TEXT_BYTES, "%04Y-%m-%dT%H:%M:%S", &parts);
    if (fraction) {
        length += (size_t)snprintf(text + length, TIMESTAMP_TEXT_BYTES - length, ".%06d", (int)fraction);
        while (text[length - 1] == '0')
            length--;
    }
    text[length] = 'Z';
    text[length + 1] = '\0';
    return text;
}

bool timestamp_in_range(int64_t time_us)
{
    return time_us >= FIRST_SECOND * MICROSECONDS_PER_SECOND &&
           time_us / MICROSECONDS_PER_SECOND <= LAST_SECOND;
}

static int64_t read_clock_us(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * MICROSECONDS_PER_SECOND + now.tv_nsec / 1000;
}

int64_t timestamp_now_us(void)
{
    return read_clock_us(CLOCK_REALTIME);
}

int64_t timestamp_monotonic_us(void)
{
    return read_clock_us(CLOCK_MONOTONIC);
}
