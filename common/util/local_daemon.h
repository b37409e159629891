/* How a client finds the same user's daemon on the same host, without being told an address or a token.
 *
 * A daemon writes a 0600 record of its address and admin token, and holds a lock on it while it lives. A
 * client trusts a record only if it is this user's, names this host and is still locked: once the daemon is
 * gone, a stranger may be listening on its port. */
#pragma once

#include <stdbool.h>

#include "common/util/error.h"

#define DEFAULT_PORT 8470

struct local_daemon {
    char url[300];
    char token[300];
};

/* Finds the live daemon at `url`, or with NULL the one started last. */
bool local_daemon_find(const char *url, struct local_daemon *found);

/* Publishes a record until it is withdrawn or the process ends. Withdrawing accepts NULL. */
struct local_record *local_daemon_publish(const struct local_daemon *daemon, struct error *error);
void local_daemon_withdraw(struct local_record *record);
