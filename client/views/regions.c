/* A run's regions as a tree, the heaviest first. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "client/views/views.h"
#include "common/run/run.h"
#include "common/util/text.h"

/* Up to FEW_REGIONS are each shown in full, instead of as a tree. */
enum {
    FEW_REGIONS = 2,
    USUAL_REGIONS = 25,
    MAX_METRIC_COLUMNS = 6,
    MAX_DETAILED = 10,
    MAX_INDENT_LEVELS = 12
};

struct tree_node {
    json_t *region;
    double weight;
    size_t position;
    struct tree_node *parent, *first_child, *next_sibling;
    bool shown;
};

struct tree {
    struct tree_node *nodes;
    size_t count;
    const char *metrics[MAX_METRIC_COLUMNS];
    struct scale scales[MAX_METRIC_COLUMNS];
    size_t metric_count;
    bool mixed_times; /* too far apart for one unit, as microbenchmarks are */
};

static json_t *metric_of(const json_t *region, const char *name)
{
    return json_object_get(json_object_get(region, "metrics"), name);
}

static json_t *path_of(const struct tree_node *node)
{
    return json_object_get(node->region, "path");
}

static void add_metric(struct tree *tree, const char *name)
{
    const char *unit = NULL;
    double largest = NAN;
    for (size_t i = 0; i < tree->metric_count; i++) {
        if (text_equal(tree->metrics[i], name))
            return;
    }
    for (size_t i = 0; i < tree->count && tree->metric_count < MAX_METRIC_COLUMNS; i++) {
        const json_t *metric = metric_of(tree->nodes[i].region, name);
        unit = unit ? unit : member_text(metric, "unit");
        largest = fmax(largest, fabs(member_real(metric, "value")));
    }
    if (isnan(largest))
        return;
    tree->scales[tree->metric_count] = figure_compact_scale(unit, largest);
    tree->metrics[tree->metric_count++] = name;
}

static void choose_metrics(struct tree *tree, const char *wanted, bool nested)
{
    if (wanted)
        add_metric(tree, wanted);
    add_metric(tree, "time");
    if (nested || tree->metric_count == 0)
        add_metric(tree, "time_self");
    add_metric(tree, "calls");
    add_metric(tree, "imbalance.time");
    /* Of the rest, those with a unit or a known meaning say most. */
    for (int telling = 1; telling >= 0; telling--) {
        const char *name = NULL;
        json_t *metric = NULL;
        json_object_foreach (json_object_get(tree->nodes[0].region, "metrics"), name, metric) {
            if (!text_equal(name, "time_self") &&
                (!telling || member_text(metric, "unit") || vocabulary_find(name)))
                add_metric(tree, name);
        }
    }
}

/* Gives each node its nearest ancestor among the regions. Returns whether any has one. */
static bool find_parents(struct tree *tree)
{
    struct run *run = run_create();
    for (size_t i = 0; i < tree->count; i++) {
        struct texts path = {0};
        const json_t *names = path_of(&tree->nodes[i]);
        for (size_t level = 0; json_is_string(json_array_get(names, level)); level++)
            texts_borrow(&path, &run->arena, json_string_value(json_array_get(names, level)));
        run_region(run, path.items, path.count);
    }
    /* Only an answer that repeats a path has fewer regions than nodes; it is shown flat. */
    bool nested = false;
    for (size_t i = 0; run->region_count == tree->count && i < tree->count; i++) {
        const struct region *parent = run_region_parent(run, run->regions[i]);
        tree->nodes[i].parent = parent ? &tree->nodes[parent->position] : NULL;
        nested |= parent != NULL;
    }
    run_destroy(run);
    return nested;
}

static int compare_weights(const void *left, const void *right)
{
    const struct tree_node *a = *(struct tree_node *const *)left;
    const struct tree_node *b = *(struct tree_node *const *)right;
    if (a->weight != b->weight)
        return a->weight > b->weight ? -1 : 1;
    return a->position < b->position ? -1 : 1;
}

