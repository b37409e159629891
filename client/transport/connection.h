/* Requests to the daemon, over libcurl. A connection serves one thread at a time. */
#pragma once

#include <jansson.h>

#include "client/transport/endpoint.h"
#include "common/run/run.h"

/* How long a command is willing to wait for the daemon. */
enum patience {
    PATIENCE_INTERACTIVE, /* someone is watching: wait for a busy daemon, but not for an absent one */
    PATIENCE_UPLOAD,      /* ride out a restart; the requests must be safe to repeat */
    PATIENCE_IN_JOB,      /* the same, briefly: waiting costs node-hours, and the spool is there */
};

struct connection;

struct connection *connection_open(const struct arguments *arguments, enum patience patience,
                                   struct error *error);
/* Takes over the endpoint. */
struct connection *connection_open_at(struct endpoint *endpoint, const struct arguments *arguments,
                                      enum patience patience, struct error *error);
void connection_close(struct connection *connection);
const struct endpoint *connection_endpoint(const struct connection *connection);

/* Zero-initialise it, or start it with request_to. */
struct request {
    const char *method;   /* NULL is GET */
    struct buffer target; /* the path under /api/v1, and the query */
    const char *body;     /* borrowed; NULL for none */
    size_t body_length;
    const char *content_type; /* NULL is JSON */
    /* If set, takes a successful answer piece by piece, and `answer` stays empty. */
    int (*sink)(void *context, const char *bytes, size_t length, struct error *error);
    void *sink_context;

    /* Set by connection_send. */
    long status;
    long line; /* from 1: the uploaded document that was refused; else 0 */
    struct buffer answer;

    struct buffer own_body;
};

/* `name`, unless NULL, is percent-encoded and follows `path`. */
struct request request_to(const char *method, const char *path, const char *name);
/* A NULL value adds nothing. */
void request_add_parameter(struct request *request, const char *name, const char *value);
/* Consumes `body`. */
void request_set_json(struct request *request, json_t *body);
void request_set_run(struct request *request, const struct run *run);
void request_release(struct request *request);

/* Any answer but a success is an error, whose kind follows the status and whose message is the daemon's. */
int connection_send(struct connection *connection, struct request *request, struct error *error);
/* The same, returning the answer as a new reference. */
json_t *connection_ask(struct connection *connection, struct request *request, struct error *error);
