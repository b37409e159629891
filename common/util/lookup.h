/* A hash table from text to a position in the caller's array. Zero-initialise it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "common/util/memory.h"

struct lookup {
    struct lookup_slot *slots;
    size_t capacity;
    size_t count;
};

/* `position` may be NULL. */
bool lookup_find(const struct lookup *lookup, const char *key, size_t *position);
/* Adds or overwrites. The table lives in `arena`; the key is borrowed and must live as long. */
void lookup_put(struct lookup *lookup, struct arena *arena, const char *key, size_t position);
