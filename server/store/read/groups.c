/* The newest matches of a filter, grouped by configuration. */
#include <inttypes.h>

#include "common/util/text.h"
#include "server/store/read/filter_sql.h"
#include "server/store/read/listing.h"

/* Each run costs a lookup or two, so this keeps an answer well under a second in any archive. */
enum { MAX_GROUPED_RUNS = 100000 };

static void add_group(struct session *session, struct run_groups *groups, struct db_rows *run)
{
    struct arena *memory = &groups->memory;
    struct db_rows *names =
        db_query(session->db,
                 "SELECT a.name, m.name, p.params FROM apps a, machines m, param_sets p WHERE a.id = ?1 AND "
                 "m.id = ?2 AND p.id = ?3",
                 DB_VALUES(DB_INTEGER(db_integer(run, 0)), DB_INTEGER(db_integer(run, 1)),
                           DB_INTEGER(db_integer(run, 2))));
    groups->items = arena_grow(memory, groups->items, groups->count, sizeof *groups->items);
    if (db_next(names))
        groups->items[groups->count] =
            (struct run_group){arena_text(memory, db_text(names, 0)), arena_text(memory, db_text(names, 1)),
                               arena_text(memory, db_text(names, 2)), db_integer(run, 4)};
    else
        db_fail(session->db, ERROR_SYSTEM,
                "a run's names are missing; check the archive with perfvaultd --verify");
    groups->count++;
    db_finish(names);
}

/* Values in another unit, or on another basis, than the group's newest are left out. */
static void add_to_group(struct arena *memory, struct run_group *group, struct db_rows *run)
{
    int64_t id = db_integer(run, 3);
    struct number value = db_number(run, 5);
    const char *unit = db_text(run, 6), *basis = db_text(run, 7);
    group->run_count++;
    if (number_present(value) && !group->values.count) {
        group->unit = arena_text(memory, unit);
        group->basis = arena_text(memory, basis);
    }
    if (!number_present(value) || !text_equal(unit, group->unit) || !text_equal(basis, group->basis))
        return;
    group->ids = arena_grow(memory, group->ids, group->values.count, sizeof *group->ids);
    group->ids[group->values.count] = id;
    numbers_append(&group->values, memory, value);
}

static void add_kind_columns(struct sql *sql, const struct reference *metric)
{
    static const char *const columns[] = {"NULLIF(m.unit, '')", "m.basis"};
    bool is_mixed =
        !metric->rate_ids &&
        db_find(sql->session->db,
                "SELECT count(DISTINCT unit || ' ' || basis) FROM metrics WHERE name = ?1 AND runs > 0",
                DB_VALUES(DB_TEXT(metric->name))) > 1;
    for (size_t i = 0; i < COUNT_OF(columns); i++)
        if (is_mixed)
            sql_add(sql,
                    ", (SELECT %s FROM all_values v JOIN metrics m ON m.id = v.metric_id WHERE v.run_id = "
                    "r.id AND v.metric_id IN (%s))",
                    columns[i], metric->metric_ids);
        else
            sql_add(sql, ", NULL");
}

int store_group(struct store *store, const struct filter *filter, const char *metric, size_t limit,
                struct run_groups *groups, struct error *error)
{
    struct session *session = store_begin_read(store, error);
    if (!session)
        return -1;
    struct node name = {.kind = NODE_NAME, .text = metric, .scope = SCOPE_METRICS};
    struct sql sql = {.session = session};
    struct reference reference = reference_resolve(session, &name);
    groups->unit = arena_text(&groups->memory, reference.unit);
    sql_add(&sql,
            "SELECT r.app_id, r.machine_id, r.params_id, r.id, r.sort_time, CASE WHEN r.failed = 0 THEN ");
    filter_add_value(&sql, &name);
    sql_add(&sql, " END");
    add_kind_columns(&sql, &reference);
    sql_add(&sql, " FROM runs r WHERE ");
    filter_add(&sql, filter);
    sql_add(&sql, " ORDER BY r.sort_time DESC, r.id DESC LIMIT %d", MAX_GROUPED_RUNS + 1);
    struct db_rows *rows = sql_query(&sql);
    struct lookup by_key = {0};
    for (size_t seen = 0; db_next(rows); seen++) {
        const char *key = arena_format(&session->now.memory, "%" PRId64 " %" PRId64 " %" PRId64,
                                       db_integer(rows, 0), db_integer(rows, 1), db_integer(rows, 2));
        size_t at = groups->count;
        if (seen == MAX_GROUPED_RUNS || (!lookup_find(&by_key, key, &at) && at == limit)) {
            groups->truncated = true;
            continue;
        }
        if (at == groups->count) {
            lookup_put(&by_key, &session->now.memory, key, at);
            add_group(session, groups, rows);
        }
        add_to_group(&groups->memory, &groups->items[at], rows);
    }
    db_finish(rows);
    return store_end_read(store, session, error);
}
