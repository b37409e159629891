/* Builds a statement. Only fixed text and ids from the database go into it; users' text is bound. */
#pragma once

#include "server/store/session.h"

/* Start with {.session = session}. */
struct sql {
    struct session *session;
    struct buffer text;
    struct db_value *values;
    size_t value_count;
    int definition_depth;
    bool is_repeated; /* one of many, each for one configuration, so little may be spent on any */
};

void sql_add(struct sql *sql, const char *format, ...) PRINTF_LIKE(2, 3);
/* Each adds a placeholder. Text must last until the transaction ends. */
void sql_bind(struct sql *sql, struct db_value value);
void sql_bind_number(struct sql *sql, struct number number);
/* Runs the statement, and releases its text. */
struct db_rows *sql_query(struct sql *sql);
/* The same for the first column of the first row, which is 0 if there is none. */
int64_t sql_find(struct sql *sql);
/* The same for a statement that writes. */
void sql_run(struct sql *sql);
