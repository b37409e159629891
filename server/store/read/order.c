/* Three ways to find a page, which all give the same one. An order by time or id is read from an index. One
 * by a stored metric first tries a shortlist of the best values, filtered afterwards. Any order can sort all
 * the matches.
 *
 * Invariants:
 * 1. The order is total: by number, then by text, then by id, all in one direction. Runs that lack the key
 *    come last in either direction.
 * 2. A page holds at most `limit` runs, each strictly past `after`.
 * 3. A shortlist is an unbroken start of that order, among at least the runs that match. A full page from
 *    it is therefore the true one. A short page proves nothing, so the general sort is run.
 * 4. Samples and tallies only choose the way. They change how long an answer takes, never what it is. */
#include "server/store/read/order.h"

#include <assert.h>

/* A filter is first tried on this many pages' worth of a metric's top values, then on a multiple. */
enum { FIRST_SHORTLIST_PAGES = 4, SHORTLIST_GROWTH = 16, SHORTLIST_TRIES = 2 };

/* Below this share of the archive, looking up each match beats scanning all of a metric's values. */
enum { FEW_MATCHES_ONE_IN = 8 };

/* A condition that this many of the newest few runs pass is cheaper to test after the sort than before. */
enum { SAMPLED_RUNS = 24, COMMON_PASSES = 8, SAMPLE_ERROR = 3 };
static_assert(COMMON_PASSES > SAMPLE_ERROR, "a shortlist's length is divided by their difference");

static const char *direction(const struct order *order)
{
    return order->falling ? "DESC" : "ASC";
}

static const char *beyond(const struct order *order)
{
    return order->falling ? "<" : ">";
}

static void add_limit(struct sql *sql, size_t limit)
{
    sql_add(sql, " LIMIT ");
    sql_bind(sql, DB_INTEGER(limit));
}

static struct places read_places(struct sql *sql, size_t limit)
{
    struct arena *memory = &sql->session->now.memory;
    struct places places = {0};
    add_limit(sql, limit);
    struct db_rows *rows = sql_query(sql);
    while (db_next(rows))
        ARENA_APPEND(
            memory, places.items, places.count,
            (struct place){db_integer(rows, 0), db_number(rows, 1), arena_text(memory, db_text(rows, 2))});
    db_finish(rows);
    assert(places.count <= limit);
    return places;
}

static void add_past_pair(struct sql *sql, const struct order *order, struct place after)
{
    sql_add(sql, " %s (", beyond(order));
    sql_bind_number(sql, after.number);
    sql_add(sql, ", ");
    sql_bind(sql, DB_INTEGER(after.id));
    sql_add(sql, ")");
}

static void add_indexed(struct sql *sql, const struct filter *filter, const struct order *order,
                        struct place after)
{
    bool by_id = order->key.kind == REFERENCE_ID;
    sql_add(sql, "SELECT r.id, %s, NULL FROM runs r WHERE ", by_id ? "r.id" : "r.sort_time");
    filter_add(sql, filter);
    if (after.id && by_id) {
        sql_add(sql, " AND r.id %s ", beyond(order));
        sql_bind(sql, DB_INTEGER(after.id));
    } else if (after.id) {
        sql_add(sql, " AND (r.sort_time, r.id)");
        add_past_pair(sql, order, after);
    }
    sql_add(sql, " ORDER BY ");
    if (!by_id)
        sql_add(sql, "r.sort_time %s, ", direction(order));
    sql_add(sql, "r.id %s", direction(order));
}

/* Opens "past this key, or level with it and ...", in an order with absent keys last. */
static void open_past_key(struct sql *sql, const struct order *order, const char *key, struct db_value value)
{
    if (!number_present(value.number) && !value.bytes) {
        sql_add(sql, "(%s IS NULL AND ", key);
        return;
    }
    sql_add(sql, "(%s IS NULL OR %s %s ", key, key, beyond(order));
    sql_bind(sql, value);
    sql_add(sql, " OR %s = ?%zu AND ", key, sql->value_count);
}

