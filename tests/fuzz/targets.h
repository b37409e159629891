/* The fuzz targets. libFuzzer drives them through fuzzer.c, and replay.c runs them with the unit tests. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* A target is a format's name, or one of:
 *   detect     a file of any format
 *   directory  files in the form that `tail -v -n +1` prints them, which are unpacked and walked
 *   document   a run document as the daemon takes it
 *   merge      two documents, one a line
 *   filter     the `where` language
 * Returns how many runs (or filters) were accepted, or -1 for an unknown target. Aborts where a promise is
 * broken: a refusal without a message, or a run that does not survive being written and read again. */
int fuzz_target_run(const char *target, const char *bytes, size_t length);

/* Defined only where the daemon is built. */
int fuzz_filter(const char *text);
