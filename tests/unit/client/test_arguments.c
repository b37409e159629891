#include <ctype.h>
#include <string.h>

#include "client/commands/commands.h"
#include "tests/unit/client/suites.h"
#include "tests/unit/support.h"

/* Takes the words of a command line, split at spaces. They live until the next call. */
static int parse(struct arguments *arguments, const char *line, struct error *error)
{
    static char text[256];
    char *words[32];
    int count = 0;
    int used = 0;
    char *rest = NULL;
    *arguments = (struct arguments){0};
    memcpy(text, line, strlen(line) + 1);
    for (char *word = strtok_r(text, " ", &rest); word; word = strtok_r(NULL, " ", &rest))
        words[count++] = word;
    const struct command *command = command_find(commands_all, count, words, &used, error);
    return command ? arguments_parse(arguments, command, count - used + 1, words + used - 1, error) : -1;
}

static void flags_and_operands_mix(void **state)
{
    (void)state;
    struct arguments arguments;
    struct error error;
    size_t position = 0;
    assert_int_equal(parse(&arguments, "upload a --tag x --app=p=q - --tag y -- --b", &error), 0);
    assert_int_equal(arguments.operand_count, 3);
    assert_string_equal(arguments.operands[1], "-");
    assert_string_equal(arguments.operands[2], "--b");
    assert_string_equal(argument_text(&arguments, "app"), "p=q");
    assert_string_equal(argument_next(&arguments, "tag", &position), "x");
    assert_string_equal(argument_next(&arguments, "tag", &position), "y");
    assert_null(argument_next(&arguments, "tag", &position));
    arguments_release(&arguments);

    assert_int_equal(parse(&arguments, "list --sort -runtime", &error), 0);
    assert_string_equal(argument_text(&arguments, "sort"), "-runtime");
    arguments_release(&arguments);
}

static void a_recorded_command_keeps_its_flags(void **state)
{
    (void)state;
    struct arguments arguments;
    struct error error;
    assert_int_equal(parse(&arguments, "record --repeat 2 ls --help --repeat 9", &error), 0);
    assert_false(arguments.wants_help);
    assert_int_equal(arguments.operand_count, 4);
    assert_string_equal(argument_text(&arguments, "repeat"), "2");
    arguments_release(&arguments);
}

static void mistakes_are_named(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"lsit", "did you mean list?"},
        {"token revok x", "did you mean token revoke?"},
        {"list --machin x", "did you mean --machine?"},
        {"list --app", "--app needs a value"},
        {"list --app --json", "--app needs a value"},
        {"list --json=1", "takes no value"},
        {"list --app a --app b", "given twice"},
        {"list --json --csv", "do not go together"},
        {"list solver", "one too many"},
        {"list -x", "two dashes"},
        {"show", "show needs RUN"},
        {"scaling --mode wea", "takes strong|weak"},
        {"--url=x list", "command comes first"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct arguments arguments;
        struct error error;
        assert_int_equal(parse(&arguments, cases[i][0], &error), -1);
        assert_int_equal(error.kind, ERROR_USAGE);
        assert_contains(error.message, cases[i][1]);
        arguments_release(&arguments);
    }
}

static double threshold_of(const char *line)
{
    struct arguments arguments;
    struct error error;
    struct number value = NO_NUMBER;
    assert_int_equal(parse(&arguments, line, &error), 0);
    int result = argument_fraction(&arguments, "threshold", &value, &error);
    arguments_release(&arguments);
    return result < 0 ? -1 : number_value(value);
}

static void a_threshold_needs_its_unit(void **state)
{
    (void)state;
    assert_near(threshold_of("check 1 --threshold 2.5%"), 0.025, 0);
    assert_near(threshold_of("check 1 --threshold 0.02"), 0.02, 0);
    assert_near(threshold_of("check 1 --threshold 2"), -1, 0);
    assert_near(threshold_of("check 1 --threshold -2%"), -1, 0);
    assert_near(threshold_of("check 1 --threshold %"), -1, 0);
}

static void ids_are_digits_only(void **state)
{
    (void)state;
    assert_true(argument_is_run_id("42", false));
    assert_true(argument_is_run_id("1,2,3", true));
    static const char *const wrong[] = {"", "1,", ",1", "1/restore", "-1", "1 ", "1234567890123456789"};
    for (size_t i = 0; i < COUNT_OF(wrong); i++)
        assert_false(argument_is_run_id(wrong[i], true));
    assert_false(argument_is_run_id("1,2", false));
}

static void no_command_has_a_flag_twice(void **state)
{
    (void)state;
    const struct command *command = NULL;
    for (size_t c = 0; (command = command_at(commands_all, c)); c++) {
        struct flag_group groups[MAX_FLAG_GROUPS];
        struct arena arena = {0};
        struct lookup seen = {0};
        size_t position = 0;
        assert_true(islower((unsigned char)command->summary[0])); /* the manual page capitalises it */
        for (size_t g = command_flag_groups(command, groups); g-- > 0;) {
            for (const struct flag *flag = groups[g].flags; flag->name; flag++) {
                assert_false(lookup_find(&seen, flag->name, &position));
                lookup_put(&seen, &arena, flag->name, 0);
            }
        }
        arena_release(&arena);
    }
}

int suite_arguments(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(flags_and_operands_mix), cmocka_unit_test(a_recorded_command_keeps_its_flags),
        cmocka_unit_test(mistakes_are_named),     cmocka_unit_test(a_threshold_needs_its_unit),
        cmocka_unit_test(ids_are_digits_only),    cmocka_unit_test(no_command_has_a_flag_twice),
    };
    return cmocka_run_group_tests_name("arguments", tests, NULL, NULL);
}
