/* perf stat's output: its lines, in any of their forms, and the blocks that they make up. */
#pragma once

#include "client/import/input/numerals.h"

/* Numbers stay text until the whole block has shown its decimal mark. Absent parts are NULL. */
struct perf_reading {
    size_t position;      /* of its line in the input */
    struct number time_s; /* the end of its interval, with -I */
    const char *place;    /* CPU3, S0, S0-D0-C2, a thread */
    const char *value, *unit, *event;
    const char *error_percent;   /* the standard error of the mean, with -r */
    const char *running_percent; /* how much of the time the counter ran */
    const char *comment_number;  /* perf's own derived figure: a witness to the decimal mark */
};

/* Each returns false for a line that is no reading. */
bool perf_parse_text(struct input *input, const char *text, struct perf_reading *reading);
bool perf_parse_delimited(struct input *input, const char *text, struct perf_reading *reading);
bool perf_parse_json(struct input *input, const char *text, struct perf_reading *reading);
/* Takes "( +- 0.10% )" and "(75.01%)" off the end of a text line. */
void perf_take_percentages(struct input *input, char *text, struct perf_reading *reading);

#define PERF_HEADING "Performance counter stats for"

/* The closing lines of a text block: their words, and their metrics. The elapsed time comes first. */
enum { PERF_TIME_COUNT = 3 };
extern const char *const perf_times[PERF_TIME_COUNT][2];

/* A line such as "0.3788 +- 0.0004 seconds time elapsed". */
struct perf_time {
    struct perf_reading reading;
    const char *error_s;
};

struct perf_block {
    struct input *input;
    const char *started;
    const struct line *heading; /* NULL with -I, -x and -j */
    bool is_text;
    struct perf_reading *readings;
    size_t count;
    struct perf_time times[PERF_TIME_COUNT]; /* in the order of perf_times */
    size_t cut_line, unread_line;
    struct number intervals_end_s; /* of the block just before, if that had intervals */
    char mark;
    struct number repeats;
};

/* Fills a run from the readings from `first` up to `end`, and from the closing lines. */
int perf_fill_run(struct perf_block *block, struct run *run, size_t first, size_t end);
