/* Pairs the regions of two sides, and shares the difference out among them. */
#include "server/analysis/compare/comparison.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "server/analysis/answer.h"
#include "server/analysis/stats/stats.h"

/* Regions whose values differ by less than this share take about as long. */
#define SIMILAR_SHARE 0.25
enum { MAX_EXTENSION_BYTES = 4, LOOK_AHEAD = 16 };

/* A region of one side. */
struct region_entry {
    const struct region *region;
    const struct run *run;
    const char *stem; /* its path without line numbers */
    size_t side;
    bool paired;
};

struct region_entries {
    struct region_entry *items;
    size_t count;
};

/* Whether a number at `at` would be a line: after "solve.c:", "line ", or TAU's "{solve.c} {". The 2 of
 * "threads:2" is not. */
static bool starts_line_number(const char *name, size_t at)
{
    if ((at >= 3 && memcmp(name + at - 3, "} {", 3) == 0) ||
        (at >= 6 && memcmp(name + at - 6, " line ", 6) == 0))
        return true;
    if (!at || name[at - 1] != ':')
        return false;
    size_t first = at - 1;
    while (first && at - 1 - first < MAX_EXTENSION_BYTES && isalnum((unsigned char)name[first - 1]))
        first--;
    return first && name[first - 1] == '.' && isalpha((unsigned char)name[first]);
}

static const char *stem_of(struct arena *arena, const struct region *region, struct buffer *scratch)
{
    buffer_truncate(scratch, 0);
    for (size_t level = 0; level < region->depth; level++) {
        const char *name = region->path[level];
        for (size_t at = 0; name[at];)
            if (isdigit((unsigned char)name[at]) && starts_line_number(name, at))
                at += strspn(name + at, "0123456789-,:{}");
            else
                buffer_add_char(scratch, name[at++]);
        buffer_add_char(scratch, '\x1f');
    }
    return arena_text(arena, buffer_text(scratch));
}

static void gather(struct comparison *comparison, struct region_entries *all, struct run_view runs,
                   size_t side)
{
    struct lookup seen = {0};
    struct buffer scratch = {0};
    struct probe probe = comparison->region_probe;
    for (size_t i = 0; i < runs.count; i++)
        for (size_t k = 0; k < runs.items[i]->region_count; k++) {
            probe.region = runs.items[i]->regions[k];
            if (lookup_find(&seen, probe.region->key, NULL) || !probe_metric(&probe, runs.items[i]))
                continue;
            lookup_put(&seen, &comparison->arena, probe.region->key, 0);
            ARENA_APPEND(&comparison->arena, all->items, all->count,
                         (struct region_entry){probe.region, runs.items[i],
                                               stem_of(&comparison->arena, probe.region, &scratch), side});
        }
    buffer_release(&scratch);
}

static int by_stem_side_and_line(const void *left, const void *right)
{
    const struct region_entry *a = left, *b = right;
    int order = strcmp(a->stem, b->stem);
    if (!order && a->side != b->side)
        return a->side ? 1 : -1;
    return order ? order : strverscmp(a->region->key, b->region->key);
}

static void add_row(struct comparison *comparison, struct region_entry *a, struct region_entry *b)
{
    struct region_row *row = &comparison->regions[comparison->region_count++];
    if (a) {
        row->in_a = a->region;
        row->run_a = a->run;
        a->paired = true;
    }
    if (b) {
        row->in_b = b->region;
        row->run_b = b->run;
        b->paired = true;
    }
    row->status = !a                                            ? REGION_APPEARED
                  : !b                                          ? REGION_VANISHED
                  : strcmp(a->region->key, b->region->key) != 0 ? REGION_MOVED
                                                                : REGION_BOTH;
}

static double entry_value(const struct comparison *comparison, const struct region_entry *entry)
{
    struct probe probe = comparison->region_probe;
    probe.region = entry->region;
    return probe_mean(&probe, entry->run);
}

static struct region_entry *next_similar(const struct comparison *comparison, const struct region_entry *a,
                                         struct region_entry *b, size_t b_count, size_t *from)
{
    while (*from < b_count && b[*from].paired)
        ++*from;
    for (size_t k = *from; k < b_count && k < *from + LOOK_AHEAD; k++)
        if (!b[k].paired &&
            fabs(entry_value(comparison, &b[k]) / entry_value(comparison, a) - 1) < SIMILAR_SHARE) {
            *from = k + 1;
            return &b[k];
        }
    return NULL;
}

/* Pairs regions whose names differ at most in line numbers. If there are as many on each side, order decides:
 * an edit above them moves them all, perhaps one onto the old line of the next. Otherwise equal lines pair,
 * and then each of the rest with the first one left on the other side that takes about as long. */
