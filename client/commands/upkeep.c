/* edit, delete, restore and purge. */
#include <stdlib.h>
#include <string.h>

#include "client/commands/asking.h"
#include "client/commands/commands.h"
#include "client/output/data.h"
#include "client/output/report.h"
#include "common/util/figure.h"
#include "common/util/text.h"
#include "common/util/timestamp.h"

struct change {
    const char *verb, *done;
    const char *method, *path_end; /* of the request for one run */
    /* Returns its body, as a new reference. NULL for a change that has no body, and may take a filter
     * instead. */
    json_t *(*make_body)(struct connection *connection, const struct arguments *arguments, const char *id,
                         struct error *error);
};

static int collect_matches(struct connection *connection, const struct arguments *arguments, json_t *ids,
                           struct error *error)
{
    json_t *page = NULL;
    do {
        struct request request = request_to(NULL, "/runs?limit=5000", NULL);
        asking_add_filter(&request, arguments);
        request_add_parameter(&request, "cursor", member_text(page, "next"));
        if (text_equal(arguments->command->name, "restore"))
            request_add_parameter(&request, "deleted", "true");
        json_decref(page);
        if (!(page = asking_json(connection, &request, arguments, error)))
            return -1;
        const json_t *runs = json_object_get(page, "runs");
        for (size_t i = 0; i < json_array_size(runs); i++)
            json_array_append_new(ids, json_sprintf("%.0f", member_real(json_array_get(runs, i), "id")));
    } while (member_text(page, "next"));
    json_decref(page);
    return 0;
}

static int collect_ids(struct connection *connection, const struct arguments *arguments,
                       const struct change *change, json_t *ids, struct error *error)
{
    for (size_t i = 0; i < arguments->operand_count; i++) {
        for (const char *id = arguments->operands[i]; *id; id += *id == ',') {
            json_array_append_new(ids, json_stringn(id, strcspn(id, ",")));
            id += strcspn(id, ",");
        }
    }
    if (arguments->operand_count > 0)
        return 0;
    if (collect_matches(connection, arguments, ids, error) < 0)
        return -1;
    if (json_array_size(ids) == 0)
        return error_set(error, ERROR_NOT_FOUND, "no runs match");
    char *question = memory_format("This would %s %zu run%s.", change->verb, json_array_size(ids),
                                   figure_plural(json_array_size(ids)));
    int result = asking_confirm(arguments, question, error);
    free(question);
    return result;
}

static int change_one(struct connection *connection, const struct arguments *arguments,
                      const struct change *change, const char *id, struct error *error)
{
    json_t *body = NULL;
    if (change->make_body && !(body = change->make_body(connection, arguments, id, error)))
        return -1;
    struct request request = request_to(change->method, "/runs/", id);
    buffer_add(&request.target, change->path_end);
    if (body)
        request_set_json(&request, body);
    json_t *answer = asking_json(connection, &request, arguments, error);
    if (!answer)
        return -1;
    int result = 0;
    if (argument_given(arguments, "json"))
        result = data_print_json(answer, error);
    else
        page_print_line("Run %s %s.", id, change->done);
    json_decref(answer);
    return result;
}

static int check_choice(const struct arguments *arguments, const struct change *change, struct error *error)
{
    bool filtered = false;
    const char *const *names = NAMES("app", "machine", "where");
    for (const char *const *name = names; !change->make_body && *name; name++) {
        const char *text = argument_text(arguments, *name);
        /* An unset variable in a script must not choose the whole archive. */
        if (text && text[strspn(text, " ")] == '\0')
            return error_set(error, ERROR_USAGE, "--%s is empty", *name);
        filtered |= text != NULL;
    }
    if (filtered == (arguments->operand_count > 0))
        return error_set(error, ERROR_USAGE, "%s takes either runs' ids or a filter", change->verb);
    for (size_t i = 0; i < arguments->operand_count; i++) {
        if (argument_require_run_id(arguments->operands[i], true, error) < 0)
            return -1;
    }
    return 0;
}

