/* The params whose meaning perfvault knows. */
#pragma once

#include <stdbool.h>

struct known_param {
    const char *name;
    const char *in_words; /* as a sentence names it */
    bool is_number;
    bool is_layout;         /* says how much of the machine is used, rather than what work is done */
    bool counts_processors; /* so scaling is measured along it */
};

/* The counts of processors come first, the most telling in front. A zeroed entry ends the list. */
extern const struct known_param params_known[];
/* That zeroed entry for any other name. */
const struct known_param *params_find(const char *name);