static void pair_group(struct comparison *comparison, struct region_entry *a, size_t a_count,
                       struct region_entry *b, size_t b_count)
{
    for (size_t i = 0, k = 0; a_count != b_count && i < a_count && k < b_count;) {
        int order = strverscmp(a[i].region->key, b[k].region->key);
        if (!order)
            add_row(comparison, &a[i], &b[k]);
        i += order <= 0;
        k += order >= 0;
    }
    for (size_t i = 0, from = 0; i < a_count; i++)
        if (!a[i].paired)
            add_row(comparison, &a[i],
                    a_count == b_count ? &b[i] : next_similar(comparison, &a[i], b, b_count, &from));
    for (size_t k = 0; k < b_count; k++)
        if (!b[k].paired)
            add_row(comparison, NULL, &b[k]);
}

static void pair(struct comparison *comparison)
{
    struct region_entries all = {0};
    gather(comparison, &all, comparison->a.runs, 0);
    gather(comparison, &all, comparison->b.runs, 1);
    if (!all.count)
        return;
    qsort(all.items, all.count, sizeof *all.items, by_stem_side_and_line);
    comparison->regions = arena_alloc(&comparison->arena, all.count, sizeof *comparison->regions);
    for (size_t first = 0, end; first < all.count; first = end) {
        size_t in_a = 0;
        for (end = first; end < all.count && strcmp(all.items[end].stem, all.items[first].stem) == 0; end++)
            in_a += all.items[end].side == 0;
        pair_group(comparison, all.items + first, in_a, all.items + first + in_a, end - first - in_a);
    }
}

/* Sets the medians, over the side's runs, of each region's mean and self value. Returns the sum of the
 * latter. */
static double measure_side(struct comparison *comparison, struct run_view runs, bool is_b)
{
    double **selves = memory_alloc(runs.count, sizeof *selves), total = 0;
    double *means = memory_alloc(runs.count, sizeof *means), *own = memory_alloc(runs.count, sizeof *own);
    struct probe probe = comparison->region_probe;
    for (size_t i = 0; i < runs.count; i++)
        selves[i] = probe_selves(&probe, runs.items[i]);
    for (size_t k = 0; k < comparison->region_count; k++) {
        struct region_row *row = &comparison->regions[k];
        size_t count = 0;
        probe.region = is_b ? row->in_b : row->in_a;
        for (size_t i = 0, at; probe.region && i < runs.count; i++)
            if (probe_region_position(runs.items[i], probe.region, &at) && !isnan(selves[i][at])) {
                means[count] = probe_mean(&probe, runs.items[i]);
                own[count++] = selves[i][at];
            }
        double self = stats_median(own, count);
        *(is_b ? &row->mean_b : &row->mean_a) = stats_median(means, count);
        *(is_b ? &row->self_b : &row->self_a) = self;
        if (count) {
            row->self_difference += is_b ? self : -self;
            total += self;
        }
    }
    for (size_t i = 0; i < runs.count; i++)
        free(selves[i]);
    free(selves);
    free(means);
    free(own);
    return total;
}

static int by_falling_difference(const void *left, const void *right)
{
    const struct region_row *a = left, *b = right;
    if (fabs(a->self_difference) != fabs(b->self_difference))
        return fabs(a->self_difference) > fabs(b->self_difference) ? -1 : 1;
    return strverscmp(comparison_region(a)->key, comparison_region(b)->key);
}

/* Regions that cover only a part of the run's change must not claim the whole of it. */
static double whole_difference(const struct comparison *comparison)
{
    double in_regions = comparison->regions_b - comparison->regions_a;
    const struct contrast *runtime = comparison_find(comparison, "runtime");
    if (runtime && strcmp(comparison->region_probe.name, "time") == 0 && runtime->difference / in_regions > 1)
        return runtime->difference;
    return fabs(in_regions) > 1e-12 * fabs(comparison->regions_a) ? in_regions : 0;
}

static bool choose_metric(struct comparison *comparison, struct run_view runs, const char *name)
{
    for (size_t i = 0; i < runs.count; i++)
        for (size_t k = 0; k < runs.items[i]->region_count; k++) {
            const struct metrics *metrics = &runs.items[i]->regions[k]->metrics;
            const struct metric *metric = name ? metrics_find(metrics, name) : probe_headline(metrics);
            if (metric && probe_is_comparable(metric)) {
                comparison->region_probe = probe_of(runs.items[i], NULL, metric);
                return true;
            }
        }
    return false;
}

static bool choose_on_either_side(struct comparison *comparison, const char *name)
{
    return choose_metric(comparison, comparison->b.runs, name) ||
           choose_metric(comparison, comparison->a.runs, name);
}

static double imbalance_of(const struct region *region, const char *name)
{
    const struct metric *metric = region ? metrics_find(&region->metrics, name) : NULL;
    return metric ? number_value(metric->imbalance) : NAN;
}

