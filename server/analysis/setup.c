#include "server/analysis/setup.h"

#include <string.h>

#include "common/run/run_json.h"
#include "common/util/text.h"
#include "server/analysis/answer.h"
#include "server/analysis/words.h"

enum { VALUES_LISTED = 4 };

const char *const setup_processor_params[] = {"threads", "ranks", "cores", "nodes", NULL};

bool setup_is_layout(const char *param)
{
    for (const char *const *name = setup_processor_params; *name; name++)
        if (strcmp(param, *name) == 0)
            return true;
    return strcmp(param, "ranks_per_node") == 0;
}

static bool alike(const struct field *a, const struct field *b)
{
    return a && b ? field_equal(a, b) : a == b;
}

bool setup_same_configuration(const struct run *a, const struct run *b)
{
    if (!text_equal(a->app, b->app) || !text_equal(a->machine, b->machine) ||
        a->params.count != b->params.count)
        return false;
    for (size_t i = 0; i < a->params.count; i++)
        if (!alike(&a->params.items[i], fields_find(&b->params, a->params.items[i].name)))
            return false;
    return true;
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
        fields_set_text(&lists[i], arena, "status", run->failed ? "failed" : "ok");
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
        while (known < found && !alike(distinct[known], field))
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
                                  i == VALUES_LISTED ? "..."
                                  : distinct[i]      ? words_name(distinct[i]->text).text
                                                     : "none");
    return list;
}

static void add_row(json_t *differences, json_t *same, enum setup_kind kind, const char *name,
                    const struct field *a, const struct field *b)
{
    static const char *const kinds[] = {"field", "param", "env"};
    bool equal = alike(a, b);
    if (equal && !same)
        return;
    json_t *row = append_object(equal ? same : differences);
    put_text(row, "name", name);
    put_text(row, "kind", kinds[kind]);
    put(row, equal ? "value" : "a", field_to_json(a));
    if (!equal)
        put(row, "b", field_to_json(b));
}

void setup_compare(struct run_view a, struct run_view b, enum setup_kind kind, json_t *differences,
                   json_t *same)
{
    struct arena arena = {0};
    struct lookup seen = {0};
    const struct fields *of_a = fields_of(&arena, a, kind), *of_b = fields_of(&arena, b, kind);
    for (size_t i = 0; i < a.count + b.count; i++) {
        const struct fields *list = i < a.count ? &of_a[i] : &of_b[i - a.count];
        for (size_t k = 0, unused; k < list->count; k++) {
            const char *name = list->items[k].name;
            if (lookup_find(&seen, name, &unused))
                continue;
            lookup_put(&seen, &arena, name, 0);
            add_row(differences, same, kind, name, side_value(&arena, of_a, a.count, name),
                    side_value(&arena, of_b, b.count, name));
        }
    }
    arena_release(&arena);
}
