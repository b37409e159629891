#include <stdio.h>
#include <unistd.h>

#include "client/cli/help.h"
#include "client/commands/commands.h"
#include "client/output/terminal.h"

enum { WIDEST_HELP = 100 };

static int print_and_release(struct buffer *out)
{
    fputs(buffer_text(out), stdout);
    buffer_release(out);
    return STATUS_DONE;
}

int print_help(int count, char *const *words, struct error *error)
{
    struct buffer out = {0};
    size_t width = terminal_width(STDOUT_FILENO);
    width = width > WIDEST_HELP ? WIDEST_HELP : width;
    if (count == 0) {
        help_write_overview(&out, width);
    } else if (count > 1 || !help_write_group(&out, words[0], width)) {
        int used = 0;
        const struct command *command = command_find(count, words, &used, error);
        if (!command)
            return -1;
        help_write_command(&out, command, width);
    }
    return print_and_release(&out);
}

static int run_help(const struct arguments *arguments, struct error *error)
{
    if (!argument_given(arguments, "man"))
        return print_help((int)arguments->operand_count, arguments->operands, error);
    struct buffer out = {0};
    help_write_manual(&out);
    return print_and_release(&out);
}

const struct command help_command = {
    .name = "help",
    .operands = "[COMMAND]",
    .max_operands = 2,
    .summary = "explain the program or one command",
    .flags = (const struct flag[]){{"man", NULL, "print the manual page, for man -l -"}, {NULL}},
    .run = run_help,
};

static int run_completion(const struct arguments *arguments, struct error *error)
{
    (void)arguments;
    (void)error;
    struct buffer out = {0};
    help_write_completion(&out);
    return print_and_release(&out);
}

const struct command completion_command = {
    .name = "completion",
    .summary = "print the script for bash completion",
    .description = "make install puts it in place. Without that, add this to ~/.bashrc: "
                   "source <(perfvault completion)",
    .run = run_completion,
};
