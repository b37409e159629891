#include "server/store/read/select.h"

#include "server/store/dictionary.h"
#include "server/store/read/filter_sql.h"

/* Runs are handed over in batches, so that many thousands need not be in memory at once. */
enum { VISIT_BATCH = 50 };

/* Each costs a query, and a filter may leave few of them. */
enum { MAX_CONFIGURATIONS_TRIED = 1000 };

static void add_configuration(struct sql *sql, int64_t app_id, int64_t machine_id, int64_t params_id)
{
    sql_add(sql, " AND r.app_id = ");
    sql_bind(sql, DB_INTEGER(app_id));
    sql_add(sql, " AND r.machine_id = ");
    sql_bind(sql, DB_INTEGER(machine_id));
    sql_add(sql, " AND r.params_id = ");
    sql_bind(sql, DB_INTEGER(params_id));
}

static void add_selection(struct sql *sql, const struct selection *selection, struct load_plan *plan)
{
    struct session *session = sql->session;
    const struct run *like = selection->configuration, *before = selection->before;
    filter_add(sql, &selection->filter);
    if (like)
        add_configuration(
            sql, like->app ? dictionary_named(session, &dictionary_apps, like->app, false) : 0,
            like->machine ? dictionary_named(session, &dictionary_machines, like->machine, false) : 0,
            dictionary_params(session, &like->params, false));
    if (before) {
        sql_add(sql, " AND (r.sort_time, r.id) < (");
        sql_bind(sql, DB_INTEGER(run_sort_time_us(before)));
        sql_add(sql, ", ");
        sql_bind(sql, DB_INTEGER(before->id ? before->id : INT64_MAX));
        sql_add(sql, ")");
    }
    if (selection->skip_failed)
        sql_add(sql, " AND r.failed = 0");
    if (selection->having) {
        struct node name = {.kind = NODE_NAME, .text = selection->having, .scope = SCOPE_METRICS};
        plan->headline_only =
            selection->only_that_metric &&
            (!reference_resolve(session, &name).is_computed || vocabulary_is_headline(name.text));
        plan->named = (struct texts){(const char **)&selection->having, 1};
        sql_add(sql, " AND ");
        filter_add_value(sql, &name);
        sql_add(sql, " IS NOT NULL");
    }
}

/* Runs the statement so far, newest first. The ids last until the transaction ends. */
static int64_t *newest_ids(struct sql *sql, size_t limit, size_t *count)
{
    int64_t *ids = NULL;
    sql_add(sql, " ORDER BY r.sort_time DESC, r.id DESC LIMIT ");
    sql_bind(sql, DB_INTEGER(limit < INT64_MAX ? limit : INT64_MAX));
    struct db_rows *rows = sql_query(sql);
    for (*count = 0; db_next(rows);)
        ARENA_APPEND(&sql->session->now.memory, ids, *count, db_integer(rows, 0));
    db_finish(rows);
    return ids;
}

int store_visit(struct store *store, const struct selection *selection, run_visitor *visit, void *context,
                struct error *error)
{
    struct session *session = store_begin_read(store, error);
    if (!session)
        return -1;
    struct sql sql = {.session = session, .is_repeated = selection->configuration != NULL};
    struct load_plan plan = {selection->load};
    size_t count;
    sql_add(&sql, "SELECT r.id FROM runs r WHERE ");
    add_selection(&sql, selection, &plan);
    const int64_t *ids = newest_ids(&sql, selection->limit, &count);
    size_t batch = selection->load & (LOAD_REGIONS | LOAD_SERIES) ? 1 : VISIT_BATCH;
    int status = 0;
    for (size_t done = 0; done < count && status == 0 && db_ok(session->db); done += batch) {
        struct runs runs = {0};
        load_runs(session, ids + done, count - done < batch ? count - done : batch, &plan, &runs);
        for (size_t i = 0; i < runs.count && status == 0 && db_ok(session->db); i++) {
            status = visit(runs.items[i], context, error);
            runs.items[i] = NULL;
        }
        runs_release(&runs);
    }
    return store_end_read(store, session, error) < 0 || status < 0 ? -1 : 0;
}

static int keep_run(struct run *run, void *runs, struct error *error)
{
    (void)error;
    runs_add(runs, run);
    return 0;
}

int store_select(struct store *store, const struct selection *selection, struct runs *runs,
                 struct error *error)
{
    return store_visit(store, selection, keep_run, runs, error);
}

int store_recent_configurations(struct store *store, const struct filter *filter, size_t min_runs,
                                size_t limit, struct runs *runs, struct error *error)
{
    struct session *session = store_begin_read(store, error);
    if (!session)
        return -1;
    struct sql sql = {.session = session};
    sql_add(&sql, "SELECT r.app_id, r.machine_id, r.params_id FROM configurations r WHERE ");
    filter_add_names(&sql, filter);
    sql_add(&sql, " AND r.runs >= %zu ORDER BY r.latest DESC, 1, 2, 3 LIMIT %zu", min_runs,
            filter->where ? MAX_CONFIGURATIONS_TRIED : limit);
    struct db_rows *rows = sql_query(&sql);
    for (size_t found = 0, count; found < limit && db_next(rows); found += count) {
        struct sql newest = {.session = session, .is_repeated = true};
        sql_add(&newest, "SELECT r.id FROM runs r WHERE ");
        filter_add(&newest, &(struct filter){.where = filter->where});
        add_configuration(&newest, db_integer(rows, 0), db_integer(rows, 1), db_integer(rows, 2));
        const int64_t *id = newest_ids(&newest, 1, &count);
        load_runs(session, id, count, &(struct load_plan){0}, runs);
    }
    db_finish(rows);
    return store_end_read(store, session, error);
}
