/* Logging in, sign-in links and tokens. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <termios.h>
#include <unistd.h>

#include "client/commands/asking.h"
#include "client/commands/commands.h"
#include "client/output/report.h"
#include "common/util/text.h"

/* Ctrl-C only ends the read, so that the terminal gets its echo back. */
static void interrupt_read(int signal)
{
    (void)signal;
}

/* The caller frees the line; NULL if there is none. */
static char *read_secret(const char *url)
{
    struct termios before;
    struct sigaction previous;
    bool typed = tcgetattr(STDIN_FILENO, &before) == 0;
    sigaction(SIGINT, &(struct sigaction){.sa_handler = interrupt_read}, &previous);
    if (typed) {
        struct termios silent = before;
        silent.c_lflag &= ~(tcflag_t)ECHO;
        tcsetattr(STDIN_FILENO, TCSANOW, &silent);
        fprintf(stderr, "Token for %s: ", url);
    }
    char *line = NULL;
    size_t capacity = 0;
    if (getline(&line, &capacity, stdin) < 0) {
        free(line);
        line = NULL;
    }
    if (typed) {
        tcsetattr(STDIN_FILENO, TCSANOW, &before);
        fputc('\n', stderr);
    }
    sigaction(SIGINT, &previous, NULL);
    return line;
}

static int find_login_token(struct endpoint *endpoint, const struct arguments *arguments, struct error *error)
{
    if (argument_given(arguments, "token") || argument_given(arguments, "token-file") ||
        text_variable("PERFVAULT_TOKEN"))
        return 0;
    /* Nothing typed keeps a token that is known already, or logs in to read a public archive. */
    char *line = read_secret(endpoint->url);
    int result = 0;
    if (line && line[strspn(line, " \r\n")] != '\0') {
        endpoint->own_daemon = false;
        result = endpoint_set_token(endpoint, line, "the input", error);
    }
    free(line);
    return result;
}

static int save_login(struct connection *connection, const struct arguments *arguments, struct error *error)
{
    struct request request = request_to(NULL, "/session", NULL);
    json_t *session = asking_json(connection, &request, arguments, error);
    struct endpoint saved = *connection_endpoint(connection);
    /* Saved, that token would outlive the daemon and go to whoever holds the port next. */
    if (saved.own_daemon)
        saved.token = NULL;
    int result = session ? endpoint_save_login(&saved, error) : -1;
    const char *name = member_text(session, "name");
    if (result == 0 && name)
        page_print_line("Logged in to %s as %s, with the role %s.", saved.url, name,
                        spell_word(session, "role"));
    else if (result == 0)
        page_print_line("Using %s without a token, to read only.", saved.url);
    json_decref(session);
    return result;
}

static int run_login(const struct arguments *arguments, struct error *error)
{
    struct endpoint endpoint;
    struct connection *connection = NULL;
    if (endpoint_find(&endpoint, arguments, arguments->operands[0], error) == 0 &&
        find_login_token(&endpoint, arguments, error) == 0)
        connection = connection_open_at(&endpoint, arguments, PATIENCE_INTERACTIVE, error);
    int result = connection ? save_login(connection, arguments, error) : -1;
    connection_close(connection);
    endpoint_release(&endpoint);
    return result;
}

const struct command login_command = {
    .name = "login",
    .operands = "URL",
    .summary = "remember a daemon's address and your token for it",
    .description =
        "Asks for the token, or reads it from standard input, unless a flag or PERFVAULT_TOKEN gives "
        "it. The token is checked, then saved with --cacert in a file that only you can read, and "
        "is sent to this address alone. Later commands use the last login.\n"
        "Your own daemon on the same host needs no login.",
    .examples = "login https://perf.example.org:8470 --cacert site-ca.pem",
    .sets = FLAGS_DAEMON,
    .run = run_login,
};

static int run_logout(const struct arguments *arguments, struct error *error)
{
    struct endpoint endpoint = {0};
    int result = arguments->operand_count ? endpoint_set_url(&endpoint, arguments->operands[0], error) : 0;
    if (result == 0)
        result = endpoint_forget_login(&endpoint, error);
    if (result == 0)
        page_print_line("Forgot the login for %s.", endpoint.url);
    endpoint_release(&endpoint);
    return result;
}

const struct command logout_command = {
    .name = "logout",
    .operands = "[URL]",
    .summary = "forget a saved login; by default the last",
    .run = run_logout,
};

