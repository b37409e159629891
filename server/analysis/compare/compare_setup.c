/* The set-up of the two sides, and the warnings that follow from it. */
#include "server/analysis/compare/comparison.h"

#include <math.h>
#include <string.h>

#include "common/util/text.h"
#include "server/analysis/answer.h"
#include "server/analysis/setup.h"
#include "server/analysis/words.h"

static const json_t *find_difference(const json_t *differences, const char *kind, const char *name)
{
    for (size_t i = 0; i < json_array_size(differences); i++) {
        const json_t *row = json_array_get(differences, i);
        if (text_equal(get_text(row, "kind"), kind) && text_equal(get_text(row, "name"), name))
            return row;
    }
    return NULL;
}

static void warn_of(struct comparison *comparison, const json_t *row, const char *things,
                    const char *consequence)
{
    if (!row)
        return;
    struct buffer values = {0};
    words_add_scalar(&values, json_object_get(row, "a"));
    buffer_add(&values, " and ");
    words_add_scalar(&values, json_object_get(row, "b"));
    append_sentence(comparison->warnings, "The %s differ (%s), so %s.", things, buffer_text(&values),
                    consequence);
    buffer_release(&values);
}

static bool warn_if_mixed(struct comparison *comparison, struct run_view runs, const char *letter)
{
    for (size_t i = 1; i < runs.count; i++)
        if (!setup_same_configuration(runs.items[0], runs.items[i])) {
            append_sentence(comparison->warnings,
                            "The runs of %s are not all of one configuration, so what differs "
                            "between them counts as noise.",
                            letter);
            return true;
        }
    return false;
}

static double factor_of(const json_t *row)
{
    return row ? get_real(row, "b") / get_real(row, "a") : 1;
}

static void detect_scaling(struct comparison *comparison, const json_t *differences)
{
    for (size_t i = 0; i < json_array_size(differences); i++) {
        const json_t *row = json_array_get(differences, i);
        if (!text_equal(get_text(row, "kind"), "env") && !setup_is_layout(get_text(row, "name")))
            return;
    }
    /* Trading ranks for threads is no step along one axis. */
    if (factor_of(find_difference(differences, "param", "threads")) != 1 &&
        factor_of(find_difference(differences, "param", "ranks")) != 1)
        return;
    for (const char *const *name = setup_processor_params; *name; name++) {
        const json_t *row = find_difference(differences, "param", *name);
        if (row && get_real(row, "a") > 0 && get_real(row, "b") > 0) {
            comparison->scaled_by = *name;
            comparison->scaled_a = get_real(row, "a");
            comparison->scaled_b = get_real(row, "b");
            return;
        }
    }
}

void compare_setup(struct comparison *comparison)
{
    json_t *differences = put_array(comparison->answer, "differences");
    json_t *same = put_array(comparison->answer, "same");
    for (enum setup_kind kind = SETUP_FIELD; kind <= SETUP_ENV; kind++)
        setup_compare(comparison->a.runs, comparison->b.runs, kind, differences, same);
    warn_of(comparison, find_difference(differences, "field", "app"), "applications",
            "the sides do different work");
    warn_of(comparison, find_difference(differences, "field", "machine"), "machines",
            "counters and power may not mean the same on both");
    warn_of(comparison, find_difference(differences, "param", "input"), "inputs",
            "the sides may do different work");
    bool mixed = warn_if_mixed(comparison, comparison->a.runs, "A");
    mixed |= warn_if_mixed(comparison, comparison->b.runs, "B");
    if (!mixed)
        detect_scaling(comparison, differences);
}
