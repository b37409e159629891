/* The routes that set runs against each other: /compare and /check. */
#include "server/http/routes/routes_analysis.h"

#include <assert.h>

#include "common/run/run_json.h"
#include "common/util/text.h"
#include "server/analysis/compare/check.h"
#include "server/analysis/compare/compare.h"
#include "server/analysis/setup.h"
#include "server/analysis/stats/noise.h"
#include "server/render/markdown.h"

#define LOAD_COMPARED (LOAD_ENV | LOAD_SAMPLES | LOAD_REGIONS)
enum {
    MAX_SIDE_RUNS = 200,
    HISTORY_RUNS = 30,
    BASELINE_RUNS = 100,
    /* Runs with very many regions get a shorter history, so that a comparison stays quick. */
    HISTORY_REGIONS = 20000,
    SHORTEST_HISTORY = 8,
};

static bool holds(const struct runs *runs, int64_t id)
{
    for (size_t i = 0; i < runs->count; i++)
        if (runs->items[i]->id == id)
            return true;
    return false;
}

static int load_listed(const struct request *request, const char *name, const struct texts *ids,
                       struct runs *runs, struct error *error)
{
    if (!ids->count || ids->count > MAX_SIDE_RUNS)
        return error_set(error, ERROR_USAGE, "%s: give a run's id, or up to %d as ID,ID,...", name,
                         MAX_SIDE_RUNS);
    size_t bytes = 0;
    for (size_t i = 0; i < ids->count; i++) {
        struct number id = number_parse(ids->items[i]);
        struct run *run;
        if (id.kind != NUMBER_INTEGER || id.integer < 1)
            return error_set(error, ERROR_USAGE, "%s: \"%s\" is not a run's id", name, ids->items[i]);
        if (holds(runs, id.integer))
            continue;
        if (bytes > ANALYSIS_MEMORY_BYTES)
            return error_set(error, ERROR_TOO_LARGE,
                             "%s: these runs are too large to hold at once; give %zu or fewer", name,
                             runs->count);
        if (store_load(request->store, id.integer, LOAD_COMPARED, &run, error) < 0)
            return -1;
        bytes += run->arena.total_bytes;
        runs_add(runs, run);
    }
    assert(runs->items);
    return 0;
}

static int load_side(const struct request *request, const char *name, struct runs *runs, struct error *error)
{
    struct arena arena = {0};
    struct texts ids = request_list(request, name, &arena);
    int status = load_listed(request, name, &ids, runs, error);
    arena_release(&arena);
    return status;
}

static bool is_older(const struct run *a, const struct run *b)
{
    return run_sort_time_us(a) != run_sort_time_us(b) ? run_sort_time_us(a) < run_sort_time_us(b)
                                                      : a->id < b->id;
}

static int load_previous(struct store *store, const struct runs *b, struct runs *a, struct error *error)
{
    const struct run *oldest = b->items[0];
    for (size_t i = 1; i < b->count; i++)
        oldest = is_older(b->items[i], oldest) ? b->items[i] : oldest;
    struct selection selection = {
        .configuration = oldest, .before = oldest, .skip_failed = true, .limit = 1, .load = LOAD_COMPARED};
    if (store_select(store, &selection, a, error) < 0)
        return -1;
    return a->count ? 0
                    : error_set(error, ERROR_NOT_FOUND,
                                "run %lld has no earlier run with the same app, machine and "
                                "params; choose another run to compare it with",
                                (long long)oldest->id);
}

/* Turns newest first into oldest first, leaving out the runs of `a` and `b`. */
static void arrange_history(struct runs *history, const struct runs *a, const struct runs *b)
{
    size_t kept = 0;
    for (size_t i = 0; i < history->count; i++) {
        if (holds(a, history->items[i]->id) || holds(b, history->items[i]->id))
            run_destroy(history->items[i]);
        else
            history->items[kept++] = history->items[i];
    }
    history->count = kept;
    for (size_t i = 0; i < kept / 2; i++) {
        struct run *newer = history->items[i];
        history->items[i] = history->items[kept - 1 - i];
        history->items[kept - 1 - i] = newer;
    }
}

static bool lacks_repetitions(const struct metric *metric)
{
    return metric && metric->samples.count < 2 && !noise_summary_usable(metric->summary);
}

/* Loads the runs that tell the noise of `run`'s configuration, unless the sides tell it themselves. */
static int load_history(struct store *store, const struct run *run, const struct runs *a,
                        const struct runs *b, struct runs *history, struct error *error)
{
    bool for_metrics = false, for_regions = false;
    for (size_t i = 0; i < run->metrics.count; i++)
        for_metrics |= lacks_repetitions(run->metrics.items[i]);
    for (size_t i = 0; i < run->region_count; i++)
        for_regions |= lacks_repetitions(probe_headline(&run->regions[i]->metrics));
    if ((!for_metrics && !for_regions) || a->count + b->count > CONTRAST_ENOUGH_RUNS + 1)
        return 0;
    size_t length = for_regions ? HISTORY_REGIONS / run->region_count : HISTORY_RUNS;
    length = length > HISTORY_RUNS ? HISTORY_RUNS : length < SHORTEST_HISTORY ? SHORTEST_HISTORY : length;
    struct selection selection = {.configuration = run,
                                  .before = run->uploaded_us ? run : NULL,
                                  .skip_failed = true,
                                  .limit = length,
                                  .load = for_regions ? LOAD_REGIONS : 0};
    if (select_within_memory(store, &selection, history, NULL, error) < 0)
        return -1;
    if (history->count < SHORTEST_HISTORY && selection.before) {
        runs_release(history);
        selection.before = NULL;
        if (select_within_memory(store, &selection, history, NULL, error) < 0)
            return -1;
    }
    arrange_history(history, a, b);
    return 0;
}

