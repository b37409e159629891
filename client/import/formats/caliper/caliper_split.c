/* Caliper's json-split: rows of `data` under `columns`. A column that is no value holds positions in `nodes`,
 * a forest of labels; the first such column that is not the rank gives the region's path. */
#include "client/import/formats/caliper/caliper.h"
#include "client/import/input/facts.h"
#include "client/import/input/loose_json.h"

struct split {
    struct caliper_profile *profile;
    const json_t *nodes, *metadata;
    struct texts columns;
    struct caliper_measure *measures;
    size_t path_column, rank_column;
};

bool caliper_split_detect(struct input *input)
{
    return loose_json_mentions(input, "column_metadata") && loose_json_mentions(input, "columns");
}

static bool holds_values(const struct split *split, size_t column)
{
    return !json_is_false(json_object_get(json_array_get(split->metadata, column), "is_value"));
}

static const json_t *node_at(const struct split *split, const json_t *position)
{
    struct number index = member_as_number(position);
    return index.kind == NUMBER_INTEGER ? json_array_get(split->nodes, (size_t)index.integer) : NULL;
}

static const char *text_of(struct input *input, const json_t *value)
{
    char text[NUMBER_TEXT_BYTES];
    return json_is_string(value)                              ? json_string_value(value)
           : number_format(number_from_json(value), text) > 0 ? arena_text(&input->arena, text)
                                                              : NULL;
}

static int read_row(struct split *split, const json_t *row)
{
    struct input *input = split->profile->input;
    const char *path[RUN_MAX_REGION_DEPTH];
    size_t first = COUNT_OF(path);
    if (json_array_size(row) != split->columns.count)
        return input_fail(input, 0, "a row of \"data\" has %zu values for %zu columns", json_array_size(row),
                          split->columns.count);
    const json_t *position = json_array_get(row, split->path_column);
    for (; position && !json_is_null(position);
         position = json_object_get(node_at(split, position), "parent")) {
        const char *label = text_of(input, json_object_get(node_at(split, position), "label"));
        if (!label || first == 0)
            return input_fail(input, 0,
                              "a row's path leads to a node that is not in \"nodes\", or in a circle");
        path[--first] = label;
    }
    if (first == COUNT_OF(path))
        return 0;
    struct region *region = facts_region_at(split->profile->run, path + first, COUNT_OF(path) - first);
    const json_t *rank = json_array_get(row, split->rank_column);
    if (rank && !holds_values(split, split->rank_column))
        rank = json_object_get(node_at(split, rank), "label");
    for (size_t i = 0; i < split->columns.count; i++)
        caliper_add(split->profile, region, text_of(input, rank), &split->measures[i],
                    member_as_number(json_array_get(row, i)));
    return 0;
}

static void read_columns(struct split *split, const json_t *columns)
{
    struct caliper_profile *profile = split->profile;
    struct arena *arena = &profile->input->arena;
    for (size_t i = 0; i < json_array_size(columns); i++) {
        const char *name = json_string_value(json_array_get(columns, i));
        texts_borrow(&split->columns, arena, name ? name : "");
        texts_index_add(&profile->attributes, arena, name ? name : "");
    }
    split->rank_column = words_find(&split->columns, "mpi.rank|rank");
    split->path_column = words_find(&split->columns, "path");
    split->measures = arena_alloc(arena, split->columns.count + 1, sizeof *split->measures);
    for (size_t i = 0; i < split->columns.count; i++) {
        if (i == split->rank_column)
            continue;
        if (holds_values(split, i))
            split->measures[i] =
                caliper_describe(profile, split->columns.items[i],
                                 member_filled(json_array_get(split->metadata, i), "attribute.unit"));
        else if (split->path_column == WORD_NOT_FOUND ||
                 (word_contains_one_of(split->columns.items[i], "callpath") &&
                  !word_is(split->columns.items[split->path_column], "path")))
            split->path_column = i;
    }
}

int caliper_split_read(struct caliper_profile *profile)
{
    json_t *file = loose_json_require(profile->input);
    if (!file)
        return -1;
    struct split split = {profile, json_object_get(file, "nodes"), json_object_get(file, "column_metadata")};
    const json_t *rows = json_object_get(file, "data");
    read_columns(&split, json_object_get(file, "columns"));
    for (size_t i = 0; i < json_array_size(rows); i++) {
        if (read_row(&split, json_array_get(rows, i)) < 0)
            return -1;
    }
    const char *name;
    json_t *value;
    json_object_foreach (file, name, value) {
        if (text_of(profile->input, value))
            caliper_add_global(profile, name, text_of(profile->input, value));
    }
    return 0;
}
