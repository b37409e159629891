#pragma once

#include "tests/unit/support.h"

int test_numbers(void);
int test_texts(void);
int test_documents(void);
int test_derived(void);
