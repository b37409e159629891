/* The HTTP server: libmicrohttpd, with a thread for each connection. */
#pragma once

#include "server/store/store.h"

struct server_options {
    struct store *store;
    int listener; /* a listening socket, which the server takes over */
    bool public_read;
    bool log_requests;
    const char *tls_certificate; /* PEM text, or NULL for plain HTTP */
    const char *tls_key;
    size_t max_body_bytes;
    int max_connections;
    int client_timeout_seconds;
};

/* The options are borrowed until server_stop. There is one server in a process. */
struct server *server_start(const struct server_options *options, struct error *error);
/* Drops clients that are too slow; call it about once a second. Returns true if no request has come since the
 * last call. */
bool server_tend(struct server *server);
/* Lets requests under way finish, for a while. Accepts NULL. */
void server_stop(struct server *server);
