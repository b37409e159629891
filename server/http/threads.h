/* The daemon's threads. */
#pragma once

#include <stddef.h>

/* Jansson recurses to its nesting limit of 2048, and the sanitizer makes each frame several times larger. */
#ifdef __SANITIZE_ADDRESS__
#define THREAD_STACK_BYTES ((size_t)8 << 20)
#else
#define THREAD_STACK_BYTES ((size_t)768 << 10)
#endif

/* Does two halves of one job on two cores, and returns once both are done. Without a thread to be had, it
 * does one after the other. */
void threads_side_by_side(void *(*work)(void *half), void *first, void *second);
