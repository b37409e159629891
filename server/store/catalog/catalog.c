/* The lists of what the archive holds. They read tallies, so their cost does not grow with the runs. */
#include "server/store/catalog/catalog.h"

#include "common/util/text.h"
#include "server/store/catalog/tables.h"

/* Enough for completing a filter; an archive may hold a tag for every run. */
#define MAX_NAMES "5000"

int catalog_apps(struct store *store, json_t *apps, struct error *error)
{
    return tables_read(
        store,
        "SELECT a.name, sum(c.runs) FROM cells c JOIN apps a ON a.id = c.app_id GROUP BY a.folded, a.name "
        "ORDER BY a.folded, a.name",
        "name #runs", apps, error);
}

int catalog_cells(struct store *store, json_t *cells, struct error *error)
{
    return tables_read(
        store,
        "SELECT a.name, m.name, c.runs, c.latest FROM cells c JOIN apps a ON a.id = c.app_id JOIN machines m "
        "ON m.id = c.machine_id ORDER BY a.folded, a.name, m.folded, m.name",
        "app machine #runs @latest", cells, error);
}

int catalog_machines(struct store *store, json_t *machines, struct error *error)
{
    struct session *session = store_begin_read(store, error);
    if (!session)
        return -1;
    struct rows *rows = db_query(
        session->db,
        "SELECT m.name, COALESCE(c.runs, 0), m.description, a.pattern FROM machines m LEFT JOIN "
        "(SELECT machine_id, sum(runs) AS runs FROM cells GROUP BY machine_id) c ON c.machine_id = m.id "
        "LEFT JOIN machine_aliases a ON a.machine_id = m.id WHERE c.runs > 0 OR m.description IS NOT "
        "NULL OR a.pattern IS NOT NULL ORDER BY m.folded, m.name, a.position",
        DB_NO_VALUES);
    for (json_t *machine = NULL; db_next(rows);) {
        if (!text_equal(db_text(rows, 0), json_string_value(json_object_get(machine, "name")))) {
            machine = tables_row(rows, "name #runs description");
            json_object_set_new(machine, "aliases", json_array());
            json_array_append_new(machines, machine);
        }
        if (db_text(rows, 3))
            json_array_append_new(json_object_get(machine, "aliases"), json_string(db_text(rows, 3)));
    }
    db_finish(rows);
    return store_end_read(store, session, error);
}

static void describe_metric(json_t *metric)
{
    const char *name = json_string_value(json_object_get(metric, "name"));
    const struct term *term = vocabulary_find(name);
    json_object_set_new(
        metric, "group",
        json_string(vocabulary_group(name, json_string_value(json_object_get(metric, "unit")))));
    if (term)
        json_object_set_new(metric, "description", json_string(term->description));
}

int catalog_metrics(struct store *store, json_t *metrics, struct error *error)
{
    int status = tables_read(
        store,
        "SELECT name, sum(runs), NULLIF(unit, '') AS unit, max(better), NULL, NULL FROM metrics WHERE runs > "
        "0 "
        "AND name NOT IN (SELECT name FROM definitions) GROUP BY name, metrics.unit UNION ALL SELECT name, "
        "NULL, unit, better, description, formula FROM definitions ORDER BY name, unit NULLS FIRST",
        "name #runs unit better description formula", metrics, error);
    for (size_t i = 0; i < json_array_size(metrics); i++)
        describe_metric(json_array_get(metrics, i));
    return status;
}

int catalog_names(struct store *store, json_t *answer, struct error *error)
{
    static const char *const kinds[] = {"params", "env", "tags"};
    struct session *session = store_begin_read(store, error);
    if (!session)
        return -1;
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        json_t *names = json_array();
        struct rows *rows =
            db_query(session->db, "SELECT name FROM names WHERE kind = ?1 ORDER BY name LIMIT " MAX_NAMES,
                     DB_VALUES(DB_TEXT(kinds[i])));
        while (db_next(rows))
            json_array_append_new(names, json_string(db_text(rows, 0)));
        db_finish(rows);
        json_object_set_new(answer, kinds[i], names);
    }
    return store_end_read(store, session, error);
}

int64_t catalog_count_runs(json_t *cells)
{
    int64_t runs = 0;
    for (size_t i = 0; i < json_array_size(cells); i++)
        runs += json_integer_value(json_object_get(json_array_get(cells, i), "runs"));
    return runs;
}
