#include "server/store/read/definitions.h"

#include <math.h>
#include <string.h>

#include "common/run/derive.h"
#include "common/util/text.h"
#include "server/store/catalog/catalog.h"
#include "server/store/read/filter_sql.h"

/* Each is worked out for every run that is loaded. */
enum { MAX_DEFINITIONS = 200 };

void definitions_read(struct session *session)
{
    struct transaction *now = &session->now;
    if (now->has_definitions)
        return;
    struct rows *rows = db_query(
        session->db, "SELECT name, unit, better, resolved FROM definitions ORDER BY name", DB_NO_VALUES);
    for (now->definition_count = 0; db_next(rows);) {
        const char *better = db_text(rows, 2);
        struct definition definition = {
            .name = arena_text(&now->memory, db_text(rows, 0)),
            .unit = arena_text(&now->memory, db_text(rows, 1)),
            .better = !better                       ? BETTER_NEITHER
                      : text_equal(better, "lower") ? BETTER_LOWER
                                                    : BETTER_HIGHER,
            .formula = expression_parse_formula(db_text(rows, 3), &now->memory, &session->db->error)};
        now->definitions =
            arena_grow(&now->memory, now->definitions, now->definition_count, sizeof definition);
        if (definition.formula)
            now->definitions[now->definition_count++] = definition;
    }
    db_finish(rows);
    now->has_definitions = db_ok(session->db);
}

const struct definition *definitions_find(struct session *session, const char *name)
{
    definitions_read(session);
    for (size_t i = 0; i < session->now.definition_count; i++)
        if (strcmp(session->now.definitions[i].name, name) == 0)
            return &session->now.definitions[i];
    return NULL;
}

struct evaluation {
    const struct run *run;
    const struct metrics *metrics;
    bool uses_metrics;
    bool of_sample;
    size_t sample;
    size_t sample_count; /* that of every metric used; SIZE_MAX if they differ */
};

static double value_of(const struct node *name, void *context)
{
    struct evaluation *evaluation = context;
    const struct run *run = evaluation->run;
    if (name->scope != SCOPE_METRICS) {
        const struct field *field =
            fields_find(name->scope == SCOPE_ENV ? &run->env : &run->params, name->text);
        return field ? number_value(field->number) : NAN;
    }
    const struct metric *metric = metrics_find(evaluation->metrics, name->text);
    if (!metric)
        return NAN;
    bool agrees = !evaluation->uses_metrics || evaluation->sample_count == metric->samples.count;
    evaluation->sample_count = agrees ? metric->samples.count : SIZE_MAX;
    evaluation->uses_metrics = true;
    struct number value =
        evaluation->of_sample ? numbers_get(&metric->samples, evaluation->sample) : metric->value;
    return number_value(derive_comparable(run, metric, value));
}

/* Repetitions of all that a formula uses give repetitions of the formula, and so its noise. */
static struct numbers evaluate_samples(struct run *run, struct evaluation evaluation,
                                       const struct node *formula)
{
    struct numbers samples = {0};
    size_t count = evaluation.sample_count == SIZE_MAX ? 0 : evaluation.sample_count;
    evaluation.of_sample = true;
    for (evaluation.sample = 0; evaluation.sample < count; evaluation.sample++) {
        struct number sample = number_real(expression_evaluate(formula, value_of, &evaluation));
        if (!number_present(sample))
            return (struct numbers){0};
        numbers_append(&samples, &run->arena, sample);
    }
    return samples;
}

static bool apply_one(struct run *run, struct metrics *metrics, const struct definition *definition)
{
    struct evaluation evaluation = {run, metrics};
    if (metrics_find(metrics, definition->name))
        return false;
    struct number value = number_real(expression_evaluate(definition->formula, value_of, &evaluation));
    if (!number_present(value) || (!evaluation.uses_metrics && metrics != &run->metrics))
        return false;
    struct numbers samples = evaluate_samples(run, evaluation, definition->formula);
    struct metric *metric = run_set_metric(run, metrics, definition->name, value, definition->unit);
    metric->better = definition->better;
    metric->samples = samples;
    metric->derived = true;
    return true;
}

/* One definition may use another, so they are tried until no more can be worked out. */
static void apply_all(const struct transaction *now, struct run *run, struct metrics *metrics)
{
    for (bool added = true; added;) {
        added = false;
        for (size_t i = 0; i < now->definition_count; i++)
            added |= apply_one(run, metrics, &now->definitions[i]);
    }
}

