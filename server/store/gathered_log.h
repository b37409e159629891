/* An SQLite VFS that is the default one, but for sending a commit's pages to the write-ahead log in few large
 * writes, where SQLite makes two for each page. The bytes and the syncs are the same. */
#pragma once

#include <sqlite3.h>

/* Registers the VFS at first use. */
const char *gathered_log_vfs(void);

/* These go around a COMMIT. Gathering ends with the commit's last page, or a sync before that, so nothing is
 * held once a commit is visible. What a failed commit held is dropped: written later, it could land on
 * another writer's pages. */
void gathered_log_begin(sqlite3 *handle);
void gathered_log_end(sqlite3 *handle);
