/* Open connections, and how long each may take. libmicrohttpd times out only a silent client, not one that
 * sends a byte now and then. */
#pragma once

#include <microhttpd.h>

#include "common/util/error.h"

enum client_phase {
    CLIENT_WAITING, /* for a request's headers: they must be whole within the time-out */
    CLIENT_SENDING, /* a body: it must keep up a modest rate */
    CLIENT_SERVED,  /* the daemon is at work, or answering */
};

void clients_set_limits(int max_connections, int timeout_seconds);
void clients_notice(void *context, struct MHD_Connection *connection, void **socket_context,
                    enum MHD_ConnectionNotificationCode code);
/* Starts a request, unless there are too many connections or the daemon is stopping. */
int clients_admit(struct MHD_Connection *connection, struct error *error);
void clients_enter(struct MHD_Connection *connection, enum client_phase phase, size_t body_bytes);
void clients_drop_slow(void);
void clients_stop_admitting(void);

struct client_counts {
    int open;
    int busy;
    long dropped;
};
struct client_counts clients_count(void);
