#include "client/import/input/options.h"

#include <strings.h>

void options_release(struct import_options *options)
{
    arena_release(&options->arena);
    *options = (struct import_options){0};
}

/* A name from the file that a flag overrides still helps to trace the run. */
static void override(struct run *run, const char **name, const char *given, const char *kept_as)
{
    if (!given)
        return;
    if (*name && strcasecmp(*name, given) != 0 && !fields_find(&run->env, kept_as))
        fields_set_text(&run->env, &run->arena, kept_as, *name);
    *name = arena_text(&run->arena, given);
}

void options_describe_run(const struct import_options *options, struct run *run)
{
    override(run, &run->app, options->app, "reported_app");
    override(run, &run->machine, options->machine, "reported_machine");
    fields_set_all(&run->params, &run->arena, &options->params);
    fields_set_all(&run->env, &run->arena, &options->env);
    for (size_t i = 0; i < options->tags.count; i++)
        run_add_tag(run, options->tags.items[i]);
}
