/* Runs the fuzz targets without libFuzzer: on the saved corpus, and on the importers' fixtures, whole, cut
 * and garbled. Under the sanitizers, this finds crashes and leaks; the alarm finds hangs. */
#include <dirent.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "client/import/import.h"
#include "common/util/path.h"
#include "tests/fuzz/targets.h"
#include "tests/unit/support.h"

/* The build names the source tree; without that, run from its root. */
enum { CUTS_A_FILE = 40, GARBLINGS_A_FILE = 80, HANG_S = 120 };

typedef void visitor(const char *target, const char *path, const struct buffer *content);

static bool is_directory(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

static int is_visible(const struct dirent *entry)
{
    return entry->d_name[0] != '.';
}

/* Appends a file, or every file under a directory in the form of the directory target. */
static void load(struct buffer *content, const char *path, const char *member)
{
    struct error error;
    struct dirent **entries = NULL;
    if (!is_directory(path)) {
        if (*member)
            buffer_printf(content, "\n==> %s <==\n", member);
        assert_int_equal(path_read(content, path, &error), 0);
        return;
    }
    int count = scandir(path, &entries, is_visible, alphasort);
    for (int i = 0; i < count; i++) {
        char *inner = memory_format("%s/%s", path, entries[i]->d_name);
        char *name = memory_format("%s/%s", member, entries[i]->d_name);
        load(content, inner, name);
        free(inner);
        free(name);
        free(entries[i]);
    }
    free(entries);
}

static int visit_samples(const char *root, const char *target, visitor *visit)
{
    struct dirent **entries = NULL;
    char *folder = memory_format("%s/%s", root, target);
    int count = scandir(folder, &entries, is_visible, alphasort);
    for (int i = 0; i < count; i++) {
        struct buffer content = {0};
        char *path = memory_format("%s/%s", folder, entries[i]->d_name);
        load(&content, path, "");
        alarm(HANG_S);
        visit(is_directory(path) ? "directory" : target, path, &content);
        buffer_release(&content);
        free(path);
        free(entries[i]);
    }
    free(entries);
    free(folder);
    return count;
}

static void visit_fixtures(visitor *visit)
{
    for (size_t i = 0; import_format_at(i); i++) {
        if (visit_samples(TESTS_DIRECTORY "/fixtures", import_format_at(i)->name, visit) <= 0)
            fail_msg("the format %s has no fixtures", import_format_at(i)->name);
    }
}

static void expect_runs(const char *target, const char *path, const struct buffer *content)
{
    int runs = fuzz_target_run(target, content->data, content->length);
    if (runs <= 0)
        fail_msg("%s gives no run", path);
    if (strcmp(target, "directory") != 0 && fuzz_target_run("detect", content->data, content->length) != runs)
        fail_msg("%s is not told from its content", path);
}

static void replay(const char *target, const char *path, const struct buffer *content)
{
    if (fuzz_target_run(target, buffer_text(content), content->length) < 0)
        fail_msg("%s belongs to no target", path);
}

static void cut(const char *target, const char *path, const struct buffer *content)
{
    uint64_t seed = content->length;
    for (int i = 0; i < CUTS_A_FILE && content->length > 0; i++) {
        struct buffer part = {0};
        buffer_append(&part, content->data, test_random(&seed) % content->length);
        replay(target, path, &part);
        buffer_release(&part);
    }
}

/* Replaces a stretch with a troublesome piece, or with another stretch of the file. */
static void garble(const char *target, const char *path, const struct buffer *content)
{
    static const char *const PIECES[] = {
        "",    "\n", ",", "\"",   "\t",    "|",       "-1", "0",  "1e999", "99999999999999999999",
        "nan", "{",  "]", "\xff", "\x1b[", "<table>", " ",  "\\", "=>",    "."};
    uint64_t seed = content->length;
    for (int i = 0; i < GARBLINGS_A_FILE && content->length > 0; i++) {
        struct buffer garbled = {0};
        size_t start = test_random(&seed) % content->length;
        size_t end = start + test_random(&seed) % (i % 2 ? 3 : 40);
        size_t from = test_random(&seed) % content->length;
        buffer_append(&garbled, content->data, start);
        if (i % 4 == 0)
            buffer_append(&garbled, content->data + from, (content->length - from) / 8);
        else
            buffer_add(&garbled, PIECES[test_random(&seed) % COUNT_OF(PIECES)]);
        if (end < content->length)
            buffer_append(&garbled, content->data + end, content->length - end);
        replay(i % 8 == 1 && strcmp(target, "directory") != 0 ? "detect" : target, path, &garbled);
        buffer_release(&garbled);
    }
}

static void test_every_fixture_gives_runs(void **state)
{
    (void)state;
    visit_fixtures(expect_runs);
}

static void test_cut_fixtures_do_no_harm(void **state)
{
    (void)state;
    visit_fixtures(cut);
}

static void test_garbled_fixtures_do_no_harm(void **state)
{
    (void)state;
    visit_fixtures(garble);
}

static void test_saved_corpus_does_no_harm(void **state)
{
    static const char *const TARGETS[] = {
        "document",
        "merge",
        "detect",
#ifdef FUZZ_FILTER
        "filter",
#endif
    };
    (void)state;
    for (size_t i = 0; i < COUNT_OF(TARGETS); i++) {
        assert_true(visit_samples(TESTS_DIRECTORY "/fuzz/corpus", TARGETS[i], replay) > 0);
        visit_samples(TESTS_DIRECTORY "/fuzz/corpus", TARGETS[i], garble);
    }
    visit_samples(TESTS_DIRECTORY "/fuzz/corpus", "directory", replay);
    for (size_t i = 0; import_format_at(i); i++)
        visit_samples(TESTS_DIRECTORY "/fuzz/corpus", import_format_at(i)->name, replay);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_every_fixture_gives_runs),
        cmocka_unit_test(test_cut_fixtures_do_no_harm),
        cmocka_unit_test(test_garbled_fixtures_do_no_harm),
        cmocka_unit_test(test_saved_corpus_does_no_harm),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
