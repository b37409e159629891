/* The runs that are set against each other in a comparison or a check, and those that tell their noise. */
#pragma once

#include "server/analysis/compare/contrast.h"
#include "server/store/store.h"

/* Zero-initialise it, and release it whatever the outcome. In a check, A is the baseline. */
struct sides {
    struct runs a, b, history_a, history_b;
    bool share_history;
};

/* Ids come as the user wrote them. For A they may be NULL: the run before B, of the same configuration. */
int sides_for_comparison(struct store *store, const struct texts *a, const struct texts *b,
                         struct sides *sides, struct error *error);
/* Judges the stored run `id`, or else takes over `unstored`. Without `baseline` ids, the baseline is the
 * configuration's history. */
int sides_for_check(struct store *store, int64_t id, struct run *unstored, const struct texts *baseline,
                    struct sides *sides, struct error *error);
struct side sides_a(const struct sides *sides);
struct side sides_b(const struct sides *sides);
void sides_release(struct sides *sides);
