#include "client/transport/files.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/util/path.h"
#include "common/util/timestamp.h"

void file_random_id(char id[RANDOM_ID_BYTES])
{
    uint64_t words[2] = {0};
    if (getentropy(words, sizeof words) != 0) {
        /* Old kernels and strict sandboxes: these still differ between any two processes. */
        words[0] = (uint64_t)timestamp_now_us();
        words[1] =
            ((uint64_t)gethostid() << 32) ^ ((uint64_t)getpid() << 12) ^ (uint64_t)timestamp_monotonic_us();
    }
    snprintf(id, RANDOM_ID_BYTES, "%016" PRIx64 "%016" PRIx64, words[0], words[1]);
}

/* Returns 0 or an errno value. */
static int write_synced(const char *path, const char *bytes, size_t length, mode_t mode)
{
    int descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    FILE *file = descriptor < 0 ? NULL : fdopen(descriptor, "w");
    if (!file)
        return errno;
    bool written = fwrite(bytes, 1, length, file) == length && fflush(file) == 0 &&
                   (fsync(descriptor) == 0 || errno == EINVAL);
    int fault = written ? 0 : errno;
    /* NFS may report a full quota only now. */
    return fclose(file) != 0 && !fault ? errno : fault;
}

static void sync_directory(const char *directory)
{
    int descriptor = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (descriptor >= 0) {
        fsync(descriptor); /* not every file system can */
        close(descriptor);
    }
}

int file_write_whole(const char *directory, const char *name, const char *bytes, size_t length, mode_t mode,
                     struct error *error)
{
    if (path_make_directories(directory, error) < 0)
        return -1;
    char unique[RANDOM_ID_BYTES];
    file_random_id(unique);
    char *partial = memory_format("%s/%s" PARTIAL_SUFFIX, directory, unique);
    char *path = memory_format("%s/%s", directory, name);
    int fault = write_synced(partial, bytes, length, mode);
    if (!fault && rename(partial, path) < 0)
        fault = errno;
    if (fault) {
        unlink(partial);
        error_format(error, ERROR_SYSTEM, "cannot write %s: %s", path, strerror(fault));
    } else {
        sync_directory(directory);
    }
    free(partial);
    free(path);
    return fault ? -1 : 0;
}
