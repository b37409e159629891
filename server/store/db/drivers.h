/* Opening a database with the driver that its location calls for. */
#pragma once

#include "server/store/db/db.h"

/* Call it once, before any database is opened. */
void db_sqlite_start(void);

bool db_is_postgresql(const char *location);
struct db *db_open(const char *location, enum db_mode mode, struct error *error);
struct db *db_sqlite_open(const char *path, enum db_mode mode, struct error *error);
struct db *db_postgresql_open(const char *url, enum db_mode mode, struct error *error);

/* Chooses the journal of an SQLite database that is about to be served, and returns whether that is WAL. */
bool db_sqlite_choose_journal(struct db *db);
