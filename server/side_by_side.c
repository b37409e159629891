#include "server/side_by_side.h"

#include <pthread.h>
#include <stdbool.h>

void side_by_side(void *(*work)(void *half), void *first, void *second)
{
    pthread_t thread;
    bool started = pthread_create(&thread, NULL, work, second) == 0;
    work(first);
    if (started)
        pthread_join(thread, NULL);
    else
        work(second);
}
