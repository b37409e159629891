/* Bounds the memory of all requests together: the bodies that are arriving, and the work of parsing them.
 * Small bodies are not counted, so ordinary requests never wait for a large one. */
#pragma once

#include <pthread.h>

#include "common/util/error.h"

/* One request's part. Zero-initialise it. */
struct budget_share {
    size_t body_bytes;
    size_t work_bytes;
};

struct budget {
    size_t bytes;          /* for bodies, and as much again for work */
    pthread_mutex_t mutex; /* guards `held` */
    pthread_cond_t released;
    struct budget_share held;
};

void budget_init(struct budget *budget, size_t max_body_bytes);
/* Raises the share to a body of this size, or refuses at once. */
int budget_hold_body(struct budget *budget, struct budget_share *share, size_t body_bytes,
                     struct error *error);
/* Waits for room to work on this much JSON, in place of what the share had. */
int budget_hold_work(struct budget *budget, struct budget_share *share, size_t text_bytes,
                     struct error *error);
void budget_release(struct budget *budget, struct budget_share *share);
