#include "server/listener.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/in.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "common/util/local_daemon.h"
#include "common/util/number.h"
#include "common/util/text.h"

enum { HOST_BYTES = 256, BACKLOG = 1024 };

static int bind_first(const struct addrinfo *candidates)
{
    int cause = 0;
    for (const struct addrinfo *candidate = candidates; candidate && cause != EADDRINUSE;
         candidate = candidate->ai_next) {
        int on = 1, descriptor = socket(candidate->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
        if (descriptor >= 0 && setsockopt(descriptor, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) == 0 &&
            bind(descriptor, candidate->ai_addr, candidate->ai_addrlen) == 0 &&
            listen(descriptor, BACKLOG) == 0)
            return descriptor;
        cause = errno;
        if (descriptor >= 0)
            close(descriptor);
    }
    errno = cause;
    return -1;
}

static void join(char *address, size_t size, const char *host, const char *port)
{
    snprintf(address, size, strchr(host, ':') ? "[%s]:%s" : "%s:%s", host, port);
}

static void describe(struct listener *listener, const char *host)
{
    struct sockaddr_storage bound;
    socklen_t size = sizeof bound;
    char numeric[INET6_ADDRSTRLEN] = "", port[8] = "";
    if (getsockname(listener->socket, (struct sockaddr *)&bound, &size) == 0)
        getnameinfo((struct sockaddr *)&bound, size, numeric, sizeof numeric, port, sizeof port,
                    NI_NUMERICHOST | NI_NUMERICSERV);
    listener->is_loopback = text_starts_with(numeric, "127.") || text_equal(numeric, "::1");
    join(listener->address, sizeof listener->address, host, port);
    /* By number, since a name may also stand for an address on which a stranger listens. */
    join(listener->local_address, sizeof listener->local_address,
         text_equal(numeric, "0.0.0.0") ? "127.0.0.1"
         : text_equal(numeric, "::")    ? "::1"
                                        : numeric,
         port);
}

static int open_at(const char *host, int port, struct listener *listener, struct error *error)
{
    struct addrinfo *candidates, hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    char service[16];
    snprintf(service, sizeof service, "%d", port);
    int failure = getaddrinfo(host, service, &hints, &candidates);
    if (failure)
        return error_set(error, ERROR_SYSTEM, "cannot listen on %s: %s; check --listen", host,
                         gai_strerror(failure));
    listener->socket = bind_first(candidates);
    int cause = errno;
    freeaddrinfo(candidates);
    if (listener->socket < 0)
        return error_set(error, cause == EADDRINUSE ? ERROR_CONFLICT : ERROR_SYSTEM,
                         "cannot listen on %s port %d: %s; give another --listen, or port 0 for a free one",
                         host, port, strerror(cause));
    describe(listener, host);
    return 0;
}

int listener_open(const char *address, struct listener *listener, struct error *error)
{
    *listener = (struct listener){.socket = -1};
    if (!address) {
        if (open_at("127.0.0.1", DEFAULT_PORT, listener, error) == 0)
            return 0;
        listener->default_was_taken = error->kind == ERROR_CONFLICT;
        return listener->default_was_taken ? open_at("127.0.0.1", 0, listener, error) : -1;
    }
    const char *colon = strrchr(address, ':');
    struct number port = colon ? number_parse(colon + 1) : NO_NUMBER;
    if (!colon || colon == address || port.kind != NUMBER_INTEGER || port.integer < 0 ||
        port.integer > UINT16_MAX)
        return error_set(error, ERROR_USAGE,
                         "--listen takes HOST:PORT, such as 127.0.0.1:8470 or [::]:8470, not \"%.100s\"",
                         address);
    char host[HOST_BYTES];
    int brackets = address[0] == '[' && colon[-1] == ']';
    snprintf(host, sizeof host, "%.*s", (int)(colon - address) - 2 * brackets, address + brackets);
    return open_at(host, (int)port.integer, listener, error);
}
