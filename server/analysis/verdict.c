#include "server/analysis/verdict.h"

const char *verdict_name(enum verdict verdict)
{
    static const char *const names[] = {"better", "worse", "changed", "no_change", "unknown"};
    return names[verdict];
}

enum verdict verdict_of_change(enum better better, bool rose)
{
    if (better == BETTER_NEITHER)
        return VERDICT_CHANGED;
    return rose == (better == BETTER_HIGHER) ? VERDICT_BETTER : VERDICT_WORSE;
}
