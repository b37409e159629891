/* The table of analysis routes, their parameters, and the routes for scaling and models. */
#include "server/http/routes/routes_analysis.h"

#include <stdlib.h>
#include <string.h>

#include "common/util/text.h"
#include "server/analysis/answer.h"
#include "server/analysis/model/model.h"
#include "server/analysis/scaling/scaling.h"

enum { SCALING_MAX_RUNS = 5000, MODEL_MAX_RUNS = 20000 };

int request_fraction(const struct request *request, const char *name, double *value, struct error *error)
{
    const char *text = request_text(request, name);
    if (!text)
        return 0;
    bool percent = text_ends_with(text, "%");
    char *digits = memory_format("%.*s", (int)(strlen(text) - percent), text);
    double fraction = number_value(number_shift(number_parse(digits), percent ? -2 : 0));
    free(digits);
    /* A bare 2 is more likely a forgotten sign than 200%. */
    if (!(fraction >= 0) || (!percent && fraction >= 1))
        return error_set(error, ERROR_USAGE,
                         "%s: \"%s\" is neither a percentage such as 2%% nor a fraction below 1 such as 0.02",
                         name, text);
    *value = fraction;
    return 0;
}

struct texts request_list(const struct request *request, const char *name, struct arena *arena)
{
    struct texts list = {0};
    for (const char *at = request_text(request, name); at && *at; at += *at == ',') {
        at += strspn(at, " ");
        const char *first = at, *closing = *at == '`' ? strchr(at + 1, '`') : NULL;
        at = closing ? closing : at;
        at += strcspn(at, ",");
        const char *end = closing ? closing : at;
        first += closing != NULL;
        while (!closing && end > first && end[-1] == ' ')
            end--;
        if (end == first)
            continue;
        texts_borrow(&list, arena, arena_slice(arena, first, (size_t)(end - first)));
    }
    return list;
}

struct gathering {
    struct runs *runs;
    size_t bytes;
};

static int gather(struct run *run, void *context, struct error *error)
{
    (void)error;
    struct gathering *gathering = context;
    gathering->bytes += run->arena.total_bytes;
    runs_add(gathering->runs, run);
    return gathering->bytes > ANALYSIS_MEMORY_BYTES;
}

int select_within_memory(struct store *store, const struct selection *selection, struct runs *runs,
                         bool *cut_short, struct error *error)
{
    struct gathering gathering = {runs};
    int status = store_visit(store, selection, gather, &gathering, error);
    if (cut_short)
        *cut_short = gathering.bytes > ANALYSIS_MEMORY_BYTES || runs->count >= selection->limit;
    return status;
}

static int read_positive(const char *name, const char *text, double *value, struct error *error)
{
    *value = number_value(number_parse(text));
    return *value > 0 ? 0 : error_set(error, ERROR_USAGE, "%s: \"%s\" is not a positive number", name, text);
}

static int read_scaling_options(const struct request *request, struct arena *arena,
                                struct scaling_options *options, struct error *error)
{
    const char *mode = request_text(request, "mode");
    struct texts at = request_list(request, "at", arena);
    *options = (struct scaling_options){.by = request_list(request, "by", arena),
                                        .ignore = request_list(request, "ignore", arena),
                                        .metric = request_text(request, "metric"),
                                        .region = request_text(request, "region"),
                                        .weak = text_equal(mode, "weak"),
                                        .at_count = at.count};
    if (mode && !options->weak && strcmp(mode, "strong") != 0)
        return error_set(error, ERROR_USAGE, "mode: \"%s\" is neither strong nor weak", mode);
    if (at.count > LAW_MAX_PARAMETERS)
        return error_set(error, ERROR_USAGE,
                         "at: give one number for each param in by, which takes two at most");
    for (size_t i = 0; i < at.count; i++)
        if (read_positive("at", at.items[i], &options->at[i], error) < 0)
            return -1;
    return 0;
}

static void warn_of_limit(json_t *answer, size_t count)
{
    append_sentence(json_object_get(answer, "warnings"),
                    "Only the newest %zu runs are used. Narrow the filter to choose others.", count);
}

static int route_scaling(struct request *request, struct reply *reply, struct error *error)
{
    struct selection selection = {.filter = request_filter(request),
                                  .skip_failed = true,
                                  .limit = SCALING_MAX_RUNS,
                                  .load = LOAD_SAMPLES | LOAD_REGIONS};
    struct scaling_options options;
    struct arena arena = {0};
    struct runs runs = {0};
    json_t *answer = NULL;
    bool cut_short = false;
    if (read_scaling_options(request, &arena, &options, error) == 0 &&
        select_within_memory(request->store, &selection, &runs, &cut_short, error) == 0)
        answer = scaling_analyse(run_view_of(&runs), &options, error);
    if (answer && cut_short)
        warn_of_limit(answer, runs.count);
    runs_release(&runs);
    arena_release(&arena);
    return answer ? reply_json(reply, answer) : -1;
}

