/* Stands between SQLite and the kernel, to count a commit's writes and to make each of them fail in turn. */
#include <errno.h>
#include <sqlite3.h>
#include <stdlib.h>
#include <unistd.h>

#include "server/store/db.h"
#include "tests/unit/server/suites.h"

enum { ROW_BYTES = 3000 }; /* so that each takes a page */

static struct arena memory;
static char directory[] = "/tmp/perfvault-log-XXXXXX";
static const char *path;
static struct db *writer;
static sqlite3 *outsider; /* as another program would open the file */
static struct error error;
static int writes, failing_write;

static ssize_t counted_write(int descriptor, const void *data, size_t length, off_t offset)
{
    if (++writes != failing_write)
        return pwrite(descriptor, data, length, offset);
    errno = ENOSPC;
    return -1;
}

/* SQLite uses one of the two, by how it was built. */
static void intercept_writes(sqlite3_syscall_ptr replacement)
{
    sqlite3_vfs *vfs = sqlite3_vfs_find(NULL);
    vfs->xSetSystemCall(vfs, "pwrite", replacement);
    vfs->xSetSystemCall(vfs, "pwrite64", replacement);
}

static int open_database(void **state)
{
    (void)state;
    assert_non_null(mkdtemp(directory));
    path = arena_format(&memory, "%s/log.db", directory);
    writer = db_open(path, DB_WRITE, &error);
    assert_true(writer && sqlite_choose_journal(writer));
    db_script(writer, "CREATE TABLE t (data BLOB)");
    intercept_writes((sqlite3_syscall_ptr)counted_write);
    return sqlite3_open(path, &outsider);
}

static int remove_database(void **state)
{
    (void)state;
    intercept_writes(NULL);
    sqlite3_close(outsider);
    db_close(writer);
    int status = unlink(path) | rmdir(directory);
    arena_release(&memory);
    return status;
}

static int commit_rows(int count, int failing)
{
    static const char data[ROW_BYTES] = "text";
    db_begin(writer, true);
    for (int i = 0; i < count; i++)
        db_insert(writer, "t", DB_VALUES(DB_BLOB(data, sizeof data)));
    writes = 0;
    failing_write = failing;
    int status = db_end(writer, &error);
    failing_write = 0;
    return status;
}

/* -1 if the file is damaged. */
static int rows_seen_outside(void)
{
    sqlite3_stmt *count;
    sqlite3_prepare_v2(outsider, "SELECT count(*) FROM t WHERE (SELECT * FROM pragma_integrity_check) = 'ok'",
                       -1, &count, NULL);
    int rows = sqlite3_step(count) == SQLITE_ROW ? sqlite3_column_int(count, 0) : -1;
    sqlite3_finalize(count);
    return rows;
}

static void a_commit_takes_few_writes_and_is_whole(void **state)
{
    (void)state;
    int rows = rows_seen_outside();
    assert_int_equal(commit_rows(20, 0), 0);
    assert_int_equal(writes, 1);
    assert_int_equal(commit_rows(300, 0), 0);
    assert_in_range(writes, 10, 11);
    assert_int_equal(rows_seen_outside(), rows + 320);
}

static void a_failed_write_fails_the_commit_and_harms_no_later_writer(void **state)
{
    (void)state;
    for (int failing = 1; failing <= 4; failing++) {
        int rows = rows_seen_outside();
        assert_int_equal(commit_rows(100, failing), -1);
        assert_int_equal(error.kind, ERROR_NO_SPACE);
        assert_int_equal(sqlite3_exec(outsider, "INSERT INTO t VALUES (zeroblob(500000))", NULL, NULL, NULL),
                         SQLITE_OK);
        assert_int_equal(commit_rows(1, 0), 0);
        assert_int_equal(rows_seen_outside(), rows + 2);
    }
}

/* More than the cache holds, so that pages reach the log before the commit, and are read back from it. */
static void a_transaction_larger_than_the_cache_is_whole_or_gone(void **state)
{
    (void)state;
    int rows = rows_seen_outside();
    assert_int_equal(commit_rows(3000, 2), -1);
    assert_int_equal(rows_seen_outside(), rows);
    assert_int_equal(commit_rows(3000, 0), 0);
    assert_int_equal(rows_seen_outside(), rows + 3000);
}

static void a_commit_is_written_even_if_no_sync_follows(void **state)
{
    (void)state;
    int rows = rows_seen_outside();
    db_script(writer, "PRAGMA synchronous = OFF");
    assert_int_equal(commit_rows(5, 0), 0);
    assert_int_equal(rows_seen_outside(), rows + 5);
}

int test_gathered_log(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_commit_takes_few_writes_and_is_whole),
        cmocka_unit_test(a_failed_write_fails_the_commit_and_harms_no_later_writer),
        cmocka_unit_test(a_transaction_larger_than_the_cache_is_whole_or_gone),
        cmocka_unit_test(a_commit_is_written_even_if_no_sync_follows),
    };
    return cmocka_run_group_tests_name("gathered log", tests, open_database, remove_database);
}
