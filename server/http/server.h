/* The HTTP server: libmicrohttpd, with a thread for each connection. */
#pragma once

#include "server/http/context.h"

/* The options are borrowed until server_stop. It sets the JSON memory limit of the whole process. */
struct server *server_start(const struct server_options *options, struct error *error);
/* Call it about once a second. */
void server_drop_slow_clients(struct server *server);
uint64_t server_request_count(struct server *server);
/* Lets requests under way finish, for a while. Accepts NULL. */
void server_stop(struct server *server);
