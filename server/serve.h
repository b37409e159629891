/* The daemon's life: start-up, serving until a signal, and teardown. */
#pragma once

#include "server/options.h"

int serve(const struct daemon_options *options, struct error *error);
/* Prints a line for the operator on standard error. */
void serve_notice(const char *message);
