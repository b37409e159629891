#include "server/store/tally.h"

#include <stdlib.h>
#include <string.h>

#include "server/store/dictionary.h"

#define CELL "app_id = ?2 AND machine_id = ?3"
#define CONFIGURATION CELL " AND params_id = ?4"
#define LATEST(where) "COALESCE((SELECT max(sort_time) FROM runs WHERE " where "), 0)"
#define ON_CONFLICT(table, key) \
    " ON CONFLICT (" key ") DO UPDATE SET runs = " table ".runs + excluded.runs, latest = excluded.latest"

static const char add_to_cell[] =
    "INSERT INTO cells VALUES (?2, ?3, ?1, " LATEST(CELL) ")" ON_CONFLICT("cells", "app_id, machine_id");
static const char add_to_configuration[] = "INSERT INTO configurations VALUES (?2, ?3, ?4, ?1, " LATEST(
    CONFIGURATION) ")" ON_CONFLICT("configurations", "app_id, machine_id, params_id");

static void add_tally(struct transaction *now, struct tally change)
{
    char key[3 * NUMBER_TEXT_BYTES], *end = key;
    int64_t ids[] = {change.app_id, change.machine_id, change.params_id};
    for (size_t i = 0; i < COUNT_OF(ids); i++)
        end = stpcpy(end + number_format(number_integer(ids[i]), end), " ");
    size_t at;
    if (lookup_find(&now->tallies_by_key, key, &at)) {
        now->tallies[at].new_runs += change.new_runs;
        return;
    }
    now->tallies = arena_grow(&now->memory, now->tallies, now->tally_count, sizeof *now->tallies);
    lookup_put(&now->tallies_by_key, &now->memory, arena_text(&now->memory, key), now->tally_count);
    now->tallies[now->tally_count++] = change;
}

void tally_run(struct session *session, int64_t app_id, int64_t machine_id, int64_t params_id, int change)
{
    if (!db_ok(session->db))
        return;
    add_tally(&session->now, (struct tally){app_id, machine_id, 0, change});
    add_tally(&session->now, (struct tally){app_id, machine_id, params_id, change});
}

void tally_metric(struct session *session, int64_t metric_id, int change)
{
    struct transaction *now = &session->now;
    struct stored_metric *metric = dictionary_metric(session, metric_id);
    if (!metric || !db_ok(session->db))
        return;
    if (!metric->new_runs) {
        now->counted_metrics =
            arena_grow(&now->memory, now->counted_metrics, now->counted_metric_count, sizeof(int64_t));
        now->counted_metrics[now->counted_metric_count++] = metric_id;
    }
    metric->new_runs += change;
}

void tally_add_value(struct session *session, int64_t metric_id, struct new_value value)
{
    struct stored_metric *metric = dictionary_metric(session, metric_id);
    if (!metric || !db_ok(session->db))
        return;
    tally_metric(session, metric_id, 1);
    metric->new_values =
        arena_grow(&session->now.memory, metric->new_values, metric->new_value_count, sizeof value);
    metric->new_values[metric->new_value_count++] = value;
}

static void flush_values(struct session *session)
{
    enum { COLUMNS = 4 };
    struct value rows[DB_ROWS_AT_ONCE * COLUMNS], *row = rows;
    for (size_t i = 0; i < session->now.counted_metric_count; i++) {
        struct stored_metric *metric = session->dictionary.metrics[session->now.counted_metrics[i]];
        for (size_t j = 0; j < metric->new_value_count; j++) {
            *row++ = DB_INTEGER(metric->id);
            *row++ = DB_INTEGER(metric->new_values[j].run_id);
            *row++ = DB_NUMBER(metric->new_values[j].value);
            *row++ = DB_NUMBER(metric->new_values[j].per_cycle);
            if (row == rows + COUNT_OF(rows)) {
                db_insert_rows(session->db, "run_values", (struct values){rows, COUNT_OF(rows)},
                               DB_ROWS_AT_ONCE);
                row = rows;
            }
        }
        metric->new_values = NULL;
        metric->new_value_count = 0;
    }
    for (const struct value *left = rows; left < row; left += COLUMNS)
        db_insert(session->db, "run_values", (struct values){left, COLUMNS});
}

static int compare_ids(const void *a, const void *b)
{
    return (*(const int64_t *)a > *(const int64_t *)b) - (*(const int64_t *)a < *(const int64_t *)b);
}

/* One statement for each stretch of ids that changed alike, which is usually one for all. */
static void flush_metrics(struct session *session)
{
    const int64_t *ids = session->now.counted_metrics;
    size_t count = session->now.counted_metric_count;
    struct stored_metric **metrics = session->dictionary.metrics;
    if (count)
        qsort(session->now.counted_metrics, count, sizeof *ids, compare_ids);
    flush_values(session);
    for (size_t first = 0, end; first < count; first = end) {
        int64_t change = metrics[ids[first]]->new_runs;
        for (end = first + 1;
             end < count && ids[end] <= ids[end - 1] + 1 && metrics[ids[end]]->new_runs == change;)
            end++;
        if (change)
            db_run(session->db, "UPDATE metrics SET runs = runs + ?1 WHERE id BETWEEN ?2 AND ?3",
                   DB_VALUES(DB_INTEGER(change), DB_INTEGER(ids[first]), DB_INTEGER(ids[end - 1])));
        for (size_t i = first; i < end; i++)
            metrics[ids[i]]->new_runs = 0;
    }
    session->now.counted_metric_count = 0;
}

void tally_flush(struct session *session)
{
    struct transaction *now = &session->now;
    if (!db_ok(session->db))
        return;
    flush_metrics(session);
    for (size_t i = 0; i < now->tally_count; i++) {
        const struct tally *tally = &now->tallies[i];
        bool is_cell = !tally->params_id;
        struct value items[] = {DB_INTEGER(tally->new_runs), DB_INTEGER(tally->app_id),
                                DB_INTEGER(tally->machine_id), DB_INTEGER(tally->params_id)};
        struct values values = {items, is_cell ? 3 : 4};
        db_run(session->db, is_cell ? add_to_cell : add_to_configuration, values);
        if (tally->new_runs <= 0)
            db_run(session->db,
                   is_cell ? "DELETE FROM cells WHERE runs = 0 AND ?1 <= 0 AND " CELL
                           : "DELETE FROM configurations WHERE runs = 0 AND ?1 <= 0 AND " CONFIGURATION,
                   values);
    }
    now->tally_count = 0;
    now->tallies_by_key = (struct lookup){0};
}

void tally_recount(struct session *session, const char *column, int64_t one_id, int64_t other_id)
{
    static const char *const tables[][2] = {{"cells", "app_id, machine_id"},
                                            {"configurations", "app_id, machine_id, params_id"}};
    struct arena *memory = &session->now.memory;
    struct values ids = DB_VALUES(DB_INTEGER(one_id), DB_INTEGER(other_id));
    tally_flush(session);
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        const char *table = tables[i][0], *key = tables[i][1];
        db_run(session->db, arena_format(memory, "DELETE FROM %s WHERE %s IN (?1, ?2)", table, column), ids);
        db_run(session->db,
               arena_format(memory,
                            "INSERT INTO %s SELECT %s, count(*), max(sort_time) FROM runs WHERE %s IN (?1, "
                            "?2) GROUP BY %s",
                            table, key, column, key),
               ids);
    }
}
