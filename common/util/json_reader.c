/* Jansson's allocator is global, so the hooks below look at what the calling thread is doing: an ordinary
 * call gets malloc, a parse is counted against its allowance, and a visit is served from an arena. */
#include "common/util/json_reader.h"

#include <errno.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "common/util/buffer.h"

/* An array's table doubles as it grows, and the old one is freed just after the new one is allocated.
 * Remembering the last few blocks of such sizes lets the next array reuse them. */
enum { REMEMBERED_BLOCKS = 4, SMALLEST_REUSED_BYTES = 64, SIZE_CLASSES = 64 };

struct parse {
    size_t used_bytes;
    bool exhausted;
    bool in_arena;
    struct arena arena;
    struct {
        void *block;
        int size_class;
    } recent[REMEMBERED_BLOCKS];
    unsigned next_recent;
    void *reusable[SIZE_CLASSES];
};

static _Thread_local struct parse *current;
static size_t memory_limit = SIZE_MAX;

static void *allocate(size_t size)
{
    struct parse *parse = current;
    if (!parse)
        return malloc(size);
    bool is_table = parse->in_arena && size >= SMALLEST_REUSED_BYTES && (size & (size - 1)) == 0;
    int size_class = is_table ? __builtin_ctzll(size) : 0;
    void *block = is_table ? parse->reusable[size_class] : NULL;
    if (block) {
        parse->reusable[size_class] = NULL;
    } else if (size > memory_limit - parse->used_bytes) {
        parse->exhausted = true;
        return NULL;
    } else {
        parse->used_bytes += size;
        block = parse->in_arena ? arena_alloc(&parse->arena, 1, size) : malloc(size);
    }
    if (is_table) {
        unsigned slot = parse->next_recent++ % REMEMBERED_BLOCKS;
        parse->recent[slot].block = block;
        parse->recent[slot].size_class = size_class;
    }
    return block;
}

static void release(void *block)
{
    struct parse *parse = current;
    if (!parse || !parse->in_arena) {
        free(block);
        return;
    }
    for (size_t i = 0; i < REMEMBERED_BLOCKS; i++)
        if (parse->recent[i].block == block) {
            parse->reusable[parse->recent[i].size_class] = block;
            parse->recent[i].block = NULL;
        }
}

__attribute__((constructor)) static void install_allocator(void)
{
    json_set_alloc_funcs(allocate, release);
}

void json_reader_limit_memory(size_t bytes)
{
    memory_limit = bytes;
}

static size_t token_length(const char *text, size_t available)
{
    size_t length = 1;
    if (text[0] == '"') {
        while (length < available && text[length] != '"')
            length += text[length] == '\\' ? 2 : 1;
        return length < available ? length + 1 : available;
    }
    if (text[0] == '-' || (text[0] >= '0' && text[0] <= '9'))
        while (length < available && text[length] && strchr("0123456789+-.eE", text[length]))
            length++;
    return length;
}

static bool is_oversized_integer(const char *token, size_t length)
{
    bool negative = token[0] == '-';
    const char *digits = token + negative,
               *largest = negative ? "9223372036854775808" : "9223372036854775807";
    size_t count = length - negative;
    for (size_t i = 0; i < count; i++)
        if (digits[i] < '0' || digits[i] > '9')
            return false;
    return count > strlen(largest) || (count == strlen(largest) && memcmp(digits, largest, count) > 0);
}

/* Jansson refuses a whole text for one integer past 64 bits, or else rounds all of them. */
static void spell_large_integers_as_reals(struct buffer *out, const char *text, size_t length)
{
    for (size_t at = 0, size; at < length; at += size) {
        size = token_length(text + at, length - at);
        buffer_append(out, text + at, size);
        if (is_oversized_integer(text + at, size))
            buffer_add(out, ".0");
    }
}

static int explain(const struct parse *parse, const json_error_t *fault, struct error *error)
{
    if (parse->exhausted)
        return error_set(
            error, ERROR_TOO_LARGE,
            "the JSON needs more than the limit of %zu MiB of parser memory; send less in one document",
            memory_limit >> 20);
    if (json_error_code(fault) == json_error_stack_overflow)
        return error_set(error, ERROR_INVALID, "the JSON passes the nesting limit of 2048 levels");
    const char *cause =
        json_error_code(fault) == json_error_null_character ? "text cannot hold \\u0000" : fault->text;
    if (fault->line > 1)
        return error_set(error, ERROR_INVALID, "not valid JSON at line %d, column %d: %s", fault->line,
                         fault->column, cause);
    return error_set(error, ERROR_INVALID, "not valid JSON at column %d: %s", fault->column, cause);
}

static json_t *load(struct parse *parse, const char *text, size_t length, struct error *error)
{
    json_error_t fault;
    current = parse;
    json_t *tree = json_loadb(text ? text : "", length, JSON_REJECT_DUPLICATES, &fault);
    if (!tree && text && json_error_code(&fault) == json_error_numeric_overflow) {
        struct buffer respelled = {0};
        spell_large_integers_as_reals(&respelled, text, length);
        arena_release(&parse->arena);
        *parse = (struct parse){.in_arena = parse->in_arena};
        tree = json_loadb(buffer_text(&respelled), respelled.length, JSON_REJECT_DUPLICATES, &fault);
        buffer_release(&respelled);
    }
    /* Jansson's lexer drops characters silently when it cannot grow its buffer. */
    if (tree && parse->exhausted) {
        json_decref(tree);
        tree = NULL;
    }
    current = NULL;
    if (!tree)
        explain(parse, &fault, error);
    return tree;
}

json_t *json_reader_parse(const char *text, size_t length, struct error *error)
{
    struct parse parse = {0};
    return load(&parse, text, length, error);
}

int json_reader_visit(const char *text, size_t length,
                      int (*use)(json_t *tree, void *context, struct error *error), void *context,
                      struct error *error)
{
    struct parse parse = {.in_arena = true};
    json_t *tree = load(&parse, text, length, error);
    int status = tree ? use(tree, context, error) : -1;
    arena_release(&parse.arena);
    return status;
}
