#include "server/http/batch.h"

#include <stdlib.h>
#include <string.h>

#include "common/run_json.h"
#include "common/text.h"
#include "server/http/budget.h"
#include "server/side_by_side.h"

/* Bodies within these sizes are read in two halves at once. Larger ones could need twice a parser's memory.
 */
enum { SMALLEST_HALVED_BYTES = 256 << 10, LARGEST_HALVED_BYTES = 5 << 20 };

/* Whole lines, and what came of reading them. */
struct stretch {
    const char *text, *end;
    size_t most_held_bytes;
    struct batch batch;
    size_t line; /* the last that was read, counted within the stretch */
    struct error error;
};

static void add_run(struct batch *batch, struct run *run, size_t line)
{
    batch->uploads = memory_grow(batch->uploads, batch->count, sizeof *batch->uploads);
    batch->lines = memory_grow(batch->lines, batch->count, sizeof *batch->lines);
    batch->uploads[batch->count] = (struct upload){run};
    batch->lines[batch->count++] = line;
    batch->held_bytes += sizeof *run + run->arena.total_bytes;
}

static int add_document(struct batch *batch, const char *text, size_t length, size_t line,
                        struct error *error)
{
    struct run *run = run_parse(text, length, error);
    if (!run)
        return -1;
    add_run(batch, run, line);
    return run_require_names(run, error);
}

static void *read_lines(void *context)
{
    struct stretch *stretch = context;
    struct batch *batch = &stretch->batch;
    for (const char *text = stretch->text, *end = stretch->end; text < end;) {
        const char *newline = memchr(text, '\n', (size_t)(end - text)), *line_end = newline ? newline : end;
        struct error error;
        stretch->line++;
        if (text + strspn(text, " \t\r") < line_end &&
            add_document(batch, text, (size_t)(line_end - text), stretch->line, &error) < 0) {
            stretch->error = error;
            break;
        }
        if (batch->count > 1 && batch->held_bytes > stretch->most_held_bytes) {
            error_format(&stretch->error, ERROR_TOO_LARGE,
                         "these runs need more than the limit of %zu MiB of parser memory; send "
                         "fewer than %zu at a time",
                         budget_parser_bytes() >> 20, batch->count);
            stretch->line = 0;
            break;
        }
        text = line_end + 1;
    }
    return NULL;
}

static int read_ndjson(struct batch *batch, const char *text, const char *end, size_t *line,
                       struct error *error)
{
    size_t length = (size_t)(end - text);
    bool may_halve = length >= SMALLEST_HALVED_BYTES && length <= LARGEST_HALVED_BYTES;
    const char *middle = may_halve ? memchr(text + length / 2, '\n', length - length / 2) : NULL;
    struct stretch first = {text, middle ? middle + 1 : end, budget_parser_bytes() / (middle ? 2 : 1)};
    struct stretch second = {first.end, end, first.most_held_bytes};
    if (middle)
        side_by_side(read_lines, &first, &second);
    else
        read_lines(&first);

    *batch = first.batch;
    for (size_t i = 0; i < second.batch.count; i++)
        add_run(batch, second.batch.uploads[i].run, first.line + second.batch.lines[i]);
    second.batch.count = 0;
    batch_release(&second.batch);
    *error = first.error.kind ? first.error : second.error;
    if (!error->kind)
        return 0;
    *line = first.error.kind ? first.line : second.line ? first.line + second.line : 0;
    return -1;
}

int batch_read(struct batch *batch, const struct request *request, size_t *line, struct error *error)
{
    const char *text = buffer_text(&request->body), *end = text + request->body.length;
    *line = 0;
    if (text_starts_with(text, "\xEF\xBB\xBF"))
        text += strlen("\xEF\xBB\xBF");
    if (text + strspn(text, " \t\r\n") == end)
        return error_set(error, ERROR_INVALID, "the body is empty; send a run document");
    if (strcasestr(request->content_type, "ndjson") || strcasestr(request->content_type, "jsonl"))
        return read_ndjson(batch, text, end, line, error);
    return add_document(batch, text, (size_t)(end - text), 0, error);
}

void batch_release(struct batch *batch)
{
    for (size_t i = 0; i < batch->count; i++)
        run_destroy(batch->uploads[i].run);
    free(batch->uploads);
    free(batch->lines);
    *batch = (struct batch){0};
}
