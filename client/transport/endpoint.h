/* Which daemon to talk to, and with what token. A token that the user did not just give, but that was saved
 * or belongs to their own daemon, goes only to the address that it was kept for. */
#pragma once

#include "client/cli/arguments.h"

/* Owns its texts. */
struct endpoint {
    char *url;    /* without a final slash; may have a path prefix */
    char *token;  /* NULL for none */
    char *cacert; /* NULL for the system's certificates */
    bool loopback;
    bool encrypted;
    bool own_daemon; /* the token is that of the user's daemon on this host */
};

/* The address is `url` if that is not NULL, else --url, PERFVAULT_URL, the last login, or the user's live
 * daemon on this host. Finding none is ERROR_UNAVAILABLE. Release the endpoint even after an error. */
int endpoint_find(struct endpoint *endpoint, const struct arguments *arguments, const char *url,
                  struct error *error);
/* Sets `url`, in its one canonical spelling, and what follows from it. */
int endpoint_set_url(struct endpoint *endpoint, const char *url, struct error *error);
/* Trims and checks the token. `origin` is where it came from, for errors. */
int endpoint_set_token(struct endpoint *endpoint, const char *token, const char *origin, struct error *error);
/* False once the user's own daemon has ended, since a stranger may then take its port. */
bool endpoint_token_still_fits(const struct endpoint *endpoint);
void endpoint_release(struct endpoint *endpoint);

/* Saves the endpoint, and makes it the default. */
int endpoint_save_login(const struct endpoint *endpoint, struct error *error);
/* Forgets the login at endpoint->url, or if that is NULL the default one, whose address it then sets. */
int endpoint_forget_login(struct endpoint *endpoint, struct error *error);
