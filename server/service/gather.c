#include "server/service/gather.h"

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
    return gathering->bytes > GATHER_MAX_BYTES;
}

int gather_runs(struct store *store, const struct selection *selection, struct runs *runs, bool *cut_short,
                struct error *error)
{
    struct gathering gathering = {runs};
    int status = store_visit(store, selection, gather, &gathering, error);
    if (cut_short)
        *cut_short = gathering.bytes > GATHER_MAX_BYTES || runs->count >= selection->limit;
    return status;
}
