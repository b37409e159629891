/* A run whose uid is stored with other content may come from the same record, read in another way by an
 * earlier importer. That is no failure: jobs upload the same directory for years. */
#pragma once

#include "client/transport/uploader.h"

/* The receipt, with OUTCOME_READ_ANEW in place of OUTCOME_DIFFERS if nothing but the reading differs. `env`
 * is what --env gave, which is no part of any record. */
struct receipt reread_judge(struct connection *connection, struct receipt receipt, const struct fields *env);
