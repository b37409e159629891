#pragma once

#include "tests/unit/support.h"

int test_gathered_log(void);
int test_packed_forms(void);
int test_packing(void);
int test_plans(void);
