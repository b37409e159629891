/* Two halves of one job, on two cores. */
#pragma once

/* Returns once `work` is done for both. Without a thread to be had, it does one after the other. */
void side_by_side(void *(*work)(void *half), void *first, void *second);
