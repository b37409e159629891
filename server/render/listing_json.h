/* A page of runs as JSON. */
#pragma once

#include "server/store/read/listing.h"

void listing_json_write(struct buffer *out, const struct run_page *page);