/* One run that is missing, or someone else's, does not stop the rest. */
static int change_runs(const struct arguments *arguments, const struct change *change, struct error *error)
{
    if (check_choice(arguments, change, error) < 0)
        return -1;
    struct connection *connection = connection_open(arguments, PATIENCE_INTERACTIVE, error);
    json_t *ids = json_array();
    int status = connection ? collect_ids(connection, arguments, change, ids, error) : -1;
    for (size_t i = 0; status >= 0 && i < json_array_size(ids); i++) {
        if (change_one(connection, arguments, change, json_string_value(json_array_get(ids, i)), error) == 0)
            continue;
        status = error->kind == ERROR_NOT_FOUND || error->kind == ERROR_FORBIDDEN ? STATUS_FAILED : -1;
        if (status == STATUS_FAILED)
            report_error("%s", error->message);
    }
    json_decref(ids);
    connection_close(connection);
    return status;
}

/* Adds --param and --unset-param, or the same for env, to the patch. */
static int patch_fields(json_t *patch, const char *key, const struct arguments *arguments,
                        const char *set_flag, const char *unset_flag, struct error *error)
{
    struct arena arena = {0};
    struct fields fields = {0};
    size_t position = 0;
    int result = 0;
    for (const char *pair; result == 0 && (pair = argument_next(arguments, set_flag, &position));) {
        const char *equals = strchr(pair, '=');
        if (!equals || equals == pair || !text_is_valid(pair, strlen(pair)))
            result =
                error_set(error, ERROR_USAGE, "--%s takes NAME=VALUE in UTF-8, not \"%s\"", set_flag, pair);
        else
            fields_set_guessed(&fields, &arena, arena_slice(&arena, pair, (size_t)(equals - pair)),
                               equals + 1);
    }
    json_t *changes = fields_to_json(&fields);
    position = 0;
    for (const char *name; (name = argument_next(arguments, unset_flag, &position));)
        json_object_set_new(changes, name, json_null());
    if (json_object_size(changes) > 0)
        json_object_set(patch, key, changes);
    json_decref(changes);
    arena_release(&arena);
    return result;
}

/* The API replaces the whole list, so the present one is read first. */
static int patch_tags(json_t *patch, struct connection *connection, const struct arguments *arguments,
                      const char *id, struct error *error)
{
    if (!argument_given(arguments, "tag") && !argument_given(arguments, "untag"))
        return 0;
    struct request request = request_to(NULL, "/runs/", id);
    request_add_parameter(&request, "arrays", "false");
    json_t *run = asking_json(connection, &request, arguments, error);
    if (!run)
        return -1;
    json_t *tags = json_array();
    json_array_extend(tags, json_object_get(run, "tags"));
    for (size_t i = 0; i < arguments->given_count; i++) {
        const struct given_flag *given = &arguments->given[i];
        if (text_equal(given->flag->name, "tag") || text_equal(given->flag->name, "untag"))
            asking_set_listed(tags, given->value, text_equal(given->flag->name, "tag"));
    }
    json_object_set_new(patch, "tags", tags);
    json_decref(run);
    return 0;
}

static int patch_start(json_t *patch, const char *started, struct error *error)
{
    int64_t time_us = 0;
    if (!started)
        return 0;
    enum timestamp_form form = timestamp_parse(started, &time_us);
    if (!text_equal(started, "none") && form != TIMESTAMP_ZONED && form != TIMESTAMP_DATE)
        return error_set(
            error, ERROR_USAGE,
            "--started takes a time with its zone, as in 2026-03-31T10:18:38Z, or none; not \"%s\"", started);
    char text[TIMESTAMP_TEXT_BYTES];
    json_object_set_new(patch, "started",
                        form == TIMESTAMP_INVALID ? json_null()
                                                  : json_string(timestamp_format(time_us, text)));
    return 0;
}

static json_t *make_patch(struct connection *connection, const struct arguments *arguments, const char *id,
                          struct error *error)
{
    json_t *patch = asking_flags_object(arguments, NAMES("app", "machine", "status", "note"));
    bool failed = patch_start(patch, argument_text(arguments, "started"), error) < 0 ||
                  patch_fields(patch, "params", arguments, "param", "unset-param", error) < 0 ||
                  patch_fields(patch, "env", arguments, "env", "unset-env", error) < 0 ||
                  patch_tags(patch, connection, arguments, id, error) < 0;
    if (!failed && json_object_size(patch) == 0)
        failed = error_set(error, ERROR_USAGE, "edit needs a flag that says what to change");
    if (failed)
        json_decref(patch);
    return failed ? NULL : patch;
}

