/* What a caller may do to a run. Both fail the session with ERROR_FORBIDDEN. */
#pragma once

#include "server/store/catalog/access.h"
#include "server/store/write/save.h"

void rights_check_machine(struct session *session, const struct caller *caller, const char *machine);
void rights_check_change(struct session *session, const struct caller *caller,
                         const struct store_receipt *receipt);
