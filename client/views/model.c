#include "client/views/views.h"
#include "common/util/text.h"

enum { USUAL_COUNTERS = 10, USUAL_PREDICTIONS = 30, LONGEST_FORMULA_TERMS = 8 };

static void view_forms(struct page *page, const json_t *answer)
{
    static const struct column columns[] = {
        {"form"},
        {"mean error", COLUMN_NUMBER},
        {"largest error", COLUMN_NUMBER},
        {"error of the fit", COLUMN_NUMBER, .optional = true},
        {"terms", COLUMN_NUMBER, .optional = true},
        {""},
    };
    const json_t *forms = json_object_get(answer, "forms");
    struct table table = TABLE_OF(page, columns);
    for (size_t i = 0; i < json_array_size(forms); i++) {
        const json_t *form = json_array_get(forms, i);
        table_add(&table, member_text(form, "form"));
        table_add(&table, spell_percent(page, json_object_get(form, "cv_error")));
        table_add(&table, spell_percent(page, json_object_get(form, "cv_error_max")));
        table_add(&table, spell_percent(page, json_object_get(form, "fit_error")));
        table_add(&table, page_format(page, "%zu", json_array_size(json_object_get(form, "terms"))));
        bool best =
            json_array_size(forms) > 1 && text_equal(member_text(form, "form"), member_text(answer, "best"));
        table_add_styled(&table, best ? "best" : NULL, STYLE_GOOD);
    }
    table_finish(&table);
    const char *holdout = member_text(answer, "holdout");
    page_footnote(
        page, page_format(page, "Mean and largest error are cross-validated: %.0f runs in %.0f folds, by %s.",
                          member_real(answer, "runs"), member_real(answer, "folds"),
                          holdout ? holdout : "configuration"));
}

static void view_ranking(struct page *page, const json_t *form)
{
    static const struct column columns[] = {
        {"counter", COLUMN_CUT}, {"share", COLUMN_NUMBER}, {"correlation", COLUMN_NUMBER}};
    const json_t *ranking = json_object_get(form, "ranking");
    size_t terms = json_array_size(json_object_get(form, "terms"));
    size_t limit = view_row_limit(page, json_array_size(ranking), USUAL_COUNTERS);
    page_heading(page, page_format(page, "The %s form", spell_word(form, "form")));
    if (view_row_limit(page, terms, LONGEST_FORMULA_TERMS) == terms)
        page_paragraph(page, STYLE_PLAIN, member_text(form, "formula"));
    else
        page_footnote(page, page_format(page, "--all shows its formula of %zu terms.", terms));
    struct table table = TABLE_OF(page, columns);
    for (size_t i = 0; i < limit; i++) {
        const json_t *entry = json_array_get(ranking, i);
        table_add(&table, member_text(entry, "counter"));
        table_add(&table, spell_percent(page, json_object_get(entry, "share")));
        table_add(&table, spell_plain(page, json_object_get(entry, "correlation")));
    }
    table_finish(&table);
    view_left_out(page, json_array_size(ranking) - limit, "counter");
}

static void table_add_extrapolated(struct table *table, const json_t *prediction)
{
    table_add_styled(table, member_true(prediction, "extrapolated") ? "extrapolated" : NULL, STYLE_NOTICE);
}

static void view_predictions(struct page *page, const json_t *answer)
{
    static const struct column columns[] = {
        {"run", COLUMN_NUMBER}, {"predicted", COLUMN_NUMBER}, {"measured", COLUMN_NUMBER}, {""}};
    const json_t *predictions = json_object_get(answer, "predictions");
    size_t limit = view_row_limit(page, json_array_size(predictions), USUAL_PREDICTIONS);
    struct scale scale = {member_text(answer, "unit"), 1};
    if (limit == 0)
        return;
    page_heading(
        page, page_format(page, "Predicted %s", view_header(page, spell_word(answer, "target"), scale.unit)));
    struct table table = TABLE_OF(page, columns);
    for (size_t i = 0; i < limit; i++) {
        const json_t *prediction = json_array_get(predictions, i);
        table_add(&table, spell_field(page, json_object_get(prediction, "id")));
        table_add(&table, spell_scaled(page, json_object_get(prediction, "predicted"), scale));
        table_add(&table, spell_scaled(page, json_object_get(prediction, "actual"), scale));
        table_add_extrapolated(&table, prediction);
    }
    table_finish(&table);
    view_left_out(page, json_array_size(predictions) - limit, "run");
}

