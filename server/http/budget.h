/* Bounds the memory of all requests together: the bodies that are arriving, and the work of parsing them.
 * Small bodies are not counted, so ordinary requests never wait for a large one. */
#pragma once

#include "common/util/error.h"

/* One request's part. Zero-initialise it. */
struct budget_share {
    size_t body_bytes;
    size_t work_bytes;
};

void budget_set(size_t max_body_bytes);
/* The most that one request may take to parse, and to hold as runs. */
size_t budget_parser_bytes(void);
/* Raises the share to a body of this size, or refuses at once. */
int budget_hold_body(struct budget_share *share, size_t body_bytes, struct error *error);
/* Waits for room to work on this much JSON, in place of what the share had. */
int budget_hold_work(struct budget_share *share, size_t text_bytes, struct error *error);
void budget_release(struct budget_share *share);
