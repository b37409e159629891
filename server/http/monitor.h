/* The request log, and counters for Prometheus. */
#pragma once

#include <sys/socket.h>

#include "server/http/route.h"

struct log_entry {
    int64_t started_us;
    const struct sockaddr *peer;
    const char *method;
    const char *path;
    const struct route *route; /* NULL for anything but a route */
    const struct request *request;
    unsigned status; /* 0 if the client left before an answer */
    bool completed;
    const char *fault; /* the cause of a 5xx */
};

/* GET /metrics, outside the API's prefix. */
extern const struct route monitor_route;

/* A fault of the daemon's own is logged even without `log`. */
void monitor_record(const struct log_entry *entry, bool log);
/* Logs why an answer broke off after its status had been sent. */
void monitor_broken_answer(const struct error *error);
uint64_t monitor_request_count(void);
