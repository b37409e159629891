#include "common/util/text.h"
#include "config.h"
#include "server/store/db/drivers.h"

bool db_is_postgresql(const char *location)
{
    return text_starts_with(location, "postgresql://") || text_starts_with(location, "postgres://");
}

struct db *db_open(const char *location, enum db_mode mode, struct error *error)
{
    if (!db_is_postgresql(location))
        return db_sqlite_open(location, mode, error);
#ifdef HAVE_POSTGRESQL
    return db_postgresql_open(location, mode, error);
#else
    error_format(error, ERROR_USAGE,
                 "this perfvaultd has no PostgreSQL; install libpq and build it --with-postgresql");
    return NULL;
#endif
}
