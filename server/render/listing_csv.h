/* Listings as CSV. */
#pragma once

#include "server/http/route.h"
#include "server/store/read/listing.h"

/* Streams up to listing->limit runs. The listing's text must last until the answer has been sent. */
int listing_csv_stream(struct store *store, const struct listing *listing, struct reply *reply,
                       struct error *error);
/* Answers with an array of objects: the members named in `keys` (with spaces between), then each of their
 * params. */
int listing_csv_objects(struct reply *reply, json_t *objects, const char *keys, const char *file_name);
