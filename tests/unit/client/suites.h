#pragma once

/* Each returns how many of its tests failed. */
int arguments_suite(void);
int endpoint_suite(void);
int export_suite(void);
int output_suite(void);
int record_suite(void);
int views_suite(void);