struct model_intake {
    struct model_data *data;
    int64_t *predict; /* ids, sorted */
    size_t predict_count;
    size_t seen, predicted;
};

static int by_id(const void *left, const void *right)
{
    return (*(const int64_t *)left > *(const int64_t *)right) -
           (*(const int64_t *)left < *(const int64_t *)right);
}

static int note_prediction(struct run *run, void *context, struct error *error)
{
    (void)error;
    struct model_intake *intake = context;
    intake->predict = memory_grow(intake->predict, intake->predict_count, sizeof *intake->predict);
    intake->predict[intake->predict_count++] = run->id;
    run_destroy(run);
    return 0;
}

static int take_in(struct run *run, void *context, struct error *error)
{
    (void)error;
    struct model_intake *intake = context;
    bool predicted =
        intake->predict && bsearch(&run->id, intake->predict, intake->predict_count, sizeof run->id, by_id);
    model_data_add(intake->data, run, predicted ? MODEL_PREDICT : MODEL_FIT);
    intake->predicted += predicted;
    intake->seen++;
    run_destroy(run);
    return 0;
}

static int read_model_runs(const struct request *request, struct model_intake *intake, struct error *error)
{
    struct selection all = {.filter = request_filter(request), .skip_failed = true, .limit = MODEL_MAX_RUNS},
                     predict = all;
    predict.filter.where = request_text(request, "predict");
    if (predict.filter.where) {
        if (store_visit(request->store, &predict, note_prediction, intake, error) < 0)
            return error_prefix(error, "predict");
        if (!intake->predict)
            return error_set(error, ERROR_UNSUITABLE,
                             "predict: no run matches it, so there is nothing to predict");
        qsort(intake->predict, intake->predict_count, sizeof *intake->predict, by_id);
    }
    if (store_visit(request->store, &all, take_in, intake, error) < 0)
        return -1;
    /* `where` may name just the runs to fit, and `predict` just the others. */
    return intake->predict && !intake->predicted
               ? store_visit(request->store, &predict, take_in, intake, error)
               : 0;
}

static int read_model_options(const struct request *request, struct model_options *options,
                              struct error *error)
{
    const char *frequency = request_text(request, "frequency");
    *options = (struct model_options){.target = request_text(request, "target"),
                                      .form = request_text(request, "form"),
                                      .holdout = request_text(request, "holdout"),
                                      .counter = request_text(request, "counter"),
                                      .cut = MODEL_DEFAULT_CUT};
    if (request_fraction(request, "cut", &options->cut, error) < 0 ||
        request_integer(request, "run", 1, INT64_MAX, &options->run, error) < 0)
        return -1;
    if (options->cut > 1)
        return error_set(error, ERROR_USAGE, "cut: a counter cannot be cut by more than 100%%");
    return frequency ? read_positive("frequency", frequency, &options->frequency_ghz, error) : 0;
}

static int route_model(struct request *request, struct reply *reply, struct error *error)
{
    struct model_options options;
    struct run *baseline = NULL;
    if (read_model_options(request, &options, error) < 0 ||
        (options.run && store_load(request->store, options.run, 0, &baseline, error) < 0))
        return -1;
    struct model_intake intake = {model_data_create(&options)};
    json_t *answer = NULL;
    if (read_model_runs(request, &intake, error) == 0) {
        if (baseline)
            model_data_add(intake.data, baseline, MODEL_BASELINE);
        answer = model_analyse(intake.data, error);
    }
    if (answer && intake.seen >= MODEL_MAX_RUNS)
        warn_of_limit(answer, MODEL_MAX_RUNS);
    run_destroy(baseline);
    model_data_destroy(intake.data);
    free(intake.predict);
    return answer ? reply_json(reply, answer) : -1;
}

#define CHECK_PARAMETERS "run baseline metric threshold format"

const struct route analysis_routes[] = {
    {"GET", "/compare", ROLE_READ, "a b threshold region_metric format", route_compare},
    {"GET", "/scaling", ROLE_READ, FILTER_PARAMETERS " by metric region mode at ignore", route_scaling},
    {"GET", "/model", ROLE_READ, FILTER_PARAMETERS " target form holdout predict run counter cut frequency",
     route_model},
    {"GET", "/history", ROLE_READ, FILTER_PARAMETERS " metric region threshold limit points", route_history},
    {"GET", "/changes", ROLE_READ, FILTER_PARAMETERS " limit", route_changes},
    {"GET", "/check", ROLE_READ, CHECK_PARAMETERS, route_check},
    {"POST", "/check", ROLE_READ, CHECK_PARAMETERS, route_check, .takes_runs = true},
    {0},
};
