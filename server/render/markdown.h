/* Answers as GitHub-flavoured Markdown, for a pull request or a report. Users' text is escaped. */
#pragma once

#include <jansson.h>

#include "common/util/buffer.h"

void markdown_add_comparison(struct buffer *out, const json_t *comparison);
void markdown_add_check(struct buffer *out, const json_t *check);
