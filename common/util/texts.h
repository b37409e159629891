/* A list of texts in an arena. Zero-initialise it. */
#pragma once

#include "common/util/buffer.h"
#include "common/util/lookup.h"

struct texts {
    const char **items;
    size_t count;
};

/* Appends the text itself, which must outlive the list. */
void texts_borrow(struct texts *texts, struct arena *arena, const char *text);
/* Both keep a copy in the arena. */
void texts_append(struct texts *texts, struct arena *arena, const char *text);
void texts_add_once(struct texts *texts, struct arena *arena, const char *text);
bool texts_contain(const struct texts *texts, const char *text);
/* Appends the texts with `separator` between them. */
void texts_join(struct buffer *out, struct texts texts, const char *separator);

/* Numbers distinct names in the order in which they are first met. Zero-initialise it. */
struct text_index {
    struct texts names;
    struct lookup positions;
};
/* Copies a new name into the arena. */
size_t texts_index_add(struct text_index *index, struct arena *arena, const char *name);
bool texts_index_has(const struct text_index *index, const char *name);
