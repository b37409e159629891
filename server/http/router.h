/* From a method and a URL to a route. */
#pragma once

#include "server/http/route.h"

/* Goes through the API's routes from position 0; NULL past the last. */
const struct route *router_route(size_t position);

/* Finds the API route for an undecoded path below API_PREFIX, and sets request->id or request->name. If the
 * path has only other methods, they are listed in `allowed`. */
const struct route *router_find(const char *method, const char *path, struct request *request,
                                struct arena *arena, struct buffer *allowed, struct error *error);
/* Decodes a query parameter into request->query, if the route takes it. */
int router_add_parameter(const struct route *route, const char *name, const char *value,
                         struct request *request, struct arena *arena, struct error *error);
/* Whether `word` is one of `words`, which have spaces between. */
bool router_lists(const char *words, const char *word);
