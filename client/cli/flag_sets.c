#include <assert.h>
#include <string.h>

#include "client/cli/command.h"
#include "client/import/import.h"
#include "common/util/text.h"

static const struct flag filter_flags[] = {
    {"app", "NAME", "only runs of this application"},
    {"machine", "NAME", "only runs on this machine"},
    {"where", "FILTER", "only runs that match, as in 'nodes >= 16 and runtime < 20'", .repeats = true},
    {NULL},
};

static const struct flag json_flags[] = {
    {"json", NULL, "print the daemon's answer as JSON"},
    {NULL},
};

static const struct flag csv_flags[] = {
    {"csv", NULL, "print CSV"},
    {NULL},
};

static const struct flag daemon_flags[] = {
    {"url", "URL", "the daemon's address (default: PERFVAULT_URL, the last login, or your own daemon here)"},
    {"token", "TOKEN", "the access token; other users can see it in ps, so prefer PERFVAULT_TOKEN"},
    {"token-file", "FILE", "read the access token from this file"},
    {"cacert", "FILE", "trust the certificates in this PEM file"},
    {"retries", "N", "how often to try again while the daemon is away or busy"},
    {NULL},
};

enum { MAX_IMPORT_FLAGS = 32 };

/* The importers keep their own table of flags. */
static const struct flag *importer_flags(bool describing)
{
    static struct flag lists[2][MAX_IMPORT_FLAGS + 1];
    size_t count = 0;
    size_t kept = 0;
    const struct import_flag *flags = import_flags(&count);
    assert(count <= MAX_IMPORT_FLAGS);
    for (size_t i = 0; i < count; i++) {
        if (flags[i].describes_run != describing)
            continue;
        bool repeats = strchr(flags[i].argument, '=') || text_equal(flags[i].name, "tag");
        lists[describing][kept++] = (struct flag){flags[i].name, flags[i].argument, flags[i].help, repeats};
    }
    return lists[describing];
}

struct flag_group flag_set_group(enum flag_set set)
{
    switch (set) {
    case FLAGS_DESCRIBE:
        return (struct flag_group){"Describing runs", importer_flags(true)};
    case FLAGS_READ:
        return (struct flag_group){"Reading files", importer_flags(false)};
    case FLAGS_FILTER:
        return (struct flag_group){"Choosing runs", filter_flags};
    case FLAGS_JSON:
        return (struct flag_group){"Output for scripts", json_flags};
    case FLAGS_CSV:
        return (struct flag_group){"Output for scripts", csv_flags};
    case FLAGS_DAEMON:
        break;
    }
    return (struct flag_group){"Reaching the daemon", daemon_flags};
}

size_t command_flag_groups(const struct command *command, struct flag_group groups[MAX_FLAG_GROUPS])
{
    size_t count = 0;
    if (command->flags)
        groups[count++] = (struct flag_group){"Options", command->flags};
    for (unsigned set = 1; set <= FLAGS_DAEMON; set <<= 1) {
        if (command->sets & set)
            groups[count++] = flag_set_group((enum flag_set)set);
    }
    return count;
}
