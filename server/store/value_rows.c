#include "server/store/value_rows.h"

/* How many rows recent_values may hold. Every sort of the whole archive by a metric reads them all. */
enum { RECENT_VALUES_LIMIT = 8192 };

/* With this many values for each metric, a page of run_values is worth its write. */
enum { WORTHWHILE_VALUES_A_PAGE = 16 };

#define COLUMN_NAMES "metric_id, run_id, value, per_cycle"
enum { COLUMNS = 4 };
static const struct db_table settled_table = {"run_values", COLUMN_NAMES},
                             recent_table = {"recent_values", COLUMN_NAMES};

static bool is_small(const struct session *session, const int64_t *metric_ids, size_t count)
{
    size_t values = 0, pages = 0;
    for (size_t i = 0; i < count; i++) {
        size_t added = session->dictionary.metrics[metric_ids[i]]->new_value_count;
        values += added;
        pages += added > 0;
    }
    return values < pages * WORTHWHILE_VALUES_A_PAGE && values < RECENT_VALUES_LIMIT / 2;
}

/* One metric after another, as rows go in far quicker that way. */
static void insert_into(struct session *session, const struct db_table *table, const int64_t *metric_ids,
                        size_t count)
{
    struct db_value rows[DB_ROWS_AT_ONCE * COLUMNS], *row = rows;
    for (size_t i = 0; i < count; i++) {
        struct stored_metric *metric = session->dictionary.metrics[metric_ids[i]];
        for (size_t j = 0; j < metric->new_value_count; j++) {
            *row++ = DB_INTEGER(metric->id);
            *row++ = DB_INTEGER(metric->new_values[j].run_id);
            *row++ = DB_NUMBER(metric->new_values[j].value);
            *row++ = DB_NUMBER(metric->new_values[j].per_cycle);
            if (row == rows + COUNT_OF(rows)) {
                db_insert_rows(session->db, table, (struct db_values){rows, COUNT_OF(rows)}, DB_ROWS_AT_ONCE);
                row = rows;
            }
        }
        metric->new_values = NULL;
        metric->new_value_count = 0;
    }
    for (const struct db_value *left = rows; left < row; left += COLUMNS)
        db_insert(session->db, table, (struct db_values){left, COLUMNS});
}

static void settle_recent(struct db *db)
{
    db_run(db,
           "INSERT OR ROLLBACK INTO run_values (" COLUMN_NAMES ") SELECT " COLUMN_NAMES
           " FROM recent_values ORDER BY metric_id, run_id",
           DB_NO_VALUES);
    db_run(db, "DELETE FROM recent_values", DB_NO_VALUES);
}

void value_rows_write(struct session *session, const int64_t *metric_ids, size_t count)
{
    struct db *db = session->db;
    bool may_wait = db->driver->logs_whole_pages && is_small(session, metric_ids, count);
    insert_into(session, may_wait ? &recent_table : &settled_table, metric_ids, count);
    if (may_wait && db_find(db, "SELECT count(*) FROM recent_values", DB_NO_VALUES) >= RECENT_VALUES_LIMIT)
        settle_recent(db);
}
