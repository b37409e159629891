#include "common/util/timestamp.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#define FIRST_SECOND INT64_C(-62135596800) /* 0001-01-01T00:00:00Z */
#define LAST_SECOND INT64_C(253402300799)  /* 9999-12-31T23:59:59Z */

/* strptime allows fewer digits than ISO 8601, so the text must first have `shape`, where 0 is a digit. */
static bool take(const char **at, const char *shape, const char *format, struct tm *parts)
{
    for (size_t i = 0; shape[i]; i++)
        if (shape[i] == '0' ? !isdigit((unsigned char)(*at)[i]) : (*at)[i] != shape[i])
            return false;
    bool whole = strptime(*at, format, parts) == *at + strlen(shape);
    *at += whole ? strlen(shape) : 0;
    return whole;
}

static int64_t clock_us(const struct tm *clock)
{
    return (clock->tm_hour * 3600 + clock->tm_min * 60 + clock->tm_sec) * MICROSECONDS_PER_SECOND;
}

static enum timestamp_form add_clock(const char *text, int64_t *time_us)
{
    struct tm clock = {0}, zone = {0};
    bool has_seconds = take(&text, "00:00:00", "%T", &clock);
    if (has_seconds ? clock.tm_sec > 60 : !take(&text, "00:00", "%R", &clock))
        return TIMESTAMP_INVALID;
    *time_us += clock_us(&clock);
    if (has_seconds && (*text == '.' || *text == ','))
        for (int64_t place = MICROSECONDS_PER_SECOND / 10; isdigit((unsigned char)*++text); place /= 10)
            *time_us += (*text - '0') * place;
    if (!*text || strcasecmp(text, "Z") == 0)
        return *text ? TIMESTAMP_ZONED : TIMESTAMP_ZONELESS;
    char sign = *text++;
    bool has_offset = take(&text, "00:00", "%R", &zone) || take(&text, "0000", "%H%M", &zone) ||
                      take(&text, "00", "%H", &zone);
    *time_us += sign == '-' ? clock_us(&zone) : -clock_us(&zone);
    return strchr("+-", sign) && has_offset && !*text ? TIMESTAMP_ZONED : TIMESTAMP_INVALID;
}

enum timestamp_form timestamp_parse(const char *text, int64_t *time_us)
{
    struct tm date = {0};
    if (!take(&text, "0000-00-00", "%F", &date))
        return TIMESTAMP_INVALID;
    int day = date.tm_mday; /* timegm moves 30 February into March */
    int64_t parsed = timegm(&date) * MICROSECONDS_PER_SECOND;
    enum timestamp_form form = !*text                 ? TIMESTAMP_DATE
                               : strchr("Tt ", *text) ? add_clock(text + 1, &parsed)
                                                      : TIMESTAMP_INVALID;
    if (form == TIMESTAMP_INVALID || date.tm_mday != day || !timestamp_in_range(parsed))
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
