/* Files that must be whole or absent, even after a crash or on a shared file system. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "common/util/error.h"

enum { RANDOM_ID_BYTES = 33 };

/* 32 random hexadecimal digits. */
void file_random_id(char id[RANDOM_ID_BYTES]);

#define PARTIAL_SUFFIX ".part"

/* Writes under a unique name that ends in PARTIAL_SUFFIX, syncs, and renames to `name`. Makes the directory
 * if it is missing. */
int file_write_whole(const char *directory, const char *name, const char *bytes, size_t length, mode_t mode,
                     struct error *error);
