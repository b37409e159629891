FUZZ_TARGETS = tests/fuzz/targets.c tests/fuzz/targets.h
FUZZ_DEFINES = $(AM_CPPFLAGS)
LINK_FUZZ = libimport.a $(LINK_COMMON) $(CLIENT_LIBS)
if SERVER
FUZZ_TARGETS += tests/fuzz/filter.c server/query/formula.c server/query/lexer.c server/query/parse.c
FUZZ_DEFINES += -DFUZZ_FILTER
endif

# Built only by scripts/fuzz, with Clang.
EXTRA_PROGRAMS += fuzzer
fuzzer_SOURCES = tests/fuzz/fuzzer.c $(FUZZ_TARGETS)
fuzzer_CPPFLAGS = $(FUZZ_DEFINES)
fuzzer_LDFLAGS = -fsanitize=fuzzer
fuzzer_LDADD = $(LINK_FUZZ)

if CMOCKA
check_PROGRAMS += tests/unit/test_fuzz
tests_unit_test_fuzz_SOURCES = tests/fuzz/test_replay.c $(FUZZ_TARGETS) $(TEST_SUPPORT)
tests_unit_test_fuzz_CPPFLAGS = $(FUZZ_DEFINES) -DTESTS_DIRECTORY='"$(abs_top_srcdir)/tests"'
tests_unit_test_fuzz_LDADD = $(LINK_FUZZ) $(CMOCKA_LIBS)
endif

EXTRA_DIST += scripts/fuzz tests/fuzz/corpus
