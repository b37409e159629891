#include <string.h>

#include "client/commands/commands.h"
#include "client/views/views.h"
#include "tests/unit/client/suites.h"
#include "tests/unit/support.h"

typedef void view_function(struct page *, json_t *, const struct arguments *);

/* Takes JSON that is written with ' for ". */
static json_t *answer_from(const char *text)
{
    char quoted[4096] = "";
    for (size_t i = 0; text[i] && i + 1 < sizeof quoted; i++)
        quoted[i] = text[i] == '\'' ? '"' : text[i];
    json_t *answer = json_loads(quoted, 0, NULL);
    assert_non_null(answer);
    return answer;
}

static const char run_answer[] =
    "{'id': 1, 'app': 'a', 'machine': 'm', 'status': 'failed', 'params': {'nodes': 2}, 'env': {'cc': 'gcc'},"
    "'metrics': {'runtime': {'value': 2.5, 'unit': 's', 'samples': [2, 2.5, 3], 'per_location': [2.5, "
    "null]}},"
    "'locations': [{'node': 'n1', 'rank': 0}, {'node': 'n1', 'rank': 1, 'helper': true}],"
    "'series': [{'name': 'power_sys', 'unit': 'W', 't': [0, 1], 'v': [5, 7]}],"
    "'source': {'format': 'x', 'warnings': ['assumed'], 'attached': [{'format': 'y', 'file': 'f'}]},"
    "'regions': [{'path': ['main', 'light'], 'metrics': {'time': {'value': 1, 'unit': 's'}}},"
    "{'path': ['main'], 'metrics': {'time': {'value': 9, 'unit': 's'}}},"
    "{'path': ['main', 'gap', 'heavy'], 'metrics': {'time': {'value': 7, 'unit': 's'}}}]}";

static void regions_form_a_tree_with_the_heaviest_first(void **state)
{
    (void)state;
    struct page page = {.width = 80};
    json_t *run = answer_from(run_answer);
    view_run(&page, run, &(struct arguments){&show_command});
    assert_contains(page.out.data,
                    "main                  9\n  gap > heavy         7\n  light               1\n");
    assert_contains(page.out.data, "3 samples: 2 2.50 3");
    assert_contains(page.out.data, "Locations (2 in 2 ranks on 1 node; 1 helper");
    json_decref(run);
    page_release(&page);
}

/* Replaces about one value in ten, at any depth, by one of another kind. */
static void garble(json_t *value, uint64_t *seed)
{
    size_t count = json_is_array(value) ? json_array_size(value) : json_object_size(value);
    void *member = json_object_iter(value);
    for (size_t i = 0; i < count; i++, member = json_object_iter_next(value, member)) {
        json_t *strangers = json_pack("[n, s, i, f, [], {}]", "\033[2J", -1, 1e308);
        json_t *stranger = json_array_get(strangers, test_random(seed) % 60);
        if (!stranger)
            garble(member ? json_object_iter_value(member) : json_array_get(value, i), seed);
        else if (member)
            json_object_iter_set(value, member, stranger);
        else
            json_array_set(value, i, stranger);
        json_decref(strangers);
    }
}

/* A daemon of another version, or a stranger's server, must not crash the client or reach the terminal. */
static void views_survive_any_answer(void **state)
{
    (void)state;
    static const char analysis_answer[] =
        "{'summary': 's', 'a': {'label': 'x'}, 'findings': ['f'], 'warnings': ['w'], 'threshold': 0.01, "
        "'by': ['p'],"
        "'differences': [{'name': 'n', 'a': 1, 'b': 'two'}], 'unpaired': [{'name': 'u', 'reason': 'only_a'}],"
        "'metrics': [{'name': 'm', 'a': 1, 'b': 2, 'ratio': 2, 'ci': [1, 3], 'p': 0.5, 'verdict': 'worse',"
        "'noise_detail': 'd', 'basis': 'per_node'}], 'regions': [{'path': ['a', 'b', 'c', 'd'], 'share': 1}],"
        "'runs': [{'id': 1, 'started': '2026-01-01T00:00:00Z', 'params': {'p': 1}, 'metrics': {'m': "
        "{'value': 1}}}],"
        "'groups': [{'median': 1, 'ids': [1, 2, 3, 4, 5, 6]}], 'predictions': [{'id': 1}], 'frequencies': "
        "[{}],"
        "'forms': [{'form': 'f', 'terms': [], 'ranking': [{'share': 1}]}], 'changes': [{'env': [{'a': 1}]}],"
        "'what_if': {'cuts': [{'counter': 'c'}], 'effects': [{'before': 1}]},"
        "'series': [{'points': [{'x': 1, 'value': 1}, {'x': [1, 2], 'value': 2}], 'law': {'text': 'l'},"
        "'predicted': {'value': 1, 'ci': [0, 2]}, 'segments': [{'first': 0}, {'first': 1}], 'changes': [{}],"
        "'regions': [{'path': ['r'], 'points': [{}]}]}]}";
    static view_function *const views[] = {view_run,        view_runs,    view_groups,
                                           view_comparison, view_check,   view_scaling,
                                           view_model,      view_history, view_changes};
    uint64_t seed = 1;
    for (int round = 0; round < 1800; round++) {
        view_function *view = views[round % COUNT_OF(views)];
        struct page page = {.width = 40 + test_random(&seed) % 60, .unicode = true};
        json_t *answer = answer_from(view == view_run ? run_answer : analysis_answer);
        garble(answer, &seed);
        view(&page, answer, &(struct arguments){&show_command});
        assert_null(strchr(buffer_text(&page.out), '\033'));
        assert_null(strstr(buffer_text(&page.out), "(null)"));
        json_decref(answer);
        page_release(&page);
    }
}

int suite_views(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(regions_form_a_tree_with_the_heaviest_first),
        cmocka_unit_test(views_survive_any_answer),
    };
    return cmocka_run_group_tests_name("views", tests, NULL, NULL);
}
