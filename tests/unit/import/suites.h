#pragma once

/* Each runs its tests and returns how many failed. */
int suite_readers(void);
int suite_merge(void);
