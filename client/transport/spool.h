/* Runs that wait to be sent: a directory with one run document in each NAME.json.
 *
 * Any number of writers and senders share it without locks. A file appears whole, by rename, under a name
 * that no one else draws. It is removed only after the daemon has acknowledged it. Two senders may both send
 * it, which is harmless, because the daemon stores a run once. */
#pragma once

#include "client/transport/uploader.h"

#define SPOOL_REFUSED "refused"
#define SPOOL_REASON_SUFFIX ".reason"

/* PERFVAULT_SPOOL, or the default. The caller frees it. */
char *spool_directory(struct error *error);
/* Returns the new file's path, which the caller frees, once it is on disk. */
char *spool_put(const char *directory, struct parcel parcel, struct error *error);

/* Zero-initialise it. */
struct spool_listing {
    struct arena arena;
    const char **paths; /* oldest first */
    size_t count;
    size_t abandoned; /* partial files that no one has touched for a day */
};

/* A directory that does not exist is empty. */
int spool_list(const char *directory, struct spool_listing *listing, struct error *error);
/* Acts on the receipt for the spool file at receipt->sent.where: removes it if the daemon has the run, and
 * moves it to SPOOL_REFUSED, with the reason beside it, if the daemon will not take it. */
int spool_settle(const char *directory, const struct receipt *receipt, struct error *error);
/* Why the daemon did not take the run; NULL if it did, or was never asked. */
const char *spool_refusal(const struct receipt *receipt);
/* Puts the runs that were set aside back in line. */
int spool_requeue(const char *directory, struct error *error);
