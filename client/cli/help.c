#include "client/cli/help.h"

#include <stdlib.h>
#include <string.h>

#include "client/output/terminal.h"
#include "common/util/text.h"

enum { COMMAND_COLUMN = 20, FLAG_COLUMN = 26 };

/* A term with its explanation beside it, or under it if the term is long. */
static void write_entry(struct buffer *out, const char *term, const char *text, size_t column, size_t width)
{
    size_t used = 2 + strlen(term);
    buffer_printf(out, "  %s", term);
    if (used + 2 > column) {
        buffer_add_char(out, '\n');
        used = 0;
    }
    buffer_printf(out, "%*s", (int)(column - used), "");
    terminal_add_wrapped(out, text, column, width);
}

void help_write_overview(struct buffer *out, const struct command_section *sections, size_t width)
{
    buffer_add(out, "perfvault archives performance results and says what changed.\n\n"
                    "Usage: perfvault COMMAND [OPTIONS]\n");
    for (const struct command_section *section = sections; section->title; section++) {
        buffer_printf(out, "\n%s:\n", section->title);
        for (const struct command *const *command = section->commands; *command; command++)
            write_entry(out, (*command)->name, (*command)->summary, COMMAND_COLUMN, width);
    }
    buffer_add(out, "\nTo begin, start perfvaultd (or: perfvault login URL), then:\n"
                    "  perfvault upload results/\n"
                    "  perfvault list\n"
                    "  perfvault compare 1 2\n\n"
                    "perfvault COMMAND --help explains a command; perfvault --version prints the version.\n");
}

bool help_write_group(struct buffer *out, const struct command_section *sections, const char *group,
                      size_t width)
{
    bool found = false;
    size_t length = strlen(group);
    const struct command *command = NULL;
    for (size_t i = 0; (command = command_at(sections, i)); i++) {
        if (strncmp(command->name, group, length) != 0 || command->name[length] != ' ')
            continue;
        if (!found)
            buffer_printf(out, "Usage: perfvault %s COMMAND [OPTIONS]\n\n", group);
        write_entry(out, command->name, command->summary, COMMAND_COLUMN, width);
        found = true;
    }
    return found;
}

static void write_flags(struct buffer *out, const struct command *command, size_t width)
{
    struct flag_group groups[MAX_FLAG_GROUPS];
    size_t count = command_flag_groups(command, groups);
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || !text_equal(groups[i].title, groups[i - 1].title))
            buffer_printf(out, "\n%s:\n", groups[i].title);
        for (const struct flag *flag = groups[i].flags; flag->name; flag++) {
            char *term =
                memory_format("--%s%s%s", flag->name, flag->value ? " " : "", flag->value ? flag->value : "");
            write_entry(out, term, flag->help, FLAG_COLUMN, width);
            free(term);
        }
    }
}

void help_write_command(struct buffer *out, const struct command *command, size_t width)
{
    buffer_printf(out, "perfvault %s: %s\n\nUsage: perfvault %s%s%s%s\n", command->name, command->summary,
                  command->name, command->flags || command->sets ? " [OPTIONS]" : "",
                  command->operands ? " " : "", command->operands ? command->operands : "");
    char *paragraphs = memory_text(command->description ? command->description : "");
    char *rest = NULL;
    for (char *line = strtok_r(paragraphs, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
        buffer_add_char(out, '\n');
        terminal_add_wrapped(out, line, 0, width);
    }
    free(paragraphs);
    write_flags(out, command, width);
    if (!command->examples)
        return;
    buffer_add(out, "\nExamples:\n");
    char *examples = memory_text(command->examples);
    for (char *line = strtok_r(examples, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest))
        buffer_printf(out, "  perfvault %s\n", line);
    free(examples);
}
