/* Splits the `where` language into tokens. */
#pragma once

#include "server/query/expression.h"

enum token_kind { TOKEN_END, TOKEN_NUMBER, TOKEN_TEXT, TOKEN_NAME, TOKEN_SYMBOL };

struct token {
    enum token_kind kind;
    int column;
    const char *text; /* keywords are symbols, in lower case */
    enum scope scope;
    struct number number;
};

struct lexer {
    const char *start;
    const char *at;
    struct arena *arena;
};

int lexer_next(struct lexer *lexer, struct token *token, struct error *error);
/* Reads a name that ends at a comma or the end of the text, unless it is in backquotes. */
int lexer_listed_name(struct lexer *lexer, struct token *token, struct error *error);
/* Whether a name can be written without backquotes. */
bool lexer_is_plain_name(const char *name);
