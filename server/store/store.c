/* Opening the archive, the pool of readers, and group commit.
 *
 * There is one writing connection. A thread with a job queues it; whichever queued thread finds the
 * connection free takes all the waiting jobs, runs them in one transaction and wakes their owners after the
 * commit. A lone upload so costs no hand-over between threads, and many share one sync. */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <time.h>
#include <unistd.h>

#include "server/store/db/migrate.h"
#include "server/store/maintenance/maintenance.h"
#include "server/store/session.h"

/* More readers than this only take turns on the cores and the disk, and each has a cache of its own. */
enum { MAX_READERS = 8, READER_WAIT_SECONDS = 10 };

struct queued_job {
    write_job *run;
    void *context;
    struct error *error;
    bool failed;
    bool done;
    pthread_cond_t wake;
    struct queued_job *next;
};

struct store {
    struct store_options options;
    struct digest admin_digest;
    int lock_descriptor;
    struct session *writer; /* used by the thread that set `writing` */

    pthread_mutex_t mutex; /* guards all that follows, and `done` of queued jobs */
    pthread_cond_t reader_returned;
    struct session *idle_readers;
    int reader_count;
    struct queued_job *queue, **queue_end;
    int queue_length;
    bool writing;
};

struct digest *store_admin_digest(struct store *store)
{
    return &store->admin_digest;
}

static void notify(const struct store *store, char *message)
{
    if (store->options.notice)
        store->options.notice(message);
    free(message);
}

/* A file of its own, since closing any descriptor of the database would drop SQLite's locks. */
static int claim_file(struct store *store, struct error *error)
{
    const char *location = store->options.location;
    char *real = realpath(location, NULL), *path = memory_format("%s.lock", real ? real : location);
    int status = 0;
    store->lock_descriptor = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (store->lock_descriptor < 0)
        status = error_set(error, ERROR_SYSTEM, "cannot create %s: %s", path, strerror(errno));
    else if (flock(store->lock_descriptor, LOCK_EX | LOCK_NB) < 0)
        status =
            errno == EWOULDBLOCK
                ? error_set(error, ERROR_CONFLICT,
                            "another perfvaultd is serving %s; use that one, stop it, or give another --db",
                            location)
                : error_set(error, ERROR_SYSTEM,
                            "cannot lock %s: %s; keep the archive on a file system with locks", path,
                            strerror(errno));
    free(path);
    free(real);
    return status;
}

static int inspect_version(const char *location, struct error *error)
{
    if (!db_is_postgresql(location) && access(location, F_OK) < 0)
        return 0;
    struct db *db = db_open(location, DB_INSPECT, error);
    if (!db)
        return -1;
    db_begin(db, false);
    int version = migrate_read_version(db);
    int status = db_end(db, error);
    db_close(db);
    return status < 0 ? -1 : version;
}

static int back_up_before_migration(struct store *store, int version, struct error *error)
{
    char *path = maintenance_migration_backup_path(store->options.location, version, error);
    if (!path)
        return -1;
    int status = maintenance_backup(store->options.location, path, error);
    if (status < 0)
        error_add_context(error, "the archive was not upgraded, as it could not be backed up first");
    else
        notify(store, memory_format("upgrading the archive from schema %d to %d; the old one is kept as %s",
                                    version, migration_count, path));
    free(path);
    return status;
}

static int prepare(struct store *store, struct error *error)
{
    const char *location = store->options.location;
    bool is_file = !db_is_postgresql(location);
    int version = inspect_version(location, error);
    if (version < 0 || (is_file && claim_file(store, error) < 0))
        return -1;
    if (version && version < migration_count && back_up_before_migration(store, version, error) < 0)
        return -1;
    store->writer = session_open(location, DB_WRITE, error);
    if (!store->writer)
        return -1;
    struct db *db = store->writer->db;
    if (is_file && !sqlite_choose_journal(db))
        notify(store,
               memory_format(
                   "%s is on a network file system, so it uses a rollback journal; a local disk is faster",
                   location));
    if (!db_ok(db)) {
        *error = db->error;
        return -1;
    }
    session_begin(store->writer, true);
    migrate_to(db, migration_count);
    return session_end(store->writer, error);
}

struct store *store_open(const struct store_options *options, struct error *error)
{
    struct store *store = memory_alloc(1, sizeof *store);
    *store = (struct store){.options = *options,
                            .lock_descriptor = -1,
                            .mutex = PTHREAD_MUTEX_INITIALIZER,
                            .reader_returned = PTHREAD_COND_INITIALIZER,
                            .queue_end = &store->queue};
    if (prepare(store, error) == 0)
        return store;
    store_close(store);
    return NULL;
}

void store_close(struct store *store)
{
    if (!store)
        return;
    for (struct session *reader = store->idle_readers, *next; reader; reader = next) {
        next = reader->next_idle;
        session_close(reader);
    }
    session_close(store->writer);
    if (store->lock_descriptor >= 0)
        close(store->lock_descriptor);
    free(store);
}

