#include <math.h>
#include <string.h>

#include "common/util/timestamp.h"
#include "tests/unit/common/suites.h"

static void numbers_print_their_shortest_digits(void **state)
{
    (void)state;
    static const char *const cases[][2] = {{"0.1", "0.1"},
                                           {"16.0", "16"},
                                           {"-0.0", "0"},
                                           {"-.5", "-0.5"},
                                           {"1e-7", "1e-07"},
                                           {"-27273.600000000002", "-27273.600000000002"},
                                           {"0.3391209040403895", "0.3391209040403895"},
                                           {"0.30000000000000004", "0.30000000000000004"},
                                           {"9007199254740993", "9007199254740993"},
                                           {"-9223372036854775808", "-9223372036854775808"},
                                           {"9223372036854775808", "9.223372036854776e+18"},
                                           {"1e999", ""},
                                           {"1,5", ""},
                                           {".", ""},
                                           {"1e", ""},
                                           {"0x10", ""},
                                           {"nan", ""},
                                           {"", ""}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char text[NUMBER_TEXT_BYTES];
        number_format(number_parse(cases[i][0]), text);
        assert_string_equal(text, cases[i][1]);
    }
}

static void every_double_survives_printing(void **state)
{
    (void)state;
    uint64_t seed = 1;
    for (int i = 0; i < 60000; i++) {
        char text[NUMBER_TEXT_BYTES];
        uint64_t bits = test_random(&seed);
        double value = round(test_uniform(&seed) * pow(10, i % 18)) / pow(10, i % 13);
        if (i % 3 == 1)
            memcpy(&value, &bits, sizeof value);
        if (i % 3 == 2)
            value = (test_uniform(&seed) - 0.5) * pow(10, i % 17);
        number_format(number_real(value), text);
        assert_true(number_equal(number_parse(text), number_real(value)));
    }
}

static void integers_stay_exact_until_they_overflow(void **state)
{
    (void)state;
    struct number odd = number_integer(9007199254740993);
    assert_true(number_compare(odd, number_real(9007199254740992.0)) > 0);
    assert_int_equal(number_add(odd, number_integer(2)).integer, 9007199254740995);
    assert_int_equal(number_multiply(odd, number_integer(3)).integer, 27021597764222979);
    assert_near(number_multiply(odd, number_integer(4096)).real, 3.6893488147419103e19, 1e4);
    assert_false(number_present(number_multiply(odd, NO_NUMBER)));

    struct arena arena = {0};
    struct numbers numbers = {0};
    numbers_set(&numbers, &arena, 1, odd);
    numbers_set(&numbers, &arena, 9, number_integer(9007199254740997));
    assert_false(number_present(numbers_get(&numbers, 0)));
    assert_int_equal(numbers_median(&numbers).integer, 9007199254740995);
    assert_int_equal(numbers_sum(&numbers).integer, 18014398509481990);
    arena_release(&arena);
}

static void units_convert_without_rounding_noise(void **state)
{
    (void)state;
    static const struct {
        const char *value, *unit, *converted, *base;
    } cases[] = {{"80.7", "ms", "0.0807", "s"}, {"2", "Hours", "7200", "s"}, {"1.5", "kWh", "5400000", "J"},
                 {"3", "mW", "0.003", "W"},     {"3", "MW", "3000000", "W"}, {"2", "KiB", "2048", "B"},
                 {"2", "MB", "2000000", "B"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_true(number_equal(unit_convert(number_parse(cases[i].value), cases[i].unit),
                                 number_parse(cases[i].converted)));
        assert_string_equal(unit_base(cases[i].unit), cases[i].base);
    }
    assert_null(unit_base("MB/s"));
    assert_null(unit_base("Mb"));
    assert_null(unit_base("kWs"));
}

static void times_are_read_strictly_and_printed_in_utc(void **state)
{
    (void)state;
    static const char *const cases[][2] = {{"2026-03-31T12:18:38+02:00", "2026-03-31T10:18:38Z"},
                                           {"2026-03-31 10:18:38.250-0030", "2026-03-31T10:48:38.25Z"},
                                           {"1969-12-31T23:59:59.5Z", "1969-12-31T23:59:59.5Z"},
                                           {"2024-02-29", "2024-02-29T00:00:00Z"},
                                           {"2026-02-29", NULL},
                                           {"2026-00-10", NULL},
                                           {"2026-03-31T24:00Z", NULL},
                                           {"2026-03-31T10:18:38Zx", NULL},
                                           {"0000-01-01", NULL}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char text[TIMESTAMP_TEXT_BYTES];
        int64_t time_us;
        enum timestamp_form form = timestamp_parse(cases[i][0], &time_us);
        assert_int_equal(form != TIMESTAMP_INVALID, cases[i][1] != NULL);
        if (form != TIMESTAMP_INVALID)
            assert_string_equal(timestamp_format(time_us, text), cases[i][1]);
    }
}

int suite_numbers(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_print_their_shortest_digits),
        cmocka_unit_test(every_double_survives_printing),
        cmocka_unit_test(integers_stay_exact_until_they_overflow),
        cmocka_unit_test(units_convert_without_rounding_noise),
        cmocka_unit_test(times_are_read_strictly_and_printed_in_utc),
    };
    return cmocka_run_group_tests_name("numbers", tests, NULL, NULL);
}