int compare_measure_regions(struct comparison *comparison, const char *metric, struct error *error)
{
    if (metric && !choose_on_either_side(comparison, metric))
        return error_set(error, ERROR_UNSUITABLE, "region_metric: no region of these runs has \"%s\"",
                         metric);
    if (!metric && !choose_on_either_side(comparison, "time") && !choose_on_either_side(comparison, NULL))
        return 0;
    pair(comparison);
    size_t in_a = 0, in_b = 0;
    for (size_t i = 0; i < comparison->region_count; i++) {
        in_a += comparison->regions[i].in_a != NULL;
        in_b += comparison->regions[i].in_b != NULL;
    }
    if (!in_a || !in_b) {
        answer_add_sentence(comparison->warnings, "Only %s has regions with %s, so regions are not compared.",
                            in_a ? "A" : "B", comparison->region_probe.name);
        comparison->region_count = 0;
        return 0;
    }
    comparison->regions_a = measure_side(comparison, comparison->a.runs, false);
    comparison->regions_b = measure_side(comparison, comparison->b.runs, true);
    comparison->region_difference = whole_difference(comparison);
    qsort(comparison->regions, comparison->region_count, sizeof *comparison->regions, by_falling_difference);
    for (size_t i = 0; i < comparison->region_count; i++) {
        struct region_row *row = &comparison->regions[i];
        struct probe of_a = comparison->region_probe, of_b = of_a;
        struct side a = comparison->a, b = comparison->b;
        of_a.region = row->in_a ? row->in_a : row->in_b;
        of_b.region = comparison_region(row);
        /* A namesake on the other side has been paired with another region. */
        a.runs.count = row->in_a ? a.runs.count : 0;
        b.runs.count = row->in_b ? b.runs.count : 0;
        contrast_measure(&row->contrast, &comparison->arena, &a, &of_a, &b, &of_b);
        row->imbalance_a = imbalance_of(row->in_a, of_a.name);
        row->imbalance_b = imbalance_of(row->in_b, of_b.name);
        row->share =
            comparison->region_difference == 0 ? NAN : row->self_difference / comparison->region_difference;
    }
    return 0;
}

static json_t *parent_position(const struct region_row *row, const struct lookup positions[2])
{
    const struct run *run = row->in_b ? row->run_b : row->run_a;
    size_t position;
    for (const struct region *at = run_region_parent(run, comparison_region(row)); at;
         at = run_region_parent(run, at))
        if (lookup_find(&positions[row->in_b != NULL], at->key, &position))
            return json_integer((json_int_t)position);
    return json_null();
}

static void put_region(json_t *list, const struct region_row *row, const struct lookup positions[2])
{
    static const char *const statuses[] = {[REGION_BOTH] = "both",
                                           [REGION_APPEARED] = "appeared",
                                           [REGION_VANISHED] = "vanished",
                                           [REGION_MOVED] = "moved"};
    json_t *item = answer_add_object(list);
    answer_put(item, "path", answer_path(comparison_region(row)));
    answer_put(item, "parent", parent_position(row, positions));
    answer_put_text(item, "status", statuses[row->status]);
    answer_put(item, "path_a", answer_path(row->status == REGION_MOVED ? row->in_a : NULL));
    answer_put_text(item, "source", comparison_region(row)->source);
    contrast_put(item, &row->contrast);
    answer_put_real(item, "mean_a", row->mean_a);
    answer_put_real(item, "mean_b", row->mean_b);
    answer_put_real(item, "self_a", row->self_a);
    answer_put_real(item, "self_b", row->self_b);
    answer_put_real(item, "self_difference", row->self_difference);
    answer_put_real(item, "share", row->share);
    answer_put_real(item, "imbalance_a", row->imbalance_a);
    answer_put_real(item, "imbalance_b", row->imbalance_b);
}

void compare_put_regions(struct comparison *comparison)
{
    json_t *list = answer_put_array(comparison->answer, "regions");
    answer_put(comparison->answer, "region_total", NULL);
    if (!comparison->region_count)
        return;
    json_t *total = answer_put_object(comparison->answer, "region_total");
    answer_put_text(total, "metric", comparison->region_probe.name);
    answer_put_text(total, "unit", comparison->region_probe.unit);
    answer_put_real(total, "a", comparison->regions_a);
    answer_put_real(total, "b", comparison->regions_b);
    answer_put_real(total, "difference", comparison->region_difference);
    struct lookup positions[2] = {0};
    for (size_t i = 0; i < comparison->region_count; i++) {
        const struct region_row *row = &comparison->regions[i];
        if (row->in_a)
            lookup_put(&positions[0], &comparison->arena, row->in_a->key, i);
        if (row->in_b)
            lookup_put(&positions[1], &comparison->arena, row->in_b->key, i);
    }
    for (size_t i = 0; i < comparison->region_count; i++)
        put_region(list, &comparison->regions[i], positions);
}
