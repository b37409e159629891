#include "server/http/clients.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/queue.h>
#include <sys/socket.h>

#include "common/util/timestamp.h"

/* After the time-out, a body must have averaged this; a modem manages it. */
enum { SLOWEST_BYTES_PER_SECOND = 4096 };

/* With every place taken, a connection that has sent no request for this long makes room for a new one. */
#define EVICTION_AGE_US MICROSECONDS_PER_SECOND

struct client {
    int socket;
    enum client_phase phase;
    int64_t since_us;
    size_t body_bytes;
    bool dropped;
    TAILQ_ENTRY(client) link;
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER; /* guards all of these, and each client */
static TAILQ_HEAD(, client) clients = TAILQ_HEAD_INITIALIZER(clients);
static struct client_counts counts;
static int connection_limit;
static int64_t timeout_us;
static bool stopping;

void clients_set_limits(int max_connections, int timeout_seconds)
{
    connection_limit = max_connections;
    timeout_us = timeout_seconds * MICROSECONDS_PER_SECOND;
}

/* The connection's own thread then sees the end of input, and closes it. */
static void drop(struct client *client)
{
    shutdown(client->socket, SHUT_RDWR);
    client->dropped = true;
    counts.open--;
    counts.dropped++;
}

static void evict_longest_waiting(int64_t now_us)
{
    struct client *oldest = NULL;
    for (struct client *client = TAILQ_FIRST(&clients); client; client = TAILQ_NEXT(client, link))
        if (!client->dropped && client->phase == CLIENT_WAITING &&
            (!oldest || client->since_us < oldest->since_us))
            oldest = client;
    if (oldest && now_us - oldest->since_us > EVICTION_AGE_US)
        drop(oldest);
}

void clients_notice(void *context, struct MHD_Connection *connection, void **socket_context,
                    enum MHD_ConnectionNotificationCode code)
{
    (void)context;
    struct client *client = *socket_context;
    pthread_mutex_lock(&mutex);
    if (code == MHD_CONNECTION_NOTIFY_STARTED) {
        client = *socket_context = memory_alloc(1, sizeof *client);
        client->socket = MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
        client->since_us = timestamp_monotonic_us();
        TAILQ_INSERT_TAIL(&clients, client, link);
        if (++counts.open > connection_limit)
            evict_longest_waiting(client->since_us);
    } else if (client) {
        counts.open -= !client->dropped;
        counts.busy -= client->phase != CLIENT_WAITING;
        TAILQ_REMOVE(&clients, client, link);
        free(client);
    }
    pthread_mutex_unlock(&mutex);
}

void clients_enter(struct MHD_Connection *connection, enum client_phase phase, size_t body_bytes)
{
    struct client *client =
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
    if (!client)
        return;
    pthread_mutex_lock(&mutex);
    counts.busy += (phase != CLIENT_WAITING) - (client->phase != CLIENT_WAITING);
    if (phase != client->phase)
        client->since_us = timestamp_monotonic_us();
    client->phase = phase;
    client->body_bytes = body_bytes;
    pthread_mutex_unlock(&mutex);
}

int clients_admit(struct MHD_Connection *connection, struct error *error)
{
    clients_enter(connection, CLIENT_SERVED, 0);
    pthread_mutex_lock(&mutex);
    if (counts.open > connection_limit)
        evict_longest_waiting(timestamp_monotonic_us());
    bool is_stopping = stopping, is_full = counts.open > connection_limit;
    pthread_mutex_unlock(&mutex);
    if (is_stopping)
        return error_set(error, ERROR_UNAVAILABLE, "the daemon is stopping; try again shortly");
    if (is_full)
        return error_set(error, ERROR_UNAVAILABLE,
                         "the limit of %d connections is reached; try again shortly", connection_limit);
    return 0;
}

void clients_drop_slow(void)
{
    int64_t now_us = timestamp_monotonic_us();
    pthread_mutex_lock(&mutex);
    for (struct client *client = TAILQ_FIRST(&clients); client; client = TAILQ_NEXT(client, link)) {
        int64_t earned_us = (int64_t)client->body_bytes * MICROSECONDS_PER_SECOND / SLOWEST_BYTES_PER_SECOND;
        if (!client->dropped && client->phase != CLIENT_SERVED &&
            now_us - client->since_us > timeout_us + earned_us)
            drop(client);
    }
    pthread_mutex_unlock(&mutex);
}

void clients_stop_admitting(void)
{
    pthread_mutex_lock(&mutex);
    stopping = true;
    pthread_mutex_unlock(&mutex);
}

struct client_counts clients_count(void)
{
    pthread_mutex_lock(&mutex);
    struct client_counts now = counts;
    pthread_mutex_unlock(&mutex);
    return now;
}
