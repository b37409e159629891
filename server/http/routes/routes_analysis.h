/* What the routes_analysis*.c files share. */
#pragma once

#include "server/http/route.h"

/* The runs that one request holds at once may take this much memory. */
#define ANALYSIS_MEMORY_BYTES ((size_t)256 << 20)

int route_compare(struct request *request, struct reply *reply, struct error *error);
int route_check(struct request *request, struct reply *reply, struct error *error);
int route_history(struct request *request, struct reply *reply, struct error *error);
int route_changes(struct request *request, struct reply *reply, struct error *error);

/* Reads "2%" or "0.02". A missing parameter leaves `value` as it is. */
int request_fraction(const struct request *request, const char *name, double *value, struct error *error);
/* Splits a parameter at commas outside backquotes, and trims the parts. */
struct texts request_list(const struct request *request, const char *name, struct arena *arena);

/* Like store_select, but stops early at ANALYSIS_MEMORY_BYTES. `cut_short` may be NULL. */
int select_within_memory(struct store *store, const struct selection *selection, struct runs *runs,
                         bool *cut_short, struct error *error);
