#include "server/store/write/rights.h"

#include <inttypes.h>

#include "server/store/dictionary.h"

void rights_check_machine(struct session *session, const struct caller *caller, const char *machine)
{
    if (caller->machine_id &&
        dictionary_named(session, &dictionary_machines, machine, false) != caller->machine_id)
        db_fail(session->db, ERROR_FORBIDDEN,
                "the token \"%s\" is bound to the machine \"%.200s\", not \"%.200s\"; correct the machine, "
                "make the name "
                "an alias, or use another token",
                caller->name, caller->machine, machine);
}

void rights_check_change(struct session *session, const struct caller *caller,
                         const struct store_receipt *receipt)
{
    if (caller->role != ROLE_ADMIN && receipt->token_id != caller->token_id)
        db_fail(session->db, ERROR_FORBIDDEN,
                "run %" PRId64 " was sent with another token; only that token or an admin may change it",
                receipt->id);
    if (caller->machine_id && receipt->machine_id != caller->machine_id)
        db_fail(session->db, ERROR_FORBIDDEN,
                "the token \"%s\" is bound to the machine \"%.200s\", and run %" PRId64
                " is not from there; use another token",
                caller->name, caller->machine, receipt->id);
}
