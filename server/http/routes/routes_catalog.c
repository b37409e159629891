/* What the archive holds, and the upkeep of its names. */
#include <strings.h>

#include "common/util/text.h"
#include "server/render/listing_csv.h"
#include "server/store/catalog/catalog.h"

/* Each is tried on every run that arrives. */
enum { MAX_ALIASES = 200 };

struct list {
    const char *key;
    int (*read)(struct store *store, json_t *entries, struct error *error);
    const char *columns;
    const char *file_name;
};

static const struct list apps = {"apps", catalog_apps, "name runs", "apps.csv"};
static const struct list machines = {"machines", catalog_machines, "name runs description aliases",
                                     "machines.csv"};
static const struct list metrics = {"metrics", catalog_metrics,
                                    "name runs unit better group description formula", "metrics.csv"};

static int reply_list(const struct list *list, struct request *request, struct reply *reply,
                      struct error *error)
{
    bool as_csv;
    json_t *entries = json_array();
    int status =
        request_format(request, "csv", &as_csv, error) < 0 ? -1 : list->read(request->store, entries, error);
    if (status == 0)
        status = as_csv ? listing_csv_objects(reply, entries, list->columns, list->file_name)
                        : reply_json(reply, json_pack("{s:O}", list->key, entries));
    json_decref(entries);
    return status;
}

/* Answers with one entry as it is listed. A name with no runs and nothing else to it is in no list. */
static int reply_entry(const struct list *list, const char *name, struct request *request,
                       struct reply *reply, struct error *error)
{
    json_t *entries = json_array(), *found = NULL;
    int status = list->read(request->store, entries, error);
    for (size_t i = 0; i < json_array_size(entries); i++) {
        const char *listed = json_string_value(json_object_get(json_array_get(entries, i), "name"));
        if (text_equal(listed, name) || (!found && strcasecmp(listed, name) == 0))
            found = json_array_get(entries, i);
    }
    json_incref(found);
    json_decref(entries);
    if (!found)
        found = json_pack("{s:s, s:i, s:o*}", "name", name, "runs", 0, "aliases",
                          list == &machines ? json_array() : NULL);
    return reply_json_unless_failed(reply, found, status);
}

static int get_apps(struct request *request, struct reply *reply, struct error *error)
{
    return reply_list(&apps, request, reply, error);
}

static int get_machines(struct request *request, struct reply *reply, struct error *error)
{
    return reply_list(&machines, request, reply, error);
}

static int get_metrics(struct request *request, struct reply *reply, struct error *error)
{
    return reply_list(&metrics, request, reply, error);
}

static int get_overview(struct request *request, struct reply *reply, struct error *error)
{
    json_t *cells = json_array();
    int status = catalog_cells(request->store, cells, error);
    return reply_json_unless_failed(
        reply, json_pack("{s:I, s:o}", "runs", (json_int_t)catalog_count_runs(cells), "cells", cells),
        status);
}

static int get_facets(struct request *request, struct reply *reply, struct error *error)
{
    struct filter filter = request_filter(request);
    json_t *answer = json_object();
    return reply_json_unless_failed(reply, answer, catalog_facets(request->store, &filter, answer, error));
}

static int get_names(struct request *request, struct reply *reply, struct error *error)
{
    json_t *answer = json_object();
    return reply_json_unless_failed(reply, answer, catalog_names(request->store, answer, error));
}

static int get_vocabulary(struct request *request, struct reply *reply, struct error *error)
{
    (void)request, (void)error;
    size_t count;
    const struct term *terms = vocabulary_terms(&count);
    json_t *listed = json_array();
    for (const struct term *term = terms; term < terms + count; term++)
        json_array_append_new(listed, json_pack("{s:s, s:s*, s:s*, s:s, s:s}", "name", term->name, "unit",
                                                term->unit, "better", better_name(term->better), "group",
                                                vocabulary_group(term->name, term->unit), "description",
                                                term->description));
    return reply_json(reply, json_pack("{s:o}", "terms", listed));
}

static int check_aliases(json_t *aliases, struct error *error)
{
    if (aliases && (!json_is_array(aliases) || json_array_size(aliases) > MAX_ALIASES))
        return error_set(error, ERROR_INVALID,
                         "aliases: expected up to %d names or patterns, as in [\"romeo-c*\"]", MAX_ALIASES);
    for (size_t i = 0; i < json_array_size(aliases); i++) {
        const char *alias = json_string_value(json_array_get(aliases, i));
        if (request_check_name("aliases", alias ? alias : "", error) < 0)
            return -1;
    }
    return 0;
}

