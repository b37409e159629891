#include "server/service/groups.h"

#include <string.h>

#include "common/util/json_reader.h"
#include "server/analysis/answer.h"
#include "server/store/read/listing.h"

enum { MAX_GROUP_IDS = 100 };

static json_t *describe_group(const struct run_group *group)
{
    const struct numbers *values = &group->values;
    struct error ignored;
    json_t *ids = json_array();
    for (size_t i = 0; i < values->count && i < MAX_GROUP_IDS; i++)
        json_array_append_new(ids, json_integer(group->ids[i]));
    json_t *object =
        json_pack("{s:s, s:s, s:o?, s:I, s:I, s:o, s:o}", "app", group->app, "machine", group->machine,
                  "params", json_reader_parse(group->params, strlen(group->params), &ignored), "runs",
                  (json_int_t)group->run_count, "n", (json_int_t)values->count, "ids", ids, "latest",
                  answer_time(group->latest_us));
    if (group->basis) {
        json_object_set_new(object, "unit", json_string(group->unit ? group->unit : ""));
        json_object_set_new(object, "basis", json_string(group->basis));
    }
    answer_put_statistics(object, values);
    return object;
}

json_t *groups_describe(struct store *store, const struct filter *filter, const char *metric, size_t limit,
                        struct error *error)
{
    struct run_groups groups = {0};
    json_t *answer = NULL;
    if (store_group(store, filter, metric, limit, &groups, error) == 0) {
        json_t *described = json_array();
        for (size_t i = 0; i < groups.count; i++)
            json_array_append_new(described, describe_group(&groups.items[i]));
        answer = json_pack("{s:s, s:s*, s:o, s:b}", "metric", metric, "unit", groups.unit, "groups",
                           described, "truncated", groups.truncated);
    }
    arena_release(&groups.memory);
    return answer;
}
