#include "server/http/threads.h"

#include <pthread.h>
#include <stdbool.h>

void threads_side_by_side(void *(*work)(void *half), void *first, void *second)
{
    pthread_t thread;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, THREAD_STACK_BYTES);
    bool started = pthread_create(&thread, &attributes, work, second) == 0;
    pthread_attr_destroy(&attributes);
    work(first);
    if (started)
        pthread_join(thread, NULL);
    else
        work(second);
}
