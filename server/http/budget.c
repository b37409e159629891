#include "server/http/budget.h"

#include <errno.h>
#include <stdbool.h>
#include <time.h>

enum {
    UNCOUNTED_BYTES = 8192,
    WORST_GROWTH = 100, /* empty objects, or tiny runs, take about this many times their text */
    WAIT_SECONDS = 20,
    SMALLEST_BUDGET_BYTES = 64 << 20,
};

void budget_init(struct budget *budget, size_t max_body_bytes)
{
    size_t bytes = 2 * max_body_bytes > SMALLEST_BUDGET_BYTES ? 2 * max_body_bytes : SMALLEST_BUDGET_BYTES;
    *budget = (struct budget){bytes, PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER};
}

static int refuse(const struct budget *budget, struct error *error)
{
    return error_set(error, ERROR_UNAVAILABLE,
                     "other uploads are using the limit of %zu MiB of upload memory; try again shortly",
                     budget->bytes >> 20);
}

int budget_hold_body(struct budget *budget, struct budget_share *share, size_t body_bytes,
                     struct error *error)
{
    if (body_bytes <= UNCOUNTED_BYTES)
        return 0;
    pthread_mutex_lock(&budget->mutex);
    bool fits = budget->held.body_bytes - share->body_bytes + body_bytes <= budget->bytes;
    if (fits) {
        budget->held.body_bytes += body_bytes - share->body_bytes;
        share->body_bytes = body_bytes;
    }
    pthread_mutex_unlock(&budget->mutex);
    return fits ? 0 : refuse(budget, error);
}

int budget_hold_work(struct budget *budget, struct budget_share *share, size_t text_bytes,
                     struct error *error)
{
    if (text_bytes <= UNCOUNTED_BYTES)
        return 0;
    size_t wanted = text_bytes < budget->bytes / WORST_GROWTH ? text_bytes * WORST_GROWTH : budget->bytes;
    struct timespec deadline = {.tv_sec = time(NULL) + WAIT_SECONDS};
    bool timed_out = false;
    pthread_mutex_lock(&budget->mutex);
    budget->held.work_bytes -= share->work_bytes;
    if (share->work_bytes)
        pthread_cond_broadcast(&budget->released);
    while (budget->held.work_bytes + wanted > budget->bytes && !timed_out)
        timed_out = pthread_cond_timedwait(&budget->released, &budget->mutex, &deadline) == ETIMEDOUT;
    share->work_bytes = timed_out ? 0 : wanted;
    budget->held.work_bytes += share->work_bytes;
    pthread_mutex_unlock(&budget->mutex);
    return timed_out ? refuse(budget, error) : 0;
}

void budget_release(struct budget *budget, struct budget_share *share)
{
    if (!share->body_bytes && !share->work_bytes)
        return;
    pthread_mutex_lock(&budget->mutex);
    budget->held.body_bytes -= share->body_bytes;
    budget->held.work_bytes -= share->work_bytes;
    pthread_cond_broadcast(&budget->released);
    pthread_mutex_unlock(&budget->mutex);
    *share = (struct budget_share){0};
}
