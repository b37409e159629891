#include "config.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "client/cli/arguments.h"
#include "client/commands/commands.h"
#include "client/output/report.h"
#include "common/util/text.h"

static int report_failure(const struct error *error, const struct command *command)
{
    /* A fault in a filter has been shown already, with its caret. */
    if (error->column == 0)
        report_error("%s", error->message);
    if (error->kind != ERROR_USAGE)
        return STATUS_FAILED;
    if (error->column == 0)
        report_note("see `perfvault%s%s --help`", command ? " " : "", command ? command->name : "");
    return STATUS_USAGE;
}

static int dispatch(int count, char **words)
{
    struct error error = {0};
    if (count == 1 && text_equal(words[0], "--version")) {
        puts("perfvault " PACKAGE_VERSION);
        return STATUS_DONE;
    }
    bool asks_help =
        count > 0 && (text_equal(words[count - 1], "--help") || text_equal(words[count - 1], "-h"));
    if (count == 0 || (asks_help && count <= 2)) {
        if (commands_print_help(count ? count - 1 : 0, words, &error) < 0)
            return report_failure(&error, NULL);
        return count ? STATUS_DONE : STATUS_USAGE;
    }
    int used = 0;
    const struct command *command = command_find(commands_all, count, words, &used, &error);
    if (!command)
        return report_failure(&error, NULL);
    struct arguments arguments;
    int status = arguments_parse(&arguments, command, count - used + 1, words + used - 1, &error);
    if (status == 0)
        status = arguments.wants_help ? commands_print_help(used, words, &error)
                                      : command->run(&arguments, &error);
    arguments_release(&arguments);
    return status < 0 ? report_failure(&error, command) : status;
}

int main(int argc, char **argv)
{
    int status = dispatch(argc - 1, argv + 1);
    /* An export to a full disk must not pass for a whole one. */
    bool flushed = fflush(stdout) == 0;
    if (!flushed || ferror(stdout)) {
        report_error("cannot write the output%s%s", flushed ? "" : ": ", flushed ? "" : strerror(errno));
        return STATUS_FAILED;
    }
    return status;
}
