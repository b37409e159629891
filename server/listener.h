/* The socket that the daemon listens on. */
#pragma once

#include <stdbool.h>

#include "common/util/error.h"

struct listener {
    int socket;
    char address[300];       /* HOST:PORT, with the port that it got */
    char local_address[300]; /* the same, as a client on this host reaches it */
    bool is_loopback;
    bool default_was_taken;
};

/* `address` is HOST:PORT, or NULL for the default port on loopback, or a free one if that is taken. */
int listener_open(const char *address, struct listener *listener, struct error *error);
