/* Other names of machines: "romeo-c*" for the nodes of romeo. */
#pragma once

#include "server/store/session.h"

/* Where a run keeps the name that it came with. */
#define REPORTED_MACHINE "reported_machine"

/* The machine that `name` stands for, or `name` itself; valid until the transaction ends. */
const char *aliases_resolve(struct session *session, const char *name);
void aliases_apply(struct session *session, struct run *run);
