#include "server/store/catalog/tables.h"

#include <stdio.h>
#include <string.h>

#include "common/run/run_json.h"
#include "common/util/timestamp.h"

static json_t *read_column(struct rows *rows, int column, char mark)
{
    char time[TIMESTAMP_TEXT_BYTES];
    if (mark != '#' && mark != '@')
        return db_text(rows, column) ? json_string(db_text(rows, column)) : NULL;
    struct number number = db_number(rows, column);
    if (!number_present(number))
        return NULL;
    return mark == '#' ? number_to_json(number) : json_string(timestamp_format(number.integer, time));
}

json_t *tables_row(struct rows *rows, const char *keys)
{
    json_t *object = json_object();
    for (int column = 0; *keys; column++, keys += strspn(keys, " ")) {
        char key[32];
        size_t length = strcspn(keys, " ");
        snprintf(key, sizeof key, "%.*s", (int)length, keys);
        keys += length;
        json_t *value = read_column(rows, column, key[0]);
        if (value)
            json_object_set_new(object, key + strspn(key, "#@"), value);
    }
    return object;
}

int tables_read(struct store *store, const char *sql, const char *keys, json_t *array, struct error *error)
{
    struct session *session = store_begin_read(store, error);
    if (!session)
        return -1;
    struct rows *rows = db_query(session->db, sql, DB_NO_VALUES);
    while (db_next(rows))
        json_array_append_new(array, tables_row(rows, keys));
    db_finish(rows);
    return store_end_read(store, session, error);
}
