/** The metrics that lead a run, as common/run/vocabulary.c lists them. */
export const HEADLINES = [
  "runtime",
  "energy_sys",
  "energy_cpu",
  "energy_gpu",
  "ipc",
  "power_sys",
  "power_cpu",
  "power_gpu",
  "max_rss",
  "energy_mem",
  "power_mem",
];
