/* The web front end, built into the daemon. The table is generated from the bundle. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct asset {
    const char *path; /* "/index.html", "/app-1A2B3C4D.js" */
    const char *content_type;
    bool hashed; /* the name changes with the content, so browsers may keep it for good */
    const unsigned char *gzipped;
    size_t gzipped_length;
};

extern const struct asset web_assets[];
extern const size_t web_asset_count;
