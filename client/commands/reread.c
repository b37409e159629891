#include "client/commands/reread.h"

#include <dirent.h>
#include <sys/stat.h>

#include "client/import/import.h"
#include "common/run/merge.h"
#include "common/run/run_json.h"
#include "common/util/member.h"
#include "common/util/text.h"
#include "common/util/timestamp.h"

/* Deeper than any tool's report, and short of a loop of links. */
enum { MAX_REPORT_DEPTH = 8 };

/* By the time of the last change of any kind, since cp -p and mv keep a file's own time. */
static bool unchanged_since(const char *path, int64_t time_us, int depth, struct arena *arena)
{
    struct stat status;
    if (depth > MAX_REPORT_DEPTH || stat(path, &status) < 0 ||
        status.st_ctim.tv_sec * MICROSECONDS_PER_SECOND + status.st_ctim.tv_nsec / 1000 > time_us)
        return false;
    DIR *directory = S_ISDIR(status.st_mode) ? opendir(path) : NULL;
    bool unchanged = true;
    for (const struct dirent *entry; unchanged && directory && (entry = readdir(directory));)
        unchanged =
            entry->d_name[0] == '.' ||
            unchanged_since(arena_format(arena, "%s/%s", path, entry->d_name), time_us, depth + 1, arena);
    if (directory)
        closedir(directory);
    return unchanged;
}

static bool uid_covers_record(const struct fields *source)
{
    const char *name = fields_text(source, "format");
    const struct importer *importer = name ? import_format_named(name) : NULL;
    return importer && importer->uid_covers_record;
}

/* Where the uid stands for a part of the record only, as for a job's id, the file itself must be the same. */
static bool same_record(const struct fields *source, const struct fields *known, struct run *stored)
{
    const char *file = fields_text(source, "file");
    return known &&
           (uid_covers_record(source) || (file && text_equal(file, fields_text(known, "file")) &&
                                          unchanged_since(file, stored->uploaded_us, 0, &stored->arena)));
}

static bool same_inputs(const struct run *run, struct run *stored, const struct fields *env)
{
    bool same = same_record(&run->source.fields, &stored->source.fields, stored);
    for (size_t i = 0; same && i < run->source.attached_count; i++)
        same = same_record(&run->source.attached[i],
                           merge_find_attached(stored, fields_text(&run->source.attached[i], "uid")), stored);
    for (size_t i = 0; same && i < env->count; i++) {
        const struct field *known = fields_find(&stored->env, env->items[i].name);
        same = known && field_equal(known, &env->items[i]);
    }
    return same;
}

static struct run *fetch_stored(struct connection *connection, double id)
{
    struct error ignored = {0};
    struct request request = {0};
    buffer_printf(&request.target, "/runs/%.0f", id);
    json_t *document = connection_ask(connection, &request, &ignored);
    struct run *run = document ? run_from_json(document, &ignored) : NULL;
    json_decref(document);
    request_release(&request);
    return run;
}

struct receipt reread_judge(struct connection *connection, struct receipt receipt, const struct fields *env)
{
    if (receipt.outcome != OUTCOME_DIFFERS || !receipt.sent.imported)
        return receipt;
    struct run *run = run_parse(receipt.sent.text, receipt.sent.length, &(struct error){0});
    bool proven =
        run && uid_covers_record(&run->source.fields) && run->source.attached_count == 0 && env->count == 0;
    struct run *stored = run && !proven ? fetch_stored(connection, member_real(receipt.answer, "id")) : NULL;
    if (proven || (stored && same_inputs(run, stored, env)))
        receipt.outcome = OUTCOME_READ_ANEW;
    run_destroy(stored);
    run_destroy(run);
    return receipt;
}