static int read_change(json_t *body, struct name_change *change, struct error *error)
{
    json_t *merge = json_object_get(body, "merge");
    if (merge && !json_is_boolean(merge))
        return error_set(error, ERROR_INVALID, "merge: expected true or false");
    change->merge = json_is_true(merge);
    change->aliases = json_object_get(body, "aliases");
    change->description = json_is_null(json_object_get(body, "description")) ? "" : NULL;
    if (request_member_text(body, "name", &change->new_name, error) < 0 ||
        request_member_text(body, "description", &change->description, error) < 0 ||
        request_check_name("name", change->new_name, error) < 0 ||
        request_check_name("the path", change->name, error) < 0)
        return -1;
    return check_aliases(change->aliases, error);
}

static int change_entry(const struct list *list, struct request *request, struct reply *reply,
                        struct error *error)
{
    struct name_change change = {.is_machine = list == &machines, .name = request->name};
    json_t *body =
        request_object(request, change.is_machine ? "name merge description aliases" : "name merge", error);
    int status =
        !body || read_change(body, &change, error) < 0 || catalog_change(request->store, &change, error) < 0
            ? -1
            : reply_entry(list, change.new_name ? change.new_name : change.name, request, reply, error);
    json_decref(body);
    return status;
}

static int patch_app(struct request *request, struct reply *reply, struct error *error)
{
    return change_entry(&apps, request, reply, error);
}

static int patch_machine(struct request *request, struct reply *reply, struct error *error)
{
    return change_entry(&machines, request, reply, error);
}

static int read_definition(json_t *body, struct metric_definition *definition, struct error *error)
{
    if (request_member_text(body, "formula", &definition->formula, error) < 0 ||
        request_member_text(body, "unit", &definition->unit, error) < 0 ||
        request_member_text(body, "better", &definition->better, error) < 0 ||
        request_member_text(body, "description", &definition->description, error) < 0)
        return -1;
    if (!definition->formula)
        return error_set(error, ERROR_INVALID,
                         "formula: is missing; give one such as PAPI_L2_TCM / PAPI_L2_TCA");
    if (definition->better && !text_equal(definition->better, "lower") &&
        !text_equal(definition->better, "higher"))
        return error_set(error, ERROR_INVALID, "better: expected \"lower\" or \"higher\", not \"%.60s\"",
                         definition->better);
    if (text_equal(definition->unit, ""))
        definition->unit = NULL;
    return request_check_name("the path", definition->name, error) < 0
               ? -1
               : request_check_name("unit", definition->unit, error);
}

static int put_metric(struct request *request, struct reply *reply, struct error *error)
{
    struct metric_definition definition = {request->name};
    json_t *body = request_object(request, "formula unit better description", error);
    int status = !body || read_definition(body, &definition, error) < 0
                     ? -1
                     : catalog_define(request->store, &definition, error);
    json_decref(body);
    return status < 0 ? -1 : reply_entry(&metrics, request->name, request, reply, error);
}

static int delete_metric(struct request *request, struct reply *reply, struct error *error)
{
    if (catalog_undefine(request->store, request->name, error) < 0)
        return -1;
    return reply_json(reply, json_pack("{s:s, s:b}", "name", request->name, "deleted", true));
}

const struct route catalog_routes[] = {
    {"GET", "/apps", ROLE_READ, "format", get_apps},
    {"PATCH", "/apps/{name}", ROLE_ADMIN, "", patch_app},
    {"GET", "/machines", ROLE_READ, "format", get_machines},
    {"PATCH", "/machines/{name}", ROLE_ADMIN, "", patch_machine},
    {"GET", "/metrics", ROLE_READ, "format", get_metrics},
    {"PUT", "/metrics/{name}", ROLE_ADMIN, "", put_metric},
    {"DELETE", "/metrics/{name}", ROLE_ADMIN, "", delete_metric},
    {"GET", "/overview", ROLE_READ, "", get_overview},
    {"GET", "/facets", ROLE_READ, FILTER_PARAMETERS, get_facets},
    {"GET", "/names", ROLE_READ, "", get_names},
    {"GET", "/vocabulary", ROLE_READ, "", get_vocabulary},
    {0},
};
