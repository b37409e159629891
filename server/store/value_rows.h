/* The rows that hold run-level values for queries, which read them through the view all_values.
 *
 * run_values keeps each metric's values side by side, so a lone run would dirty a page for each of its
 * metrics. A small commit therefore goes to recent_values, where it takes a page or two, and these rows are
 * moved over together once there are enough. Both steps happen inside the upload's own transaction. */
#pragma once

#include "server/store/session.h"

/* Writes the new values of these metrics, and forgets them. */
void value_rows_write(struct session *session, const int64_t *metric_ids, size_t count);
