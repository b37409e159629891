/* Loading many runs for one answer. */
#pragma once

#include "server/store/read/select.h"

/* The runs that one request holds at once may take this much memory. */
#define GATHER_MAX_BYTES ((size_t)256 << 20)

/* Like store_select, but stops early at GATHER_MAX_BYTES. `cut_short` may be NULL. */
int gather_runs(struct store *store, const struct selection *selection, struct runs *runs, bool *cut_short,
                struct error *error);
