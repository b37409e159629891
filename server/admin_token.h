/* Where the daemon's admin token comes from: PERFVAULT_ADMIN_TOKEN, else a private file, which the first
 * start makes. */
#pragma once

#include <stdbool.h>

#include "common/util/error.h"

struct admin_token {
    const char *text;
    const char *path; /* NULL if it came from the environment */
    bool is_new;
};

/* Text lives in `arena`. */
int admin_token_obtain(const char *database, struct admin_token *token, struct arena *arena,
                       struct error *error);
