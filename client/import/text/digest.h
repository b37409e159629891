/* The hash behind an imported run's uid: FNV-1a of 128 bits. Stored uids depend on every detail of it. */
#pragma once

#include <stdint.h>

enum { DIGEST_TEXT_BYTES = 33 };

/* Zero-initialise it. */
struct digest {
    uint64_t high, low; /* the state, less FNV's offset basis */
};

/* Adds a line or a cell, without the blanks around it. A blank one adds nothing. */
void digest_add(struct digest *digest, const char *text);
/* Returns `text`: 32 hexadecimal digits. */
char *digest_format(const struct digest *digest, char text[DIGEST_TEXT_BYTES]);
