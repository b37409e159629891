#include "common/util/csv_writer.h"
#include "common/util/gzip.h"
#include "common/util/json_writer.h"
#include "common/util/text.h"
#include "tests/unit/common/suites.h"

static void expect(struct buffer *out, const char *text)
{
    assert_string_equal(buffer_text(out), text);
    buffer_release(out);
}

static void text_stays_text_in_terminals_json_and_csv(void **state)
{
    (void)state;
    struct buffer out = {0};
    text_add_printable(&out, "é\x1b[2J\xc2\x9b\xff");
    expect(&out, "é\\x1b[2J\\u009b\\xff");
    writer_text(&(struct json_writer){.out = &out}, "\"\\\n\x01é\xed\xa0\x80");
    expect(&out, "\"\\\"\\\\\\n\\u0001é\\ufffd\\ufffd\\ufffd\"");
    struct csv_writer csv = {.out = &out};
    csv_text(&csv, " =1+1");
    csv_text(&csv, "a;\"b\"");
    csv_number(&csv, NO_NUMBER);
    csv_number(&csv, number_integer(-1));
    expect(&out, "' =1+1,\"a;\"\"b\"\"\",,-1");
}

static void a_buffer_takes_exactly_its_limit(void **state)
{
    (void)state;
    struct buffer out = {.limit = 4};
    buffer_printf(&out, "%s", "abcd");
    assert_false(out.overflowed);
    buffer_add_char(&out, 'e');
    assert_true(out.overflowed);
    expect(&out, "abcd");
}

static void gzip_tells_a_cut_stream_from_a_large_one(void **state)
{
    (void)state;
    struct buffer packed = {0}, out = {.limit = 6};
    struct error error;
    gzip_compress(&packed, "abc", 3);
    gzip_compress(&packed, "def", 3);
    assert_int_equal(gzip_expand(&out, packed.data, packed.length, &error), 0);
    expect(&out, "abcdef");
    assert_int_equal(gzip_expand(&out, packed.data, packed.length - 1, &error), -1);
    assert_contains(error.message, "cut short");
    assert_int_equal(gzip_expand(&out, packed.data, packed.length, &error), -1);
    assert_int_equal(error.kind, ERROR_TOO_LARGE);
    buffer_release(&out);
    buffer_release(&packed);
}

static void one_value_has_one_key(void **state)
{
    (void)state;
    struct arena arena = {0};
    struct fields fields = {0};
    struct buffer out = {0};
    fields_set_text(&fields, &arena, "d", "16.0");
    fields_set_guessed(&fields, &arena, "c", "1.10");
    fields_set_guessed(&fields, &arena, "b", "007");
    fields_set_number(&fields, &arena, "a", number_real(16.0));
    assert_true(field_equal(fields_find(&fields, "a"), fields_find(&fields, "d")));
    fields_add_key(&out, &fields);
    expect(&out, "{\"a\":16,\"b\":\"007\",\"c\":\"1.10\",\"d\":16}");
    for (int i = 0; i < 200; i++) {
        fields_set_number(&fields, &arena, arena_format(&arena, "n%d", i), number_integer(i));
        if (i == 100)
            fields_remove(&fields, "n7");
    }
    assert_null(fields_find(&fields, "n7"));
    assert_string_equal(fields_find(&fields, "n8")->text, "8");
    assert_int_equal(fields.count, 203);
    arena_release(&arena);
}

int suite_texts(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(text_stays_text_in_terminals_json_and_csv),
        cmocka_unit_test(a_buffer_takes_exactly_its_limit),
        cmocka_unit_test(gzip_tells_a_cut_stream_from_a_large_one),
        cmocka_unit_test(one_value_has_one_key),
    };
    return cmocka_run_group_tests_name("texts", tests, NULL, NULL);
}
