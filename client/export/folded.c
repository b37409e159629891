#include <math.h>
#include <stdlib.h>

#include "client/export/export.h"
#include "common/run/derive.h"
#include "common/util/text.h"

/* The format has no escapes, so what would split a frame or a line is replaced. */
static void add_frame(struct buffer *out, const char *name)
{
    for (; *name; name++)
        buffer_add_char(out, *name == ';' ? ',' : (unsigned char)*name < ' ' ? ' ' : *name);
}

/* A region without children has no time_self: all of its time is its own. */
static const struct metric *metric_of(const struct region *region, const char *name)
{
    const struct metric *metric = metrics_find(&region->metrics, name);
    return !metric && text_equal(name, "time_self") ? metrics_find(&region->metrics, "time") : metric;
}

static double mean_of(const struct region *region, const char *name)
{
    const struct metric *metric = metric_of(region, name);
    return metric ? metric_mean(metric) : NAN;
}

/* Each region's value less its children's. The caller frees the array. */
static double *own_parts(const struct run *run, const char *name)
{
    double *own = memory_alloc(run->region_count + 1, sizeof *own);
    for (size_t i = 0; i < run->region_count; i++)
        own[i] = mean_of(run->regions[i], name);
    for (size_t i = 0; !text_equal(name, "time_self") && !text_equal(name, "calls") && i < run->region_count;
         i++) {
        const struct region *parent = run_region_parent(run, run->regions[i]);
        double value = mean_of(run->regions[i], name);
        if (parent && !isnan(value))
            own[parent->position] -= value;
    }
    return own;
}

size_t export_folded(struct buffer *out, struct run *run, const char *metric, const char *root)
{
    const char *name = text_equal(metric, "time") ? "time_self" : metric;
    derive_metrics(run);
    double *own = own_parts(run, name);
    size_t lines = 0;
    for (size_t i = 0; i < run->region_count; i++) {
        const struct region *region = run->regions[i];
        if (isnan(own[i]))
            continue;
        double count = round(own[i] * (text_equal(metric_of(region, name)->unit, "s") ? 1e9 : 1));
        if (count <= 0)
            continue;
        add_frame(out, root ? root : "");
        for (size_t level = 0; level < region->depth; level++) {
            buffer_add(out, level > 0 || root ? ";" : "");
            add_frame(out, region->path[level]);
        }
        buffer_printf(out, " %.0f\n", count);
        lines++;
    }
    free(own);
    return lines;
}
