/* HTML pages, as the text that a browser would copy. One importer then reads a page in both forms. */
#pragma once

#include "client/import/input.h"

bool html_detect(const char *text);
/* Replaces the input's text with a line for each block and table row, with tabs between cells. Lines keep
 * their numbers in the page. */
void html_flatten(struct input *input);
