/* Open connections, and how long each may take. libmicrohttpd times out only a silent client, not one that
 * sends a byte now and then. */
#pragma once

#include <microhttpd.h>
#include <pthread.h>
#include <stdbool.h>
#include <sys/queue.h>

#include "common/util/error.h"

enum client_phase {
    CLIENT_WAITING, /* for a request's headers: they must be whole within the time-out */
    CLIENT_SENDING, /* a body: it must keep up a modest rate */
    CLIENT_SERVED,  /* the daemon is at work, or answering */
};

struct client_counts {
    int open;
    int busy;
    long dropped;
};

struct clients {
    int connection_limit;
    int64_t timeout_us;
    pthread_mutex_t mutex; /* guards all that follows, and each client */
    TAILQ_HEAD(, client) all;
    struct client_counts counts;
    bool stopping;
};

void clients_init(struct clients *clients, int max_connections, int timeout_seconds);
/* A callback for libmicrohttpd, whose context is the clients. */
void clients_notice(void *context, struct MHD_Connection *connection, void **socket_context,
                    enum MHD_ConnectionNotificationCode code);
/* Starts a request, unless there are too many connections or the daemon is stopping. */
int clients_admit(struct clients *clients, struct MHD_Connection *connection, struct error *error);
void clients_enter(struct clients *clients, struct MHD_Connection *connection, enum client_phase phase,
                   size_t body_bytes);
void clients_drop_slow(struct clients *clients);
void clients_stop_admitting(struct clients *clients);

struct client_counts clients_count(struct clients *clients);
