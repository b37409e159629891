/* The commands' descriptions, as help, as a manual page and as bash completion. */
#pragma once

#include "client/cli/command.h"
#include "common/util/buffer.h"

void help_write_overview(struct buffer *out, const struct command_section *sections, size_t width);
void help_write_command(struct buffer *out, const struct command *command, size_t width);
/* Every command whose first word is `group`. Returns whether there is one. */
bool help_write_group(struct buffer *out, const struct command_section *sections, const char *group,
                      size_t width);
void help_write_manual(struct buffer *out, const struct command_section *sections);
void help_write_completion(struct buffer *out, const struct command_section *sections);
