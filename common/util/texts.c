#include "common/util/texts.h"

#include "common/util/text.h"

void texts_borrow(struct texts *texts, struct arena *arena, const char *text)
{
    ARENA_APPEND(arena, texts->items, texts->count, text);
}

void texts_append(struct texts *texts, struct arena *arena, const char *text)
{
    texts_borrow(texts, arena, arena_text(arena, text));
}

bool texts_contain(const struct texts *texts, const char *text)
{
    for (size_t i = 0; i < texts->count; i++)
        if (text_equal(texts->items[i], text))
            return true;
    return false;
}

void texts_add_once(struct texts *texts, struct arena *arena, const char *text)
{
    if (!texts_contain(texts, text))
        texts_append(texts, arena, text);
}

void texts_join(struct buffer *out, struct texts texts, const char *separator)
{
    for (size_t i = 0; i < texts.count; i++) {
        buffer_add(out, i ? separator : "");
        buffer_add(out, texts.items[i]);
    }
}

size_t texts_index_add(struct text_index *index, struct arena *arena, const char *name)
{
    size_t position = index->names.count;
    if (!lookup_find(&index->positions, name, &position)) {
        texts_append(&index->names, arena, name);
        lookup_put(&index->positions, arena, index->names.items[position], position);
    }
    return position;
}

bool texts_index_has(const struct text_index *index, const char *name)
{
    return lookup_find(&index->positions, name, NULL);
}
