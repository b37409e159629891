/* One request, from its headers to its answer. Both are callbacks for libmicrohttpd. */
#pragma once

#include <microhttpd.h>

enum MHD_Result exchange_continue(void *server, struct MHD_Connection *connection, const char *path,
                                  const char *method, const char *version, const char *chunk,
                                  size_t *chunk_size, void **state);
void exchange_end(void *server, struct MHD_Connection *connection, void **state,
                  enum MHD_RequestTerminationCode code);
