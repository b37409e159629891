#include "client/commands/commands.h"

#include <stdlib.h>
#include <string.h>

#include "common/util/text.h"

#define COMMANDS(...) ((const struct command *const[]){__VA_ARGS__, NULL})

const struct command_section command_sections[] = {
    {"Putting runs in", COMMANDS(&upload_command, &attach_command, &record_command, &sync_command,
                                 &parse_command, &formats_command)},
    {"Looking at runs",
     COMMANDS(&list_command, &show_command, &compare_command, &link_command, &export_command)},
    {"Analyses",
     COMMANDS(&scaling_command, &model_command, &history_command, &changes_command, &check_command)},
    {"Upkeep", COMMANDS(&edit_command, &delete_command, &restore_command, &purge_command, &app_list_command,
                        &app_rename_command, &app_merge_command, &machine_list_command,
                        &machine_alias_command, &machine_unalias_command, &machine_rename_command,
                        &machine_merge_command, &machine_describe_command, &metric_list_command,
                        &metric_define_command, &metric_remove_command)},
    {"Access", COMMANDS(&login_command, &logout_command, &token_create_command, &token_list_command,
                        &token_revoke_command)},
    {"Help", COMMANDS(&help_command, &completion_command)},
    {NULL},
};

const struct command *command_at(size_t position)
{
    for (const struct command_section *section = command_sections; section->title; section++) {
        for (const struct command *const *command = section->commands; *command; command++) {
            if (position-- == 0)
                return *command;
        }
    }
    return NULL;
}

static const struct command *named(const char *first, const char *second)
{
    char *name = second ? memory_format("%s %s", first, second) : memory_text(first);
    const struct command *command = NULL;
    for (size_t i = 0; (command = command_at(i)) && !text_equal(command->name, name);)
        i++;
    free(name);
    return command;
}

static void refuse_command(const char *first, const char *second, struct error *error)
{
    char *name = second ? memory_format("%s %s", first, second) : memory_text(first);
    struct arena arena = {0};
    struct suggestion suggestion = {.word = name};
    const struct command *command = NULL;
    for (size_t i = 0; (command = command_at(i)); i++)
        suggestion_consider(&suggestion,
                            second ? command->name
                                   : arena_slice(&arena, command->name, strcspn(command->name, " ")));
    if (first[0] == '-')
        error_format(error, ERROR_USAGE, "the command comes first, and flags such as %.*s after it",
                     (int)strcspn(first, "="), first);
    else if (suggestion.best)
        error_format(error, ERROR_USAGE, "there is no command \"%s\"; did you mean %s?", name,
                     suggestion.best);
    else
        error_format(error, ERROR_USAGE, "there is no command \"%s\"", name);
    arena_release(&arena);
    free(name);
}

const struct command *command_find(int count, char *const *words, int *used, struct error *error)
{
    const struct command *listing = named(words[0], "list");
    const char *second = listing && count > 1 && words[1][0] != '-' ? words[1] : NULL;
    const struct command *command = listing && !second ? listing : named(words[0], second);
    *used = second ? 2 : 1;
    if (!command)
        refuse_command(words[0], second, error);
    return command;
}