void definitions_apply(struct session *session, struct run *run)
{
    definitions_read(session);
    apply_all(&session->now, run, &run->metrics);
    for (size_t i = 0; i < run->region_count; i++)
        apply_all(&session->now, run, &run->regions[i]->metrics);
}

static void resolve_names(struct session *session, struct node *node)
{
    if (!node)
        return;
    resolve_names(session, node->left);
    resolve_names(session, node->right);
    if (node->kind != NODE_NAME)
        return;
    struct reference reference = reference_resolve(session, node);
    if (db_ok(session->db) && reference.kind != REFERENCE_METRIC && reference.kind != REFERENCE_PARAM)
        expression_fail(&session->db->error, node->column,
                        "a formula can use metrics and params, and %s is neither", node->text);
    node->scope = reference.kind == REFERENCE_METRIC ? SCOPE_METRICS : SCOPE_PARAMS;
}

static void check_name_is_free(struct session *session, const char *name)
{
    struct node node = {.kind = NODE_NAME, .text = name};
    if (definitions_find(session, name))
        return;
    if (reference_exists(session, &node) || text_starts_with(name, RATE_PREFIX) ||
        text_starts_with(name, IMBALANCE_PREFIX) || text_starts_with(name, UNNAMED_PREFIX))
        db_fail(session->db, ERROR_CONFLICT,
                "\"%.200s\" is a metric, param or field already; choose another name", name);
    if (session->now.definition_count >= MAX_DEFINITIONS)
        db_fail(session->db, ERROR_TOO_LARGE, "the limit of %d defined metrics is reached; remove one first",
                MAX_DEFINITIONS);
}

/* Compiling and running each one finds circles, and formulas that grow too large once those they use are put
 * in. */
static void try_every_definition(struct session *session)
{
    session->now.has_definitions = false;
    definitions_read(session);
    for (size_t i = 0; i < session->now.definition_count && db_ok(session->db); i++) {
        struct sql sql = {.session = session};
        struct node name = {
            .kind = NODE_NAME, .text = session->now.definitions[i].name, .scope = SCOPE_METRICS};
        sql_add(&sql, "SELECT ");
        filter_add_value(&sql, &name);
        sql_add(&sql, " FROM runs r WHERE r.id = 0");
        db_finish(sql_query(&sql));
    }
}

static void write_definition(struct session *session, void *context)
{
    const struct metric_definition *definition = context;
    check_name_is_free(session, definition->name);
    struct node *formula =
        db_ok(session->db)
            ? expression_parse_formula(definition->formula, &session->now.memory, &session->db->error)
            : NULL;
    if (!formula)
        return;
    struct buffer resolved = {0};
    resolve_names(session, formula);
    expression_add_formula(&resolved, formula);
    db_run(session->db, "DELETE FROM definitions WHERE name = ?1", DB_VALUES(DB_TEXT(definition->name)));
    db_insert(session->db, "definitions",
              DB_VALUES(DB_TEXT(definition->name), DB_TEXT(definition->formula),
                        DB_TEXT(buffer_text(&resolved)), DB_TEXT(definition->unit),
                        DB_TEXT(definition->better), DB_TEXT(definition->description)));
    buffer_release(&resolved);
    try_every_definition(session);
}

int catalog_define(struct store *store, const struct metric_definition *definition, struct error *error)
{
    return store_write(store, write_definition, (void *)definition, error);
}

static bool uses(const struct node *node, const char *name)
{
    return node && ((node->scope == SCOPE_METRICS && text_equal(node->text, name)) ||
                    uses(node->left, name) || uses(node->right, name));
}

static void write_removal(struct session *session, void *context)
{
    const char *name = context;
    if (!definitions_find(session, name))
        db_fail(session->db, ERROR_NOT_FOUND,
                "no metric is defined as \"%.200s\"; stored metrics cannot be removed", name);
    for (size_t i = 0; i < session->now.definition_count; i++)
        if (uses(session->now.definitions[i].formula, name))
            db_fail(session->db, ERROR_CONFLICT,
                    "\"%.200s\" is used by \"%.200s\"; change or remove that first", name,
                    session->now.definitions[i].name);
    db_run(session->db, "DELETE FROM definitions WHERE name = ?1", DB_VALUES(DB_TEXT(name)));
    session->now.has_definitions = false;
}

int catalog_undefine(struct store *store, const char *name, struct error *error)
{
    return store_write(store, write_removal, (void *)name, error);
}