/* Shows the heaviest `limit` nodes and their ancestors, and links them. Returns the first root. */
static struct tree_node *link_heaviest(struct page *page, struct tree *tree, size_t limit)
{
    struct tree_node **ranked = arena_alloc(&page->arena, tree->count, sizeof *ranked);
    struct tree_node *first_root = NULL;
    for (size_t i = 0; i < tree->count; i++) {
        struct tree_node *node = ranked[i] = &tree->nodes[i];
        double value =
            tree->metric_count ? member_real(metric_of(node->region, tree->metrics[0]), "value") : 0;
        node->weight = isnan(value) ? -INFINITY : value;
    }
    qsort(ranked, tree->count, sizeof *ranked, compare_weights);
    for (size_t i = 0; i < limit; i++) {
        ranked[i]->shown = true;
        for (struct tree_node *node = ranked[i]->parent; node && !node->shown; node = node->parent)
            node->shown = true;
    }
    for (size_t i = tree->count; i-- > 0;) {
        struct tree_node **first = ranked[i]->parent ? &ranked[i]->parent->first_child : &first_root;
        if (ranked[i]->shown) {
            ranked[i]->next_sibling = *first;
            *first = ranked[i];
        }
    }
    return first_root;
}

/* The part of the path below the parent's. */
static const char *node_label(struct page *page, const struct tree_node *node)
{
    json_t *rest = json_array();
    for (size_t i = node->parent ? json_array_size(path_of(node->parent)) : 0;
         i < json_array_size(path_of(node)); i++)
        json_array_append(rest, json_array_get(path_of(node), i));
    const char *label = view_region_name(page, rest);
    json_decref(rest);
    return label ? label : "";
}

/* A region without children has no time_self: all of its time is its own, as a mean over locations. */
static const json_t *shown_value(const json_t *region, const char *name, const char **unit)
{
    bool leaf = text_equal(name, "time_self") && !metric_of(region, name);
    const json_t *metric = metric_of(region, leaf ? "time" : name);
    const json_t *mean = json_object_get(json_object_get(metric, "across"), "mean");
    *unit = member_text(metric, "unit");
    return leaf && mean ? mean : json_object_get(metric, "value");
}

static const char *describe_samples(struct page *page, const json_t *metric)
{
    const json_t *samples = json_object_get(metric, "samples");
    const json_t *low = NULL;
    const json_t *high = NULL;
    view_find_extremes(samples, &low, &high);
    if (!low || json_array_size(samples) < 2)
        return NULL;
    const char *unit = member_text(metric, "unit");
    return page_format(page, "%zu: %s to %s", json_array_size(samples), spell_quantity(page, low, unit),
                       spell_quantity(page, high, unit));
}

static size_t add_rows(struct table *table, const struct tree *tree, const struct tree_node *node, int level)
{
    struct page *page = table->page;
    size_t rows = 0;
    for (; node; node = node->next_sibling) {
        const char *label = node_label(page, node);
        const char *source = member_text(node->region, "source");
        table_add(table, page_format(page, "%*s%s",
                                     2 * (level < MAX_INDENT_LEVELS ? level : MAX_INDENT_LEVELS), "", label));
        for (size_t i = 0; i < tree->metric_count; i++) {
            const char *unit = NULL;
            const json_t *value = shown_value(node->region, tree->metrics[i], &unit);
            bool own_unit = tree->mixed_times && text_equal(unit, "s");
            table_add(table, !value     ? "-"
                             : own_unit ? spell_quantity(page, value, unit)
                                        : spell_scaled(page, value, tree->scales[i]));
        }
        table_add(table, tree->metric_count
                             ? describe_samples(page, metric_of(node->region, tree->metrics[0]))
                             : NULL);
        table_add_styled(table, source && !strstr(label, source) ? source : NULL, STYLE_QUIET);
        rows += 1 + add_rows(table, tree, node->first_child, level + 1);
    }
    return rows;
}