/* Works for every order: numbers, then text, then runs without the value. */
static struct places sort_all_matches(struct session *session, const struct filter *filter,
                                      const struct order *order, struct place after, size_t limit)
{
    struct sql sql = {.session = session};
    enum reference_kind kind = order->key.kind;
    sql_add(&sql, "SELECT id, number, word FROM (SELECT r.id AS id, ");
    if (kind == REFERENCE_METRIC || reference_is_param_or_env(kind))
        filter_add_value(&sql, order->name);
    else
        sql_add(&sql, kind == REFERENCE_UPLOADED ? "r.uploaded" : "CAST(NULL AS NUMERIC)");
    sql_add(&sql, " AS number, ");
    if (kind == REFERENCE_METRIC || kind == REFERENCE_UPLOADED)
        sql_add(&sql, "CAST(NULL AS TEXT)");
    else
        filter_add_text(&sql, &order->key);
    sql_add(&sql, " AS word FROM runs r WHERE ");
    filter_add(&sql, filter);
    sql_add(&sql, ") s");
    if (after.id) {
        sql_add(&sql, " WHERE ");
        open_past_key(&sql, order, "number", DB_NUMBER(after.number));
        open_past_key(&sql, order, "word", DB_TEXT(after.text));
        sql_add(&sql, "id %s ", beyond(order));
        sql_bind(&sql, DB_INTEGER(after.id));
        sql_add(&sql, "))");
    }
    sql_add(&sql, " ORDER BY number %s NULLS LAST, word %s NULLS LAST, id %s", direction(order),
            direction(order), direction(order));
    return read_places(&sql, limit);
}

static void add_rows_past(struct sql *sql, const struct order *order, struct place after)
{
    filter_add_row_condition(sql, &order->key);
    if (!after.id)
        return;
    sql_add(sql, " AND (");
    filter_add_row_value(sql, &order->key);
    sql_add(sql, ", v.run_id)");
    add_past_pair(sql, order, after);
}

/* The best `length` runs by a stored metric, among those that `source` matches. */
struct shortlist {
    const struct filter *source; /* NULL scans the metric's values, rather than looking each run's up */
    size_t length;
};

static void add_scanned_values(struct sql *sql, const struct order *order, struct place after)
{
    sql_add(sql, "SELECT v.run_id AS id, ");
    filter_add_row_value(sql, &order->key);
    sql_add(sql, " AS number FROM all_values v WHERE ");
    add_rows_past(sql, order, after);
}

/* A join is quicker than a subquery, but SQLite would reorder one with all_values into a scan. */
static void add_looked_up_values(struct sql *sql, const struct order *order, struct place after,
                                 const struct filter *source)
{
    sql_add(sql, "SELECT r.id AS id, COALESCE(");
    filter_add_row_value(sql, &order->key);
    sql_add(sql, ", (SELECT ");
    filter_add_row_value(sql, &order->key);
    sql_add(sql, " FROM recent_values v WHERE v.run_id = r.id AND ");
    add_rows_past(sql, order, after);
    sql_add(sql, ")) AS number FROM runs r LEFT JOIN run_values v ON v.run_id = r.id AND ");
    add_rows_past(sql, order, after);
    sql_add(sql, " WHERE ");
    filter_add(sql, source);
}

static void add_runtimes(struct sql *sql, const struct order *order, struct place after,
                         const struct filter *source)
{
    sql_add(sql, "SELECT r.id AS id, r.runtime AS number FROM runs r WHERE ");
    if (after.id) {
        sql_add(sql, "(r.runtime, r.id)");
        add_past_pair(sql, order, after);
        sql_add(sql, " AND ");
    }
    filter_add(sql, source);
}

static void add_shortlist(struct sql *sql, const struct order *order, struct place after,
                          struct shortlist shortlist)
{
    if (!shortlist.source)
        add_scanned_values(sql, order, after);
    else if (order->key.is_runtime)
        add_runtimes(sql, order, after, shortlist.source);
    else
        add_looked_up_values(sql, order, after, shortlist.source);
    sql_add(sql, " ORDER BY 2 %s%s, 1 %s", direction(order), shortlist.source ? " NULLS LAST" : "",
            direction(order));
    add_limit(sql, shortlist.length);
}

