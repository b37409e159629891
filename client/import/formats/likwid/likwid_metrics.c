#include "client/import/formats/likwid/likwid.h"

#include <string.h>

#include "client/import/input/facts.h"
#include "client/import/input/numerals.h"
#include "client/import/text/words.h"

const char *likwid_unit(struct run *run, const char *name)
{
    const char *unit;
    const char *last = strrchr(name, ' ') ? strrchr(name, ' ') + 1 : name;
    if (text_ends_with(name, "]"))
        numeral_split_unit(&run->arena, name, &unit);
    else
        unit = text_ends_with(last, "/s") ? last : NULL;
    return unit;
}

struct number likwid_combine(const struct numbers *values, const char *name, const char *unit)
{
    if (text_equal(unit_base(unit), "s"))
        return numbers_max(values);
    bool adds_up =
        unit_base(unit) || (unit && text_ends_with(unit, "/s")) || word_contains_one_of(name, "volume");
    return adds_up ? numbers_sum(values) : numbers_mean(values);
}

void likwid_read_banner(struct input *input, struct run *run, const char *text)
{
    static const char *const FACTS[][2] = {
        {"CPU name:", "cpu_model"}, {"CPU type:", "cpu_type"}, {"CPU clock:", "cpu_clock"}};
    for (size_t i = 0; i < COUNT_OF(FACTS); i++) {
        const char *value = word_after(text + (*text == '"'), FACTS[i][0]);
        if (!value)
            continue;
        value += strspn(value, "\",;");
        facts_env(run, FACTS[i][1], arena_slice(&input->arena, value, strcspn(value, "\",;")));
    }
}
