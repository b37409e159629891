/* What the readers of MAQAO ONE View's pages and report directories share. */
#pragma once

#include "client/import/table/cells.h"

/* The cells of a line of a page, between tabs, bars or wide gaps. Empty ones are kept only between tabs. */
struct texts maqao_cells(struct input *input, const char *text);
/* A run with the application that the page's title names, if it does. */
NEVER_NULL struct run *maqao_new_run(struct input *input, size_t line);
/* The metric that a page's label or a CSV's key stands for, under one name in every form. NULL if the value
 * is a zero that means "not measured". */
struct metric *maqao_metric(struct run *run, const char *label, struct number largest);
/* The machine and the number of nodes, from a list of hosts. */
void maqao_set_hosts(struct run *run, const struct texts *hosts);
/* The arguments of "<executable> ARGUMENTS" are the input. */
void maqao_set_command(struct run *run, const char *command);
/* Keeps a fact of the experiment in env, under one name in every form. */
void maqao_set_fact(struct run *run, const char *label, const char *value);

struct maqao_thread {
    const char *node;
    struct number pid, tid;
    struct number active_s;
};

/* Adds a location for each thread, in their order, with active_time; marks helpers and sets the layout. The
 * threads of a process follow each other, its own first. */
void maqao_add_threads(struct run *run, const struct maqao_thread *threads, size_t count);

bool maqao_index_detect(struct input *input);
int maqao_index_read(struct input *input);
bool maqao_regions_detect(struct input *input);
int maqao_regions_read(struct input *input);
bool maqao_topology_detect(struct input *input);
int maqao_topology_read(struct input *input);
bool maqao_report_detect(struct input *directory);
int maqao_report_read(struct input *directory);
