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

/* "$VARIABLE/perfvault", else "$HOME/FALLBACK/perfvault", as in ("XDG_STATE_HOME", ".local/state"). The
 * caller frees it. NULL if there is no home directory. */
char *user_directory(const char *variable, const char *fallback, struct error *error);
/* Like mkdir -p; new directories are private to the user. */
int make_directories(const char *path, struct error *error);

/* Finds the live daemon at `url`, or with NULL the one started last. */
bool local_daemon_find(const char *url, struct local_daemon *found);

/* Publishes a record until it is withdrawn or the process ends. Withdrawing accepts NULL. */
struct local_record *local_daemon_publish(const struct local_daemon *daemon, struct error *error);
void local_daemon_withdraw(struct local_record *record);
