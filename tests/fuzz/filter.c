/* The `where` language's parser, in its three uses. A formula must also print as text that means the same. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "server/query/expression.h"
#include "tests/fuzz/targets.h"

static double value_of(const struct node *name, void *context)
{
    (void)context;
    return (double)strlen(name->text);
}

static void check_formula(const struct node *formula, struct arena *arena)
{
    struct buffer text = {0};
    struct error error = {0};
    expression_add_formula(&text, formula);
    const struct node *again = expression_parse_formula(buffer_text(&text), arena, &error);
    struct number value = number_real(expression_evaluate(formula, value_of, NULL));
    if (!again || !number_equal(value, number_real(expression_evaluate(again, value_of, NULL)))) {
        fprintf(stderr, "broken promise: the formula %s can be read back: %s\n", buffer_text(&text),
                error.message);
        abort();
    }
    buffer_release(&text);
}

int fuzz_filter(const char *text)
{
    struct arena arena = {0};
    struct error error = {0};
    const struct node *condition = expression_parse_condition(text, &arena, &error);
    const struct node *formula = expression_parse_formula(text, &arena, &error);
    if (formula)
        check_formula(formula, &arena);
    expression_parse_names(text, &arena, &error);
    int accepted = condition || formula;
    arena_release(&arena);
    return accepted;
}