/* What a comparison has loaded. */
struct sides {
    struct runs a, b, history_a, history_b;
    bool share_history;
};

static void sides_release(struct sides *sides)
{
    runs_release(&sides->a);
    runs_release(&sides->b);
    runs_release(&sides->history_a);
    runs_release(&sides->history_b);
}

static int load_sides(const struct request *request, struct sides *sides, struct error *error)
{
    bool previous = text_equal(request_text(request, "a"), "previous");
    if ((!previous && load_side(request, "a", &sides->a, error) < 0) ||
        load_side(request, "b", &sides->b, error) < 0 ||
        (previous && load_previous(request->store, &sides->b, &sides->a, error) < 0))
        return -1;
    const struct run *a = sides->a.items[0], *b = sides->b.items[0];
    sides->share_history = setup_same_configuration(a, b);
    if (!sides->share_history &&
        load_history(request->store, a, &sides->a, &sides->b, &sides->history_a, error) < 0)
        return -1;
    /* The later run, so that swapping the sides changes nothing but the direction. */
    const struct run *anchor = sides->share_history && is_older(b, a) ? a : b;
    return load_history(request->store, anchor, &sides->a, &sides->b, &sides->history_b, error);
}

/* Consumes the answer, which is NULL after an error. */
static int send_answer(struct reply *reply, json_t *answer,
                       void (*add_markdown)(struct buffer *, const json_t *))
{
    if (!answer)
        return -1;
    if (!add_markdown)
        return reply_json(reply, answer);
    reply->content_type = TYPE_MARKDOWN;
    add_markdown(&reply->body, answer);
    json_decref(answer);
    return 0;
}

int route_compare(struct request *request, struct reply *reply, struct error *error)
{
    struct compare_options options = {COMPARE_DEFAULT_THRESHOLD, request_text(request, "region_metric")};
    struct sides sides = {0};
    bool markdown = false;
    json_t *answer = NULL;
    if (request_fraction(request, "threshold", &options.threshold, error) == 0 &&
        request_format(request, "markdown", &markdown, error) == 0 &&
        load_sides(request, &sides, error) == 0) {
        struct side a = {run_view_of(&sides.a),
                         run_view_of(sides.share_history ? &sides.history_b : &sides.history_a)};
        struct side b = {run_view_of(&sides.b), run_view_of(&sides.history_b)};
        answer = compare_sides(&a, &b, &options, error);
    }
    sides_release(&sides);
    return send_answer(reply, answer, markdown ? markdown_add_comparison : NULL);
}

static int load_judged(const struct request *request, struct runs *judged, struct error *error)
{
    int64_t id = 0;
    struct run *run;
    if (request_integer(request, "run", 1, INT64_MAX, &id, error) < 0)
        return -1;
    if (!id == !request->body.length)
        return error_set(error, ERROR_USAGE, "give either run=ID, or a run document as the body of a POST");
    if (!id) {
        if (!(run = run_parse(request->body.data, request->body.length, error)))
            return -1;
        runs_add(judged, run);
        return run_require_names(run, error) < 0 ? -1 : store_interpret(request->store, run, error);
    }
    if (store_load(request->store, id, LOAD_COMPARED, &run, error) < 0)
        return -1;
    runs_add(judged, run);
    return 0;
}

/* The baseline goes in `a`. A stored run is judged by the runs before it, and a file by the latest, whatever
 * date it bears. */
static int load_baseline(const struct request *request, struct sides *sides, struct error *error)
{
    const struct run *run = sides->b.items[0];
    if (request_text(request, "baseline")) {
        if (load_side(request, "baseline", &sides->a, error) < 0)
            return -1;
        return load_history(request->store, sides->a.items[0], &sides->a, &sides->b, &sides->history_a,
                            error);
    }
    struct selection selection = {.configuration = run,
                                  .before = request->body.length ? NULL : run,
                                  .skip_failed = true,
                                  .limit = BASELINE_RUNS,
                                  .load = LOAD_SAMPLES | (run->region_count ? LOAD_REGIONS : 0)};
    if (select_within_memory(request->store, &selection, &sides->a, NULL, error) < 0)
        return -1;
    arrange_history(&sides->a, &sides->b, &sides->b);
    return 0;
}

int route_check(struct request *request, struct reply *reply, struct error *error)
{
    struct arena arena = {0};
    struct check_request check = {.given = request_text(request, "baseline") != NULL,
                                  .metrics = request_list(request, "metric", &arena),
                                  .threshold = CHECK_DEFAULT_THRESHOLD};
    struct sides sides = {0};
    bool markdown = false;
    json_t *answer = NULL;
    if (request_fraction(request, "threshold", &check.threshold, error) == 0 &&
        request_format(request, "markdown", &markdown, error) == 0 &&
        load_judged(request, &sides.b, error) == 0 && load_baseline(request, &sides, error) == 0) {
        check.run = sides.b.items[0];
        check.baseline = (struct side){run_view_of(&sides.a), run_view_of(&sides.history_a)};
        answer = check_run(&check, error);
    }
    sides_release(&sides);
    arena_release(&arena);
    return send_answer(reply, answer, markdown ? markdown_add_check : NULL);
}
