/* Summaries over the newest matches of a filter: groups by configuration, and facets. */
#include <inttypes.h>
#include <string.h>

#include "common/run/run_json.h"
#include "common/util/text.h"
#include "server/store/catalog/catalog.h"
#include "server/store/read/filter_sql.h"
#include "server/store/read/listing.h"

/* Each run costs a lookup or two, so these keep an answer well under a second in any archive. */
enum { MAX_GROUPED_RUNS = 100000, MAX_FACETED_RUNS = 20000, MAX_FACET_VALUES = 50 };

static void add_group(struct session *session, struct groups *groups, struct rows *run)
{
    struct arena *memory = &groups->memory;
    struct rows *names =
        db_query(session->db,
                 "SELECT a.name, m.name, p.params FROM apps a, machines m, param_sets p WHERE a.id = ?1 AND "
                 "m.id = ?2 AND p.id = ?3",
                 DB_VALUES(DB_INTEGER(db_integer(run, 0)), DB_INTEGER(db_integer(run, 1)),
                           DB_INTEGER(db_integer(run, 2))));
    groups->items = arena_grow(memory, groups->items, groups->count, sizeof *groups->items);
    if (db_next(names))
        groups->items[groups->count] =
            (struct group){arena_text(memory, db_text(names, 0)), arena_text(memory, db_text(names, 1)),
                           arena_text(memory, db_text(names, 2)), db_integer(run, 4)};
    else
        db_fail(session->db, ERROR_SYSTEM,
                "a run's names are missing; check the archive with perfvaultd --verify");
    groups->count++;
    db_finish(names);
}

/* Values in another unit, or on another basis, than the group's newest are left out. */
static void add_to_group(struct arena *memory, struct group *group, struct rows *run)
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
                struct groups *groups, struct error *error)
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
    struct rows *rows = sql_query(&sql);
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

/* Each row is: the facet's place, its name, a value, that value's number, and its count. */
static const char facet_counts[] =
    "SELECT 1, 'app', a.name, CAST(NULL AS NUMERIC), count(*) FROM m JOIN apps a ON a.id = m.app_id GROUP BY "
    "a.name "
    "UNION ALL SELECT 2, 'machine', a.name, NULL, count(*) FROM m JOIN machines a ON a.id = m.machine_id "
    "GROUP BY a.name "
    "UNION ALL SELECT 3, 'status', CASE WHEN failed = 1 THEN 'failed' ELSE 'ok' END, NULL, count(*) FROM m "
    "GROUP BY failed "
    "UNION ALL SELECT 4, 'tag', n.name, NULL, count(*) FROM m CROSS JOIN run_tags t CROSS JOIN names n "
    "WHERE t.run_id = m.id AND n.id = t.name_id GROUP BY n.name "
    "UNION ALL SELECT 5, n.name, p.value, max(p.number), sum(s.runs) FROM "
    "(SELECT params_id, count(*) AS runs FROM m GROUP BY params_id) s CROSS JOIN param_values p CROSS JOIN "
    "names n "
    "WHERE p.params_id = s.params_id AND n.id = p.name_id GROUP BY n.name, p.value "
    "ORDER BY 1, 2, 5 DESC, 4 NULLS LAST, 3";

enum { PLACE_OF_APPS = 1, PLACE_OF_PARAMS = 5 };

static json_t *facet_value(struct rows *rows)
{
    char spelling[NUMBER_TEXT_BYTES];
    struct number number = db_number(rows, 3);
    bool is_number = number_format(number, spelling) && text_equal(spelling, db_text(rows, 2));
    return json_pack("{s:o, s:I}", "value",
                     is_number ? number_to_json(number) : json_string(db_text(rows, 2)), "runs",
                     (json_int_t)db_integer(rows, 4));
}

static int64_t count_in_cells(struct session *session, const struct filter *filter)
{
    struct sql sql = {.session = session};
    sql_add(&sql, "SELECT sum(r.runs) FROM cells r WHERE ");
    filter_add_names(&sql, filter);
    return sql_find(&sql);
}

int catalog_facets(struct store *store, const struct filter *filter, json_t *answer, struct error *error)
{
    struct session *session = store_begin_read(store, error);
    if (!session)
        return -1;
    struct sql sql = {.session = session};
    sql_add(&sql, "WITH m AS MATERIALIZED (SELECT r.id, r.app_id, r.machine_id, r.params_id, r.failed FROM "
                  "runs r WHERE ");
    filter_add(&sql, filter);
    sql_add(&sql, " ORDER BY r.sort_time DESC, r.id DESC LIMIT %d) %s", MAX_FACETED_RUNS, facet_counts);
    struct rows *rows = sql_query(&sql);
    json_t *facets = json_array(), *facet = NULL;
    int64_t runs = 0;
    for (int64_t place = 0; db_next(rows); place = db_integer(rows, 0)) {
        if (place != db_integer(rows, 0) ||
            !text_equal(db_text(rows, 1), json_string_value(json_object_get(facet, "name")))) {
            facet = json_pack("{s:s, s:s, s:[], s:b}", "name", db_text(rows, 1), "kind",
                              db_integer(rows, 0) == PLACE_OF_PARAMS ? "param" : "field", "values", "more",
                              false);
            json_array_append_new(facets, facet);
        }
        json_t *values = json_object_get(facet, "values");
        if (json_array_size(values) < MAX_FACET_VALUES)
            json_array_append_new(values, facet_value(rows));
        else
            json_object_set_new(facet, "more", json_true());
        runs += db_integer(rows, 0) == PLACE_OF_APPS ? db_integer(rows, 4) : 0;
    }
    db_finish(rows);
    json_object_set_new(answer, "runs", json_integer(runs));
    json_object_set_new(answer, "truncated", json_boolean(runs == MAX_FACETED_RUNS));
    if (!filter->where)
        json_object_set_new(answer, "total", json_integer(count_in_cells(session, filter)));
    json_object_set_new(answer, "facets", facets);
    return store_end_read(store, session, error);
}
