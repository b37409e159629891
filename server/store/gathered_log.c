#include "server/store/gathered_log.h"

#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"

/* The Unix VFS takes less than 128 KiB at a time. */
enum { MAX_HELD_BYTES = 126 << 10, FRAME_HEADER_BYTES = 24 };

/* The default VFS's own file follows it in memory. */
struct log {
    sqlite3_file file;
    bool gathering;
    bool last_page_is_next;
    char *held;
    int held_bytes;
    sqlite3_int64 held_offset;
};

static sqlite3_vfs *default_vfs, gathering_vfs;

static sqlite3_file *real(sqlite3_file *file)
{
    return (sqlite3_file *)((struct log *)file + 1);
}

static int write_held(sqlite3_file *file)
{
    struct log *log = (struct log *)file;
    int length = log->held_bytes;
    log->held_bytes = 0;
    return length ? real(file)->pMethods->xWrite(real(file), log->held, length, log->held_offset) : SQLITE_OK;
}

static int stop_gathering(sqlite3_file *file)
{
    ((struct log *)file)->gathering = false;
    return write_held(file);
}

/* In the header of a commit's last frame, and of no other, the second word is the database's size. */
static bool announces_last_page(const char *data, int length)
{
    return length == FRAME_HEADER_BYTES && memcmp(data + 4, "\0\0\0\0", 4) != 0;
}

static int write_log(sqlite3_file *file, const void *data, int length, sqlite3_int64 offset)
{
    struct log *log = (struct log *)file;
    bool follows = offset == log->held_offset + log->held_bytes && length <= MAX_HELD_BYTES - log->held_bytes;
    int status = follows ? SQLITE_OK : write_held(file);
    if (status != SQLITE_OK)
        return status;
    if (!log->gathering || length > MAX_HELD_BYTES)
        return real(file)->pMethods->xWrite(real(file), data, length, offset);
    if (!log->held)
        log->held = memory_alloc(MAX_HELD_BYTES, 1);
    if (!log->held_bytes)
        log->held_offset = offset;
    memcpy(log->held + log->held_bytes, data, (size_t)length);
    log->held_bytes += length;
    if (log->last_page_is_next)
        return stop_gathering(file);
    log->last_page_is_next = announces_last_page(data, length);
    return SQLITE_OK;
}

static int sync_log(sqlite3_file *file, int flags)
{
    int status = stop_gathering(file);
    return status == SQLITE_OK ? real(file)->pMethods->xSync(real(file), flags) : status;
}

static int read_log(sqlite3_file *file, void *data, int length, sqlite3_int64 offset)
{
    int status = write_held(file);
    return status == SQLITE_OK ? real(file)->pMethods->xRead(real(file), data, length, offset) : status;
}

static int truncate_log(sqlite3_file *file, sqlite3_int64 size)
{
    int status = write_held(file);
    return status == SQLITE_OK ? real(file)->pMethods->xTruncate(real(file), size) : status;
}

static int measure_log(sqlite3_file *file, sqlite3_int64 *size)
{
    int status = write_held(file);
    return status == SQLITE_OK ? real(file)->pMethods->xFileSize(real(file), size) : status;
}

static int close_log(sqlite3_file *file)
{
    free(((struct log *)file)->held);
    return real(file)->pMethods->xClose(real(file));
}

static int lock_log(sqlite3_file *file, int level)
{
    return real(file)->pMethods->xLock(real(file), level);
}

static int unlock_log(sqlite3_file *file, int level)
{
    return real(file)->pMethods->xUnlock(real(file), level);
}

static int check_lock(sqlite3_file *file, int *is_reserved)
{
    return real(file)->pMethods->xCheckReservedLock(real(file), is_reserved);
}

static int control_log(sqlite3_file *file, int operation, void *argument)
{
    return real(file)->pMethods->xFileControl(real(file), operation, argument);
}

static int sector_size(sqlite3_file *file)
{
    return real(file)->pMethods->xSectorSize(real(file));
}

static int device_characteristics(sqlite3_file *file)
{
    return real(file)->pMethods->xDeviceCharacteristics(real(file));
}

static const sqlite3_io_methods log_methods = {
    .iVersion = 1,
    .xClose = close_log,
    .xRead = read_log,
    .xWrite = write_log,
    .xTruncate = truncate_log,
    .xSync = sync_log,
    .xFileSize = measure_log,
    .xLock = lock_log,
    .xUnlock = unlock_log,
    .xCheckReservedLock = check_lock,
    .xFileControl = control_log,
    .xSectorSize = sector_size,
    .xDeviceCharacteristics = device_characteristics,
};

static int open_file(sqlite3_vfs *vfs, const char *name, sqlite3_file *file, int flags, int *granted)
{
    (void)vfs;
    if (!(flags & SQLITE_OPEN_WAL))
        return default_vfs->xOpen(default_vfs, name, file, flags, granted);
    int status = default_vfs->xOpen(default_vfs, name, real(file), flags, granted);
    *(struct log *)file = (struct log){.file.pMethods = real(file)->pMethods ? &log_methods : NULL};
    return status;
}

static void register_vfs(void)
{
    default_vfs = sqlite3_vfs_find(NULL);
    gathering_vfs = *default_vfs;
    gathering_vfs.zName = "gathered-log";
    gathering_vfs.szOsFile += (int)sizeof(struct log);
    gathering_vfs.xOpen = open_file;
    sqlite3_vfs_register(&gathering_vfs, 0);
}

const char *gathered_log_vfs(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, register_vfs);
    return gathering_vfs.zName;
}

static void set_gathering(sqlite3 *handle, bool gathering)
{
    sqlite3_file *file = NULL;
    sqlite3_file_control(handle, "main", SQLITE_FCNTL_JOURNAL_POINTER, (void *)&file);
    if (!file || file->pMethods != &log_methods)
        return; /* a rollback journal */
    ((struct log *)file)->gathering = gathering;
    ((struct log *)file)->last_page_is_next = false;
    ((struct log *)file)->held_bytes = 0;
}

void gathered_log_begin(sqlite3 *handle)
{
    set_gathering(handle, true);
}

void gathered_log_end(sqlite3 *handle)
{
    set_gathering(handle, false);
}
