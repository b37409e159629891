/* What Caliper's two forms share: records of attribute values become a run. */
#pragma once

#include "client/import/input/input.h"
#include "client/import/text/words.h"

enum caliper_part { CALIPER_SKIP, CALIPER_VALUE, CALIPER_MIN, CALIPER_MEAN, CALIPER_MAX, CALIPER_COUNT };

/* What an attribute with values measures. */
struct caliper_measure {
    const char *attribute, *metric, *unit;
    enum caliper_part part;
    bool is_time;
    bool adds_up; /* over repeated records and over ranks */
};

struct caliper_profile {
    struct input *input;
    struct run *run;
    struct text_index attributes; /* every name in the file that is known so far */
    struct text_index ranks;
    struct fields owners; /* from a metric to the chain of operators that it was given to */
    bool has_unitless_time, has_fractions;
};

/* `unit` may be NULL. The attributes of the same record must be in profile->attributes. */
struct caliper_measure caliper_describe(struct caliper_profile *profile, const char *attribute,
                                        const char *unit);
/* `rank` is NULL for a record that covers all ranks. */
void caliper_add(struct caliper_profile *profile, struct region *region, const char *rank,
                 const struct caliper_measure *measure, struct number value);
void caliper_add_global(struct caliper_profile *profile, const char *name, const char *value);
void caliper_complete(struct caliper_profile *profile);

bool caliper_split_detect(struct input *input);
int caliper_split_read(struct caliper_profile *profile);
