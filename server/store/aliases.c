#include "server/store/aliases.h"

#include <string.h>

#include "server/store/dictionary.h"

static const char *after_character(const char *text)
{
    do
        text++;
    while ((*text & 0xC0) == 0x80);
    return text;
}

/* fnmatch would also give [ a meaning, and counts bytes in the C locale. */
static bool matches(const char *pattern, const char *name)
{
    const char *after_star = NULL, *retry = NULL;
    while (*name) {
        if (*pattern == '*') {
            after_star = ++pattern;
            retry = name;
        } else if (*pattern == '?' || *pattern == *name) {
            name = *pattern++ == '?' ? after_character(name) : name + 1;
        } else if (after_star) {
            pattern = after_star;
            name = retry = after_character(retry);
        } else {
            return false;
        }
    }
    return !pattern[strspn(pattern, "*")];
}

/* The longest pattern comes first, as the most specific. */
static void read_aliases(struct session *session)
{
    struct transaction *now = &session->now;
    struct db_rows *rows =
        db_query(session->db,
                 "SELECT a.pattern, m.name FROM machine_aliases a JOIN machines m ON m.id = a.machine_id "
                 "ORDER BY length(a.pattern) DESC, a.pattern",
                 DB_NO_VALUES);
    for (now->alias_count = 0; db_next(rows);)
        ARENA_APPEND(&now->memory, now->aliases, now->alias_count,
                     (struct alias){dictionary_fold(session, db_text(rows, 0)),
                                    arena_text(&now->memory, db_text(rows, 1))});
    db_finish(rows);
    now->has_aliases = db_ok(session->db);
}

const char *aliases_resolve(struct session *session, const char *name)
{
    const struct transaction *now = &session->now;
    if (!now->has_aliases)
        read_aliases(session);
    /* A machine with aliases of its own is a cluster, whatever another's pattern matches. */
    for (size_t i = 0; i < now->alias_count; i++)
        if (strcmp(now->aliases[i].machine, name) == 0)
            return name;
    const char *folded = now->alias_count ? dictionary_fold(session, name) : name;
    for (size_t i = 0; i < now->alias_count; i++)
        if (matches(now->aliases[i].pattern, folded))
            return now->aliases[i].machine;
    return name;
}

void aliases_apply(struct session *session, struct run *run)
{
    const char *machine = aliases_resolve(session, run->machine);
    if (machine == run->machine)
        return;
    if (!fields_find(&run->env, REPORTED_MACHINE))
        fields_set_text(&run->env, &run->arena, REPORTED_MACHINE, run->machine);
    run->machine = arena_text(&run->arena, machine);
}
