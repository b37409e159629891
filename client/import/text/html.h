/* HTML pages, as the text that a browser would copy. One importer then reads a page in both forms. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

bool html_detect(const char *text);
/* A page that does not close the last table that it opens was cut short. */
bool html_ends_inside_table(const char *text);
/* Gives a line for each block and table row, with tabs between cells, and its number in the page. */
typedef void html_line_handler(void *context, const char *line, size_t number);
void html_flatten(const char *text, size_t length, html_line_handler *handler, void *context);
