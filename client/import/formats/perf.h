/* One line of perf stat's output, in any of its forms. */
#pragma once

#include "client/import/readers/numerals.h"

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