static bool times_are_mixed(const struct tree *tree)
{
    for (size_t i = 0; tree->metric_count && i < tree->count; i++) {
        const struct tree_node *node = &tree->nodes[i];
        if (node->shown && node->weight > 0 && node->weight * tree->scales[0].factor < 1e-3)
            return text_equal(member_text(metric_of(node->region, tree->metrics[0]), "unit"), "s");
    }
    return false;
}

static void view_one_region(struct page *page, const json_t *region)
{
    const char *path = spell_joined(page, json_object_get(region, "path"), " > ");
    const char *source = member_text(region, "source");
    page_heading(page, page_format(page, "Region %s%s%s", path ? path : "?", source ? ", at " : "",
                                   source ? source : ""));
    view_metrics(page, json_object_get(region, "metrics"));
}

void view_region_tree(struct page *page, json_t *run, const struct arguments *arguments)
{
    const json_t *regions = json_object_get(run, "regions");
    struct tree tree = {.count = json_array_size(regions)};
    if (tree.count <= FEW_REGIONS) {
        for (size_t i = 0; i < tree.count; i++)
            view_one_region(page, json_array_get(regions, i));
        return;
    }
    tree.nodes = arena_alloc(&page->arena, tree.count, sizeof *tree.nodes);
    for (size_t i = 0; i < tree.count; i++)
        tree.nodes[i] = (struct tree_node){json_array_get(regions, i), .position = i};
    const char *wanted = argument_text(arguments, "region-metric");
    choose_metrics(&tree, wanted, find_parents(&tree));
    const struct tree_node *first =
        link_heaviest(page, &tree, view_row_limit(page, tree.count, USUAL_REGIONS));
    tree.mixed_times = times_are_mixed(&tree);

    page_heading(page, page_format(page, "Regions (%zu)", tree.count));
    struct table table = {.page = page};
    table_column(&table, (struct column){"region", COLUMN_CUT, .prominent = true});
    for (size_t i = 0; i < tree.metric_count; i++) {
        const char *unit = tree.scales[i].unit;
        bool own_unit = tree.mixed_times && unit && text_equal(unit_base(unit), "s");
        table_column(&table, (struct column){view_header(page, tree.metrics[i], own_unit ? NULL : unit),
                                             COLUMN_NUMBER, .optional = i > 0});
    }
    table_column(&table, (struct column){"samples", COLUMN_TEXT, .optional = true});
    table_column(&table, (struct column){"source", COLUMN_CUT, .optional = true});
    size_t rows = add_rows(&table, &tree, first, 0);
    table_finish(&table);
    view_left_out(page, tree.count - rows, "region");
    if (wanted && !text_equal(tree.metrics[0], wanted))
        page_footnote(page, page_format(page, "No region has a metric named %s.", wanted));
    if (first && json_object_get(metric_of(first->region, "time"), "across"))
        page_footnote(page, "time is the slowest location's, and time_self the mean over locations.");
    page_footnote(page, "--region NAME shows every metric of a region.");
}

static bool region_matches(struct page *page, const json_t *region, const char *name, bool exactly)
{
    const json_t *path = json_object_get(region, "path");
    const char *whole = spell_joined(page, path, " > ");
    const char *last = json_string_value(json_array_get(path, json_array_size(path) - 1));
    return exactly ? text_equal(last, name) || text_equal(whole, name) : last && strcasestr(last, name);
}

void view_region_details(struct page *page, json_t *run, const char *name)
{
    const json_t *regions = json_object_get(run, "regions");
    size_t matches = 0;
    for (int exactly = 1; exactly >= 0 && matches == 0; exactly--) {
        for (size_t i = 0; i < json_array_size(regions); i++) {
            const json_t *region = json_array_get(regions, i);
            if (region_matches(page, region, name, exactly) && ++matches <= MAX_DETAILED)
                view_one_region(page, region);
        }
    }
    if (matches > MAX_DETAILED)
        page_paragraph(page, STYLE_QUIET,
                       page_format(page, "%zu more regions match; give a whole path, joined by \" > \".",
                                   matches - MAX_DETAILED));
    if (matches == 0)
        page_paragraph(page, STYLE_PLAIN, page_format(page, "No region's name holds \"%s\".", name));
}