/* Filters a shortlist. Only a full page can be trusted: the rest may lie beyond it, or lack the metric. */
static struct places sort_shortlist(struct session *session, const struct filter *filter,
                                    const struct order *order, struct place after, size_t limit,
                                    struct shortlist shortlist)
{
    assert(order->key.kind == REFERENCE_METRIC && !order->key.definition && shortlist.length >= limit);
    assert(!after.id || number_present(after.number));
    struct sql sql = {.session = session};
    sql_add(&sql, "SELECT s.id, s.number, NULL FROM (");
    add_shortlist(&sql, order, after, shortlist);
    sql_add(&sql, ") s CROSS JOIN runs r WHERE r.id = s.id AND s.number IS NOT NULL AND ");
    filter_add(&sql, filter);
    sql_add(&sql, " ORDER BY 2 %s, 1 %s", direction(order), direction(order));
    return read_places(&sql, limit);
}

/* How many of the newest few runs of the filter's app and machine pass its condition. */
static size_t count_sampled_passes(struct session *session, const struct filter *filter)
{
    struct sql sql = {.session = session};
    sql_add(&sql, "SELECT count(*) FROM (SELECT r.id FROM runs r WHERE ");
    filter_add_names(&sql, filter);
    sql_add(&sql,
            " ORDER BY r.sort_time DESC, r.id DESC LIMIT %d) s CROSS JOIN runs r WHERE r.id = s.id AND ",
            SAMPLED_RUNS);
    filter_add(&sql, &(struct filter){.where = filter->where});
    return (size_t)sql_find(&sql);
}

static struct places sort_few_matches(struct session *session, const struct filter *filter,
                                      const struct order *order, struct place after, size_t limit)
{
    size_t passes = filter->where ? count_sampled_passes(session, filter) : 0;
    if (passes >= COMMON_PASSES) {
        /* Longer than the sample says, which may be off by a few. */
        struct shortlist best = {&(struct filter){filter->app, filter->machine},
                                 limit * SAMPLED_RUNS / (passes - SAMPLE_ERROR)};
        struct places places =
            sort_shortlist(session, &(struct filter){.where = filter->where}, order, after, limit, best);
        if (places.count == limit)
            return places;
    }
    return sort_shortlist(session, &(struct filter){0}, order, after, limit,
                          (struct shortlist){filter, limit});
}

static struct places sort_many_matches(struct session *session, const struct filter *filter,
                                       const struct order *order, struct place after, size_t limit,
                                       size_t one_in)
{
    bool is_filtered = filter->where || filter->app || filter->machine;
    struct shortlist best = {NULL, is_filtered ? limit * one_in * FIRST_SHORTLIST_PAGES : limit};
    struct places places = {0};
    for (int try = 0; places.count < limit && try < (is_filtered ? SHORTLIST_TRIES : 1); try++) {
        places = sort_shortlist(session, filter, order, after, limit, best);
        best.length *= SHORTLIST_GROWTH;
    }
    return places;
}

/* One run in how many has the filter's app and machine; 0 if none has. */
static size_t rarity(struct session *session, const struct filter *filter)
{
    if (!filter->app && !filter->machine)
        return 1;
    struct sql sql = {.session = session};
    sql_add(&sql, "SELECT (SELECT sum(runs) FROM cells), sum(r.runs) FROM cells r WHERE ");
    filter_add_names(&sql, filter);
    struct db_rows *rows = sql_query(&sql);
    int64_t matches = db_next(rows) ? db_integer(rows, 1) : 0,
            one_in = matches ? db_integer(rows, 0) / matches : 0;
    db_finish(rows);
    return (size_t)one_in;
}

struct places order_find(struct session *session, const struct filter *filter, const struct order *order,
                         struct place after, size_t limit)
{
    enum reference_kind kind = order->key.kind;
    if (kind == REFERENCE_STARTED || kind == REFERENCE_ID) {
        struct sql sql = {.session = session};
        add_indexed(&sql, filter, order, after);
        return read_places(&sql, limit);
    }
    bool is_stored =
        kind == REFERENCE_METRIC && !order->key.definition && (!after.id || number_present(after.number));
    size_t one_in = is_stored ? rarity(session, filter) : 0;
    struct places places = {0};
    if (one_in >= FEW_MATCHES_ONE_IN)
        places = sort_few_matches(session, filter, order, after, limit);
    else if (one_in)
        places = sort_many_matches(session, filter, order, after, limit, one_in);
    return places.count == limit ? places : sort_all_matches(session, filter, order, after, limit);
}
