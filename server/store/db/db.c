#include "server/store/db/db.h"

#include <math.h>
#include <stdio.h>

#include "common/util/text.h"
#include "config.h"

struct number db_settle_number(struct number number)
{
    bool is_whole = number.kind == NUMBER_REAL && fabs(number.real) >= 0x1p53 && fabs(number.real) < 0x1p63;
    return is_whole ? number_integer((int64_t)number.real) : number;
}

bool db_is_postgresql(const char *location)
{
    return text_starts_with(location, "postgresql://") || text_starts_with(location, "postgres://");
}

struct db *db_open(const char *location, enum db_mode mode, struct error *error)
{
    if (!db_is_postgresql(location))
        return sqlite_open(location, mode, error);
#ifdef HAVE_POSTGRESQL
    return postgresql_open(location, mode, error);
#else
    error_format(error, ERROR_USAGE,
                 "this perfvaultd has no PostgreSQL; install libpq and build it --with-postgresql");
    return NULL;
#endif
}

void db_close(struct db *db)
{
    if (db)
        db->driver->close(db);
}

bool db_begin(struct db *db, bool writing)
{
    db->error.kind = ERROR_NONE;
    return db->driver->begin(db, writing);
}

int db_end(struct db *db, struct error *error)
{
    if (db_ok(db))
        db->driver->commit(db);
    if (db_ok(db))
        return 0;
    *error = db->error;
    db->driver->rollback(db);
    db->error.kind = ERROR_NONE;
    return -1;
}

void db_fail(struct db *db, enum error_kind kind, const char *format, ...)
{
    if (!db_ok(db))
        return;
    char message[ERROR_MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    error_format(&db->error, kind, "%s", message);
}

void db_script(struct db *db, const char *sql)
{
    if (!db_ok(db))
        return;
    db->changes++;
    db->driver->script(db, sql);
}

void db_run(struct db *db, const char *sql, struct values values)
{
    db->changes += db_ok(db);
    db_find(db, sql, values);
}

void db_insert(struct db *db, const char *table, struct values row)
{
    db_insert_rows(db, table, row, 1);
}

void db_insert_rows(struct db *db, const char *table, struct values values, size_t row_count)
{
    if (!db_ok(db))
        return;
    db->changes++;
    db->driver->insert(db, table, values, row_count);
}

int64_t db_find(struct db *db, const char *sql, struct values values)
{
    struct rows *rows = db_query(db, sql, values);
    int64_t found = db_next(rows) ? db_integer(rows, 0) : 0;
    db_finish(rows);
    return found;
}

struct rows *db_query(struct db *db, const char *sql, struct values values)
{
    return db_ok(db) ? db->driver->query(db, sql, values, false) : NULL;
}

struct rows *db_stream(struct db *db, const char *sql)
{
    return db_ok(db) ? db->driver->query(db, sql, DB_NO_VALUES, true) : NULL;
}

bool db_next(struct rows *rows)
{
    return rows && db_ok(rows->db) && rows->db->driver->next(rows);
}

void db_finish(struct rows *rows)
{
    if (rows)
        rows->db->driver->finish(rows);
}

struct value db_column(struct rows *rows, int column, enum value_kind kind)
{
    return rows->db->driver->column(rows, column, kind);
}

int64_t db_integer(struct rows *rows, int column)
{
    struct number number = db_column(rows, column, VALUE_INTEGER).number;
    return number.kind == NUMBER_INTEGER ? number.integer : 0;
}

struct number db_number(struct rows *rows, int column)
{
    return db_column(rows, column, VALUE_NUMBER).number;
}

const char *db_text(struct rows *rows, int column)
{
    return db_column(rows, column, VALUE_TEXT).bytes;
}
