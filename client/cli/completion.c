/* Bash completion. It needs nothing from the bash-completion package, which many clusters lack. */
#include <string.h>

#include "client/cli/help.h"
#include "client/import/import.h"
#include "common/util/text.h"

static const char opening[] =
    "# Bash completion for perfvault, as printed by `perfvault completion`.\n"
    "_perfvault() {\n"
    "    local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]}\n"
    "    local flags='' words='' word\n"
    "    COMPREPLY=()\n"
    "    for word in \"${COMP_WORDS[@]:1:COMP_CWORD-1}\"; do\n"
    "        [[ $word == -- ]] && return\n"
    "    done\n"
    "    case \"${COMP_WORDS[*]:1:COMP_CWORD-1} \" in\n";

static const char closing[] = "    esac\n"
                              "    [[ $current == -* ]] && words=\"$flags --help\"\n"
                              "    mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$current\")\n"
                              "}\n"
                              "complete -o default -F _perfvault perfvault\n";

static void write_choices(struct buffer *out, const struct flag *flag)
{
    bool listed = flag->value && strchr(flag->value, '|');
    if (!listed && !text_equal(flag->name, "format"))
        return;
    buffer_printf(out, "        [[ $previous == --%s ]] && words='", flag->name);
    const struct importer *format = NULL;
    for (size_t i = 0; !listed && (format = import_format_at(i)); i++)
        buffer_printf(out, "%s ", format->name);
    for (const char *c = flag->value; listed && *c; c++)
        buffer_add_char(out, *c == '|' ? ' ' : *c);
    buffer_add(out, "'\n");
}

static void write_command(struct buffer *out, const struct command *command)
{
    struct flag_group groups[MAX_FLAG_GROUPS];
    size_t count = command_flag_groups(command, groups);
    struct buffer names = {0};
    buffer_printf(out, "    '%s '*)\n", command->name);
    for (size_t i = 0; i < count; i++) {
        for (const struct flag *flag = groups[i].flags; flag->name; flag++) {
            buffer_printf(&names, " --%s", flag->name);
            write_choices(out, flag);
        }
    }
    buffer_printf(out, "        flags='%s' ;;\n", buffer_text(&names));
    buffer_release(&names);
}

/* Whether the command at `position` is the first with its first word. */
static bool begins_group(const struct command_section *sections, size_t position)
{
    const char *name = command_at(sections, position)->name;
    return position == 0 ||
           strncmp(command_at(sections, position - 1)->name, name, strcspn(name, " ") + 1) != 0;
}

static void write_group(struct buffer *out, const struct command_section *sections, size_t first)
{
    const char *name = command_at(sections, first)->name;
    int length = (int)strcspn(name, " ");
    buffer_printf(out, "    '%.*s ') words='", length, name);
    for (size_t i = first; command_at(sections, i) && (i == first || !begins_group(sections, i)); i++)
        buffer_add(out, command_at(sections, i)->name + length);
    buffer_add(out, "' ;;\n");
}

void help_write_completion(struct buffer *out, const struct command_section *sections)
{
    const struct command *command = NULL;
    buffer_add(out, opening);
    buffer_add(out, "    ' ' | 'help ') flags=--version words='");
    for (size_t i = 0; (command = command_at(sections, i)); i++) {
        if (begins_group(sections, i))
            buffer_printf(out, " %.*s", (int)strcspn(command->name, " "), command->name);
    }
    buffer_add(out, "' ;;\n");
    for (size_t i = 0; (command = command_at(sections, i)); i++) {
        if (strchr(command->name, ' ') && begins_group(sections, i))
            write_group(out, sections, i);
        write_command(out, command);
    }
    buffer_add(out, closing);
}
