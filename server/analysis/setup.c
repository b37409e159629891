#include "server/analysis/setup.h"

#include "common/util/text.h"
#include "server/analysis/words.h"

enum { VALUES_LISTED = 4 };

bool setup_same_configuration(const struct run *a, const struct run *b)
{
    return text_equal(a->app, b->app) && text_equal(a->machine, b->machine) &&
           a->params.count == b->params.count && !fields_first_unmatched(&a->params, &b->params);
}

static struct fields *fields_of(struct arena *arena, struct run_view runs, enum setup_kind kind)
{
    struct fields *lists = arena_alloc(arena, runs.count, sizeof *lists);
    for (size_t i = 0; i < runs.count; i++) {
        const struct run *run = runs.items[i];
        if (kind != SETUP_FIELD) {
            lists[i] = kind == SETUP_PARAM ? run->params : run->env;
            continue;
        }
        fields_set_text(&lists[i], arena, "app", run->app);
        fields_set_text(&lists[i], arena, "machine", run->machine);
        fields_set_text(&lists[i], arena, "status", run_status(run));
    }
    return lists;
}

/* The side's value, or a text that lists its values; NULL if no run has one. */
static const struct field *side_value(struct arena *arena, const struct fields *lists, size_t count,
                                      const char *name)
{
    const struct field *distinct[VALUES_LISTED + 1] = {0};
    size_t found = 0;
    for (size_t i = 0; i < count && found <= VALUES_LISTED; i++) {
        const struct field *field = fields_find(&lists[i], name);
        size_t known = 0;
        while (known < found && !field_equal(distinct[known], field))
            known++;
        if (known == found)
            distinct[found++] = field;
    }
    if (found == 1)
        return distinct[0];
    struct field *list = arena_alloc(arena, 1, sizeof *list);
    *list = (struct field){.name = name, .kind = FIELD_TEXT, .text = ""};
    for (size_t i = 0; i < found; i++)
        list->text = arena_format(arena, "%s%s%s", list->text, i ? ", " : "",
                                  i == VALUES_LISTED ? "..." : words_field(distinct[i]).text);
    return list;
}

void setup_compare(struct setup *setup, struct arena *arena, struct run_view a, struct run_view b,
                   enum setup_kind kind)
{
    struct lookup seen = {0};
    const struct fields *of_a = fields_of(arena, a, kind), *of_b = fields_of(arena, b, kind);
    for (size_t i = 0; i < a.count + b.count; i++) {
        const struct fields *list = i < a.count ? &of_a[i] : &of_b[i - a.count];
        for (size_t k = 0; k < list->count; k++) {
            struct setup_row row = {list->items[k].name, kind};
            if (lookup_find(&seen, row.name, NULL))
                continue;
            lookup_put(&seen, arena, row.name, 0);
            row.a = side_value(arena, of_a, a.count, row.name);
            row.b = side_value(arena, of_b, b.count, row.name);
            struct setup_rows *rows = field_equal(row.a, row.b) ? &setup->same : &setup->differences;
            ARENA_APPEND(arena, rows->items, rows->count, row);
        }
    }
}

const struct setup_row *setup_difference(const struct setup *setup, enum setup_kind kind, const char *name)
{
    for (size_t i = 0; i < setup->differences.count; i++)
        if (setup->differences.items[i].kind == kind && text_equal(setup->differences.items[i].name, name))
            return &setup->differences.items[i];
    return NULL;
}
