/* Points in time, as microseconds since 1970 in UTC. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define MICROSECONDS_PER_SECOND INT64_C(1000000)
enum { TIMESTAMP_TEXT_BYTES = 40 };

enum timestamp_form {
    TIMESTAMP_INVALID,
    TIMESTAMP_DATE,     /* 2026-03-31, taken as its first moment in UTC */
    TIMESTAMP_ZONELESS, /* 2026-03-31T10:18:38, taken as UTC */
    TIMESTAMP_ZONED,    /* ends in Z or an offset */
};

/* Reads ISO 8601, with T or a space before the time, and optional seconds and fraction. */
enum timestamp_form timestamp_parse(const char *text, int64_t *time_us);
/* 2026-03-31T10:18:38Z, with a fraction only if there is one. Returns `text`. */
char *timestamp_format(int64_t time_us, char text[TIMESTAMP_TEXT_BYTES]);
/* Within the years 1 to 9999, which is what the text form can hold. */
bool timestamp_in_range(int64_t time_us);
int64_t timestamp_now_us(void);
/* For measuring intervals; unrelated to the calendar. */
int64_t timestamp_monotonic_us(void);
