/* How the newest matches of a filter divide over apps, machines, statuses, tags and params. */
#pragma once

#include "server/store/store.h"

struct facet_value {
    const char *text;
    struct number number; /* absent unless the text is its spelling */
    int64_t runs;
};

struct facet {
    const char *name;
    bool is_param, more;
    struct facet_value *values; /* commonest first */
    size_t count;
};

/* Zero-initialise it. */
struct facets {
    struct facet *items;
    size_t count;
    int64_t runs;
    bool truncated;
    struct number total; /* of all the matches, where the tallies give it */
};

int store_facets(struct store *store, const struct filter *filter, struct facets *facets, struct arena *arena,
                 struct error *error);