static int run_link(const struct arguments *arguments, struct error *error)
{
    struct connection *connection = connection_open(arguments, PATIENCE_INTERACTIVE, error);
    if (!connection)
        return -1;
    const struct endpoint *endpoint = connection_endpoint(connection);
    const char *page = arguments->operand_count ? arguments->operands[0] : "";
    page += strspn(page, "/#");
    struct request address = request_to(NULL, argument_is_run_id(page, false) ? "run/" : "", NULL);
    buffer_add(&address.target, page);
    json_t *link = NULL;
    if (endpoint->token) {
        struct request request = request_to("POST", "/links", NULL);
        link = asking_json(connection, &request, arguments, error);
        request_add_parameter(&address, "token", member_text(link, "code"));
    }
    int result = link || !endpoint->token ? 0 : -1;
    if (result == 0)
        page_print_line("%s/#/%s", endpoint->url, buffer_text(&address.target));
    json_decref(link);
    request_release(&address);
    connection_close(connection);
    return result;
}

const struct command link_command = {
    .name = "link",
    .operands = "[PAGE]",
    .summary = "print a link that opens the archive in a browser, signed in",
    .description =
        "The link signs one browser in, once, with your token's rights. PAGE is a run's id, or what "
        "follows /#/ in the page's address.",
    .examples = "link\nlink 42\nlink 'compare?a=41&b=42'",
    .sets = FLAGS_DAEMON,
    .run = run_link,
};

static void view_new_token(struct page *page, json_t *answer, const struct arguments *arguments)
{
    (void)arguments;
    if (isatty(STDOUT_FILENO))
        report_note("keep this token now; it cannot be shown again");
    buffer_printf(&page->out, "%s\n", page_escape(page, spell_word(answer, "token")));
}

static int run_token_create(const struct arguments *arguments, struct error *error)
{
    if (!argument_given(arguments, "role"))
        return error_set(error, ERROR_USAGE, "token create needs --role read, write or admin");
    struct request request = request_to("POST", "/tokens", NULL);
    request_set_json(&request, json_pack("{s:o, s:s, s:o*}", "name", member_string(arguments->operands[0]),
                                         "role", argument_text(arguments, "role"), "machine",
                                         member_string(argument_text(arguments, "machine"))));
    return asking_once(&request, view_new_token, arguments, error);
}

const struct command token_create_command = {
    .name = "token create",
    .operands = "NAME",
    .summary = "make an access token and print it",
    .description =
        "The token is shown only this once, alone on standard output. A write token may change only "
        "the runs that it sent.",
    .examples = "token create romeo-jobs --role write --machine romeo",
    .flags = (const struct flag[]){{"role", "read|write|admin", "what the token may do"},
                                   {"machine", "NAME", "let it send runs of this machine only"},
                                   {NULL}},
    .sets = FLAGS_JSON | FLAGS_DAEMON,
    .run = run_token_create,
};

static void view_tokens(struct page *page, json_t *answer, const struct arguments *arguments)
{
    (void)arguments;
    static const struct column columns[] = {
        {"name", COLUMN_WRAP}, {"role"}, {"machine", COLUMN_WRAP}, {"created (UTC)"}, {"state"}};
    const json_t *tokens = json_object_get(answer, "tokens");
    struct table table = TABLE_OF(page, columns);
    for (size_t i = 0; i < json_array_size(tokens); i++) {
        const json_t *token = json_array_get(tokens, i);
        bool revoked = member_text(token, "revoked") || member_true(token, "revoked");
        table_add(&table, member_text(token, "name"));
        table_add(&table, member_text(token, "role"));
        table_add(&table, member_text(token, "machine"));
        table_add(&table, spell_time(page, member_text(token, "created")));
        table_add_styled(&table, revoked ? "revoked" : "active", revoked ? STYLE_QUIET : STYLE_PLAIN);
    }
    table_finish(&table);
    if (json_array_size(tokens) == 0)
        page_paragraph(page, STYLE_PLAIN,
                       "No tokens yet: `perfvault token create NAME --role write` makes one.");
}

static int run_token_list(const struct arguments *arguments, struct error *error)
{
    struct request request = request_to(NULL, "/tokens", NULL);
    return asking_once(&request, view_tokens, arguments, error);
}

const struct command token_list_command = {
    .name = "token list",
    .summary = "list the tokens' names and roles",
    .sets = FLAGS_JSON | FLAGS_DAEMON,
    .run = run_token_list,
};

static void view_revoked(struct page *page, json_t *answer, const struct arguments *arguments)
{
    (void)arguments;
    page_paragraph(page, STYLE_PLAIN, page_format(page, "Revoked the token %s.", spell_word(answer, "name")));
}

static int run_token_revoke(const struct arguments *arguments, struct error *error)
{
    struct request request = request_to("DELETE", "/tokens/", arguments->operands[0]);
    return asking_once(&request, view_revoked, arguments, error);
}

const struct command token_revoke_command = {
    .name = "token revoke",
    .operands = "NAME",
    .summary = "end a token, and the browser sessions made with it, at once",
    .sets = FLAGS_JSON | FLAGS_DAEMON,
    .run = run_token_revoke,
};