/* NULL gives up a place in the pool. */
static void return_reader(struct store *store, struct session *reader)
{
    pthread_mutex_lock(&store->mutex);
    if (reader) {
        reader->next_idle = store->idle_readers;
        store->idle_readers = reader;
    } else {
        store->reader_count--;
    }
    pthread_cond_signal(&store->reader_returned);
    pthread_mutex_unlock(&store->mutex);
}

static struct session *borrow_reader(struct store *store, struct error *error)
{
    struct timespec deadline = {.tv_sec = time(NULL) + READER_WAIT_SECONDS};
    bool timed_out = false;
    pthread_mutex_lock(&store->mutex);
    while (!store->idle_readers && store->reader_count == MAX_READERS && !timed_out)
        timed_out = pthread_cond_timedwait(&store->reader_returned, &store->mutex, &deadline) == ETIMEDOUT;
    struct session *reader = store->idle_readers;
    bool may_open = !reader && store->reader_count < MAX_READERS;
    if (reader)
        store->idle_readers = reader->next_idle;
    store->reader_count += may_open;
    pthread_mutex_unlock(&store->mutex);

    if (!reader && !may_open)
        error_format(error, ERROR_UNAVAILABLE,
                     "the limit of %d queries at once is reached; try again shortly", MAX_READERS);
    if (may_open && !(reader = session_open(store->options.location, DB_READ, error)))
        return_reader(store, NULL);
    return reader;
}

struct session *store_begin_read(struct store *store, struct error *error)
{
    struct session *reader = borrow_reader(store, error);
    if (reader) {
        reader->db->timeout_ms = store->options.query_timeout_ms;
        session_begin(reader, false);
    }
    return reader;
}

int store_end_read(struct store *store, struct session *session, struct error *error)
{
    int status = session_end(session, error);
    return_reader(store, session);
    return status;
}

int store_ping(struct store *store, struct error *error)
{
    struct session *session = store_begin_read(store, error);
    if (!session)
        return -1;
    db_find(session->db, "SELECT highest_deleted_id FROM archive", DB_NO_VALUES);
    return store_end_read(store, session, error);
}

static bool is_refusal(const struct error *error)
{
    return error->kind != ERROR_UNAVAILABLE && error->kind != ERROR_NO_SPACE;
}

/* Returns false if a job failed after changing something: all is rolled back, and the others must run again.
 * That is rare, and cheaper than a savepoint for every job. */
static bool try_group(struct session *writer, struct queued_job *group)
{
    struct db *db = writer->db;
    struct error error;
    session_begin(writer, true);
    for (struct queued_job *job = group; job && db_ok(db); job = job->next) {
        if (job->failed)
            continue;
        size_t changes = db->changes;
        job->run(writer, job->context);
        if (db_ok(db) || !is_refusal(&db->error))
            continue;
        job->failed = true;
        *job->error = db->error;
        if (db->changes != changes || db->error.kind == ERROR_SYSTEM) {
            session_end(writer, &error);
            return false;
        }
        db->error.kind = ERROR_NONE;
    }
    if (session_end(writer, &error) == 0)
        return true;
    for (struct queued_job *job = group; job; job = job->next)
        if (!job->failed) {
            job->failed = true;
            *job->error = error;
        }
    return true;
}

/* Called with the mutex held, which it drops while it writes. */
static void write_queued_jobs(struct store *store)
{
    struct queued_job *group = store->queue;
    store->queue = NULL;
    store->queue_end = &store->queue;
    store->queue_length = 0;
    store->writing = true;
    pthread_mutex_unlock(&store->mutex);
    while (!try_group(store->writer, group))
        continue;
    pthread_mutex_lock(&store->mutex);
    store->writing = false;
    for (struct queued_job *job = group; job; job = job->next) {
        job->done = true;
        pthread_cond_signal(&job->wake);
    }
    if (store->queue)
        pthread_cond_signal(&store->queue->wake);
}

int store_write(struct store *store, write_job *job, void *context, struct error *error)
{
    struct queued_job queued = {
        .run = job, .context = context, .error = error, .wake = PTHREAD_COND_INITIALIZER};
    pthread_mutex_lock(&store->mutex);
    if (store->queue_length >= store->options.write_queue_limit) {
        pthread_mutex_unlock(&store->mutex);
        return error_set(error, ERROR_UNAVAILABLE, "the write queue is at its limit of %d; try again shortly",
                         store->options.write_queue_limit);
    }
    *store->queue_end = &queued;
    store->queue_end = &queued.next;
    store->queue_length++;
    while (!queued.done)
        if (store->writing)
            pthread_cond_wait(&queued.wake, &store->mutex);
        else
            write_queued_jobs(store);
    pthread_mutex_unlock(&store->mutex);
    pthread_cond_destroy(&queued.wake);
    /* NOLINTNEXTLINE(clang-analyzer-core.StackAddressEscape): a job that is done has left the queue. */
    return queued.failed ? -1 : 0;
}
