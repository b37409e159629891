/* Work on a whole archive. All but the first read one snapshot, and may run while a daemon serves it. */
#pragma once

#include "server/store/store.h"

/* Creates or migrates the archive as needed. One written by a newer version is refused untouched. */
struct store *maintenance_open(const struct store_options *options, struct error *error);

/* Writes an SQLite file, which appears only once it is whole and on disk. An existing file is never
 * overwritten. */
int maintenance_backup(const char *location, const char *path, struct error *error);
/* A path that is free; the caller frees it. */
char *maintenance_migration_backup_path(const char *location, int version, struct error *error);

/* Hears of a table's progress now and then, and once with `done`. */
typedef void copy_progress(const char *table, int64_t rows, bool done);
/* Copies every row into a new or empty archive, and compares the two before committing. `progress` may be
 * NULL. */
int maintenance_copy(const char *from, const char *to, copy_progress *progress, struct error *error);

struct verification {
    void (*report)(const char *problem);
    int64_t runs;
    int64_t problems;
};
/* Returns 0 if the check could be made, whatever it found. */
int maintenance_verify(const char *location, struct verification *verification, struct error *error);