static void view_linked_cuts(struct page *page, const json_t *what_if)
{
    const json_t *cuts = json_object_get(what_if, "cuts");
    struct buffer text = {0};
    for (size_t i = 0; i < json_array_size(cuts); i++) {
        const json_t *cut = json_array_get(cuts, i);
        if (!text_equal(member_text(cut, "counter"), member_text(what_if, "counter")))
            buffer_printf(&text, "%s%s by %.0f%%", text.length ? ", " : "Correlated counters are cut too: ",
                          spell_word(cut, "counter"), 100 * member_real(cut, "cut"));
    }
    if (text.length > 0)
        page_footnote(page, page_format(page, "%s.", text.data));
    buffer_release(&text);
}

static void view_what_if(struct page *page, const json_t *what_if)
{
    static const struct column columns[] = {{"", COLUMN_CUT},
                                            {"before", COLUMN_NUMBER},
                                            {"after", COLUMN_NUMBER},
                                            {"", COLUMN_TEXT, .joined = true},
                                            {"change", COLUMN_NUMBER}};
    const json_t *effects = json_object_get(what_if, "effects");
    if (!json_is_object(what_if))
        return;
    page_heading(page, page_format(page, "What if %s fell by %g%%", spell_word(what_if, "counter"),
                                   100 * member_real(what_if, "cut")));
    struct table table = TABLE_OF(page, columns);
    for (size_t i = 0; i < json_array_size(effects); i++) {
        const json_t *effect = json_array_get(effects, i);
        struct scale scale = figure_scale(member_text(effect, "unit"), member_real(effect, "before"));
        table_add(&table, member_text(effect, "metric"));
        table_add(&table, spell_scaled(page, json_object_get(effect, "before"), scale));
        table_add(&table, spell_scaled(page, json_object_get(effect, "after"), scale));
        table_add(&table, scale.unit);
        table_add(&table, spell_change(page, json_object_get(effect, "ratio")));
    }
    table_finish(&table);
    view_linked_cuts(page, what_if);
    if (member_true(what_if, "extrapolated"))
        page_footnote(page, "This lies outside the runs that the model was fitted to.");
    page_footnote(page, member_text(what_if, "caveat"));
}

static void view_frequencies(struct page *page, const json_t *answer)
{
    static const struct column columns[] = {{"GHz", COLUMN_NUMBER},
                                            {"runtime [s]", COLUMN_NUMBER},
                                            {"power [W]", COLUMN_NUMBER},
                                            {"energy [J]", COLUMN_NUMBER},
                                            {""},
                                            {""}};
    static const char *const keys[] = {"runtime", "power", "energy"};
    const json_t *frequencies = json_object_get(answer, "frequencies");
    if (json_array_size(frequencies) == 0)
        return;
    page_heading(page, "Predicted at each frequency");
    struct table table = TABLE_OF(page, columns);
    for (size_t i = 0; i < json_array_size(frequencies); i++) {
        const json_t *row = json_array_get(frequencies, i);
        bool least = member_real(row, "frequency_ghz") == member_real(answer, "least_energy_ghz");
        table_add(&table, spell_field(page, json_object_get(row, "frequency_ghz")));
        for (size_t k = 0; k < COUNT_OF(keys); k++)
            table_add(&table, spell_scaled(page, json_object_get(row, keys[k]), (struct scale){"", 1}));
        table_add_styled(&table, least ? "least energy" : NULL, STYLE_GOOD);
        table_add_extrapolated(&table, row);
    }
    table_finish(&table);
}

void view_model(struct page *page, json_t *answer, const struct arguments *arguments)
{
    (void)arguments;
    const json_t *forms = json_object_get(answer, "forms");
    page_paragraph(page, STYLE_HEADING, member_text(answer, "summary"));
    view_forms(page, answer);
    for (size_t i = 0; i < json_array_size(forms); i++)
        view_ranking(page, json_array_get(forms, i));
    view_predictions(page, answer);
    view_what_if(page, json_object_get(answer, "what_if"));
    view_frequencies(page, answer);
    view_warnings(page, json_object_get(answer, "warnings"));
}
