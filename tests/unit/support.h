/* What the unit tests share. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "common/run/run.h"

/* cmocka's own float assertion narrows to single precision. NaN is near nothing. */
#define assert_near(actual, expected, tolerance) check_near(actual, expected, tolerance, __FILE__, __LINE__)
#define assert_contains(text, part) check_contains(text, part, __FILE__, __LINE__)
void check_near(double actual, double expected, double tolerance, const char *file, int line);
void check_contains(const char *text, const char *part, const char *file, int line);

/* Parses a run document that is written with ' for ", or fails the test. The caller destroys the run. */
NEVER_NULL struct run *test_run(const char *document);
/* The same, for a document that may be refused. */
struct run *test_try_run(const char *document, struct error *error);
/* A metric's value; NaN if there is no such metric. */
double test_value(const struct metrics *metrics, const char *name);

/* A seeded generator that gives the same numbers everywhere. */
uint64_t test_random(uint64_t *seed);
/* Uniform over [0, 1). */
double test_uniform(uint64_t *seed);

/* The Makefile gives the whole path to the tests that read files. */
#ifndef TESTS_DIRECTORY
#define TESTS_DIRECTORY "tests"
#endif
