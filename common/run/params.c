#include "common/run/params.h"

#include <string.h>

const struct known_param params_known[] = {
    {"threads", "thread count", .is_number = true, .is_layout = true, .counts_processors = true},
    {"ranks", "rank count", .is_number = true, .is_layout = true, .counts_processors = true},
    {"cores", "core count", .is_number = true, .is_layout = true, .counts_processors = true},
    {"nodes", "node count", .is_number = true, .is_layout = true, .counts_processors = true},
    {"ranks_per_node", "ranks per node", .is_number = true, .is_layout = true},
    {"frequency_ghz", "frequency", .is_number = true},
    {"input", "input"},
    {0},
};

const struct known_param *params_find(const char *name)
{
    const struct known_param *param = params_known;
    while (param->name && strcmp(param->name, name) != 0)
        param++;
    return param;
}
