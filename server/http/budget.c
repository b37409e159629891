#include "server/http/budget.h"

#include <errno.h>
#include <pthread.h>
#include <stdbool.h>
#include <time.h>

enum {
    UNCOUNTED_BYTES = 8192,
    WORST_GROWTH = 100, /* empty objects, or tiny runs, take about this many times their text */
    WAIT_SECONDS = 20,
    SMALLEST_BUDGET_BYTES = 64 << 20,
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t released = PTHREAD_COND_INITIALIZER;
static struct budget_share held;
static size_t budget_bytes; /* for bodies, and as much again for work */

void budget_set(size_t max_body_bytes)
{
    budget_bytes = 2 * max_body_bytes > SMALLEST_BUDGET_BYTES ? 2 * max_body_bytes : SMALLEST_BUDGET_BYTES;
}

size_t budget_parser_bytes(void)
{
    return budget_bytes;
}

static int refuse(struct error *error)
{
    return error_set(error, ERROR_UNAVAILABLE,
                     "other uploads are using the limit of %zu MiB of upload memory; try again shortly",
                     budget_bytes >> 20);
}

int budget_hold_body(struct budget_share *share, size_t body_bytes, struct error *error)
{
    if (body_bytes <= UNCOUNTED_BYTES)
        return 0;
    pthread_mutex_lock(&mutex);
    bool fits = held.body_bytes - share->body_bytes + body_bytes <= budget_bytes;
    if (fits) {
        held.body_bytes += body_bytes - share->body_bytes;
        share->body_bytes = body_bytes;
    }
    pthread_mutex_unlock(&mutex);
    return fits ? 0 : refuse(error);
}

int budget_hold_work(struct budget_share *share, size_t text_bytes, struct error *error)
{
    if (text_bytes <= UNCOUNTED_BYTES)
        return 0;
    size_t wanted = text_bytes < budget_bytes / WORST_GROWTH ? text_bytes * WORST_GROWTH : budget_bytes;
    struct timespec deadline = {.tv_sec = time(NULL) + WAIT_SECONDS};
    bool timed_out = false;
    pthread_mutex_lock(&mutex);
    held.work_bytes -= share->work_bytes;
    if (share->work_bytes)
        pthread_cond_broadcast(&released);
    while (held.work_bytes + wanted > budget_bytes && !timed_out)
        timed_out = pthread_cond_timedwait(&released, &mutex, &deadline) == ETIMEDOUT;
    share->work_bytes = timed_out ? 0 : wanted;
    held.work_bytes += share->work_bytes;
    pthread_mutex_unlock(&mutex);
    return timed_out ? refuse(error) : 0;
}

void budget_release(struct budget_share *share)
{
    if (!share->body_bytes && !share->work_bytes)
        return;
    pthread_mutex_lock(&mutex);
    held.body_bytes -= share->body_bytes;
    held.work_bytes -= share->work_bytes;
    pthread_cond_broadcast(&released);
    pthread_mutex_unlock(&mutex);
    *share = (struct budget_share){0};
}
