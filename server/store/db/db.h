/* A thin layer over SQLite and PostgreSQL. Statements are written once, with ?1, ?2 for their values.
 *
 * A connection remembers its first error, and does nothing more until the transaction ends: queries find no
 * rows and writes are dropped. Code may therefore go straight on, since whoever ends the transaction reports
 * that error in place of any result. One thread at a time may use a connection. */
#pragma once

#include "common/util/buffer.h"
#include "common/util/number.h"

enum value_kind { VALUE_INTEGER, VALUE_NUMBER, VALUE_TEXT, VALUE_BLOB };

/* An absent number, or NULL bytes, is SQL's NULL. Bytes are borrowed until the statement is done. */
struct value {
    enum value_kind kind;
    struct number number;
    const void *bytes;
    size_t length; /* of a blob */
};

#define DB_INTEGER(whole) ((struct value){VALUE_INTEGER, number_integer((int64_t)(whole))})
#define DB_OPTIONAL_INTEGER(number) ((struct value){VALUE_INTEGER, number})
#define DB_NUMBER(number) ((struct value){VALUE_NUMBER, db_settle_number(number)})
#define DB_TEXT(text) ((struct value){VALUE_TEXT, .bytes = (text)})
#define DB_BLOB(data, size) ((struct value){VALUE_BLOB, .bytes = (data), .length = (size)})

/* A large real that is whole becomes that integer, as SQLite would store it, so that PostgreSQL holds the
 * same. */
struct number db_settle_number(struct number number);

struct values {
    const struct value *items;
    size_t count;
};

#define DB_VALUES(...) \
    ((struct values){(struct value[]){__VA_ARGS__}, COUNT_OF(((struct value[]){__VA_ARGS__}))})
#define DB_NO_VALUES ((struct values){0})

enum db_mode {
    DB_READ,    /* the database must exist */
    DB_INSPECT, /* the same, and closing it leaves the file as it is */
    DB_WRITE,
};

struct db {
    const struct driver *driver;
    struct error error;
    size_t changes;   /* how many writes have been tried */
    int timeout_ms;   /* for the queries of one reading transaction; 0 for none */
    const char *name; /* for messages: a path, or a server and database without credentials */
};

struct rows {
    struct db *db;
};

struct driver {
    /* Pairs of a word in a migration and its spelling, ending in NULL. */
    const char *const *words;
    /* Creates what queries need besides tables; run once, with the first migration. */
    const char *setup;
    const char *count_tables_named; /* tables whose name is LIKE ?1 */
    const char *match_operator;
    bool logs_whole_pages; /* so a commit costs by the pages that it touches, not by its rows */
    /* Appends a pattern with * and ? in the form that match_operator takes. */
    void (*add_pattern)(struct buffer *out, const char *pattern);

    void (*close)(struct db *db);
    /* Returns false if the connection had to be made anew. */
    bool (*begin)(struct db *db, bool writing);
    void (*commit)(struct db *db);
    void (*rollback)(struct db *db);
    void (*script)(struct db *db, const char *sql);
    struct rows *(*query)(struct db *db, const char *sql, struct values values, bool streaming);
    void (*insert)(struct db *db, const char *table, struct values values, size_t row_count);
    bool (*next)(struct rows *rows);
    struct value (*column)(struct rows *rows, int column, enum value_kind kind);
    void (*finish)(struct rows *rows);
};

bool db_is_postgresql(const char *location);
struct db *db_open(const char *location, enum db_mode mode, struct error *error);
struct db *sqlite_open(const char *path, enum db_mode mode, struct error *error);
struct db *postgresql_open(const char *url, enum db_mode mode, struct error *error);
void db_close(struct db *db);

/* Chooses the journal of an SQLite database that is about to be served; returns whether that is WAL. */
bool sqlite_choose_journal(struct db *db);

/* Writing transactions exclude each other, also between daemons. Returns false after a reconnection. */
bool db_begin(struct db *db, bool writing);
/* Commits, or rolls back and hands over the remembered error. */
int db_end(struct db *db, struct error *error);

static inline bool db_ok(const struct db *db)
{
    return db->error.kind == ERROR_NONE;
}

/* Remembers an error, unless there is one already. */
void db_fail(struct db *db, enum error_kind kind, const char *format, ...) PRINTF_LIKE(3, 4);

/* Several statements, without values. */
void db_script(struct db *db, const char *sql);
void db_run(struct db *db, const char *sql, struct values values);
/* Adds a row with a value for each column. It may be held back until a statement names the table, or the
 * commit. `table` must outlive the transaction. */
void db_insert(struct db *db, const char *table, struct values row);
/* The same for several rows, one after another in `values`. */
enum { DB_ROWS_AT_ONCE = 25 };
void db_insert_rows(struct db *db, const char *table, struct values values, size_t row_count);
/* The first column of the first row; 0 if there is none. */
int64_t db_find(struct db *db, const char *sql, struct values values);

/* Rows must be passed to db_finish. All functions accept the NULL that follows an error. */
struct rows *db_query(struct db *db, const char *sql, struct values values);
/* For results too large for memory. No other statement may run until it is finished. */
struct rows *db_stream(struct db *db, const char *sql);
bool db_next(struct rows *rows);
void db_finish(struct rows *rows);

/* Columns count from 0. Text and blobs are borrowed until the next row; NULL gives 0, absent or NULL. */
struct value db_column(struct rows *rows, int column, enum value_kind kind);
int64_t db_integer(struct rows *rows, int column);
struct number db_number(struct rows *rows, int column);
const char *db_text(struct rows *rows, int column);
