/** The params that say how much of the machine is used, as common/run/params.c lists them. */
export const LAYOUT_PARAMS = ["threads", "ranks", "cores", "nodes", "ranks_per_node"];
