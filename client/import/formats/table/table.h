/* What the columns of anyone's table mean. */
#pragma once

#include "client/import/table/sheet.h"

enum table_role {
    ROLE_IGNORE,
    ROLE_APP,
    ROLE_MACHINE,
    ROLE_STARTED,
    ROLE_STATUS,
    ROLE_TAG,
    ROLE_NOTE,
    ROLE_PARAM,
    ROLE_ENV,
    ROLE_METRIC
};

struct table_column {
    const char *heading;
    enum table_role role;
    const char *name; /* of the param, env entry or metric */
    const char *unit; /* from the heading, else from the first cell that has one */
    bool is_known;    /* the role follows from the heading or from --column */
    bool is_numeric;
    bool looks_swept; /* a metric whose values look like settings */
};

/* One for each name of the sheet; NULL with the input's error set. */
struct table_column *table_assign_roles(struct input *input, const struct sheet *sheet);
/* Whether a heading names the app, the machine or a known param. */
bool table_heading_is_setting(struct input *input, const char *heading);
/* Whether it names any of those, the start, or a metric of the vocabulary. */
bool table_heading_is_known(struct input *input, const char *heading);
const char *table_role_name(enum table_role role);
/* Whether a run has many of the kind, each with a name. */
bool table_role_is_named(enum table_role role);
