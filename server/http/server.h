/* The HTTP server: libmicrohttpd, with a thread for each connection. */
#pragma once

#include "server/http/context.h"

/* The options are borrowed until server_stop.  */
struct server *server_start(const struct server_options *options, struct error *error);
/* Drops clients that are too slow; call it about once a second. Returns true if no request has come since the
 * last call. */
bool server_drop_slow_clients(struct server *server);
/* Lets requests under way finish, for a while. Accepts NULL. */
void server_stop(struct server *server);