static int run_edit(const struct arguments *arguments, struct error *error)
{
    return change_runs(arguments, &(struct change){"edit", "changed", "PATCH", "", make_patch}, error);
}

const struct command edit_command = {
    .name = "edit",
    .operands = "RUN...",
    .summary = "change what describes stored runs; measurements never change",
    .examples = "edit 42 --tag baseline --note 'after the BIOS update'\nedit 40 41 42 --param input=large",
    .flags = (const struct flag[]){{"app", "NAME", "set the application"},
                                   {"machine", "NAME", "set the machine"},
                                   {"started", "TIME",
                                    "set the start, as in 2026-03-31T10:18:38Z; none removes it"},
                                   {"status", "ok|failed", "set the status; statistics skip failed runs"},
                                   {"note", "TEXT", "set the note"},
                                   {"tag", "TAG", "add a tag", .repeats = true},
                                   {"untag", "TAG", "remove a tag", .repeats = true},
                                   {"param", "K=V", "set a param", .repeats = true},
                                   {"unset-param", "K", "remove a param", .repeats = true},
                                   {"env", "K=V", "set an env entry", .repeats = true},
                                   {"unset-env", "K", "remove an env entry", .repeats = true},
                                   {NULL}},
    .sets = FLAGS_JSON | FLAGS_DAEMON,
    .run = run_edit,
};

static int run_delete(const struct arguments *arguments, struct error *error)
{
    return change_runs(
        arguments, &(struct change){"delete", "deleted; `perfvault restore` brings it back", "DELETE", ""},
        error);
}

const struct command delete_command = {
    .name = "delete",
    .operands = "[RUN...]",
    .summary = "hide runs, until they are restored or purged",
    .description = "Takes runs' ids, or a filter. With a filter it first says how many runs match, and asks.",
    .examples = "delete 42\ndelete --app solver --where 'tag = \"scratch\"' --yes",
    .flags = (const struct flag[]){{YES_FLAG}, {NULL}},
    .sets = FLAGS_FILTER | FLAGS_JSON | FLAGS_DAEMON,
    .run = run_delete,
};

static int run_restore(const struct arguments *arguments, struct error *error)
{
    return change_runs(arguments, &(struct change){"restore", "restored", "POST", "/restore"}, error);
}

const struct command restore_command = {
    .name = "restore",
    .operands = "[RUN...]",
    .summary = "bring deleted runs back",
    .description =
        "Takes runs' ids, or --app and --machine. perfvault list --deleted shows what can be restored.",
    .flags = (const struct flag[]){{"app", "NAME", "every deleted run of this application"},
                                   {"machine", "NAME", "every deleted run on this machine"},
                                   {YES_FLAG},
                                   {NULL}},
    .sets = FLAGS_JSON | FLAGS_DAEMON,
    .run = run_restore,
};

static void view_purged(struct page *page, json_t *answer, const struct arguments *arguments)
{
    (void)arguments;
    size_t count = (size_t)json_integer_value(json_object_get(answer, "purged"));
    page_paragraph(page, STYLE_PLAIN, page_format(page, "%zu run%s purged.", count, figure_plural(count)));
}

static int run_purge(const struct arguments *arguments, struct error *error)
{
    if (asking_confirm(arguments, "Purged runs cannot be restored.", error) < 0)
        return -1;
    struct request request = request_to("POST", "/purge", NULL);
    asking_add_flags(&request, arguments, NAMES("before"));
    return asking_once(&request, view_purged, arguments, error);
}

const struct command purge_command = {
    .name = "purge",
    .summary = "remove deleted runs for good",
    .examples = "purge --before 2026-01-01 --yes",
    .flags =
        (const struct flag[]){{"before", "DATE", "only those deleted before this date"}, {YES_FLAG}, {NULL}},
    .sets = FLAGS_JSON | FLAGS_DAEMON,
    .run = run_purge,
};
