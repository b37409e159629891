include common/merge.inc

noinst_LIBRARIES += libimport.a
libimport_a_SOURCES = \
	client/import/formats.c \
	client/import/formats.h \
	client/import/import.h \
	client/import/input.c \
	client/import/input.h \
	client/import/options.c \
	client/import/walk.c \
	client/import/readers/cells.c \
	client/import/readers/cells.h \
	client/import/readers/dates.c \
	client/import/readers/dates.h \
	client/import/readers/decode.c \
	client/import/readers/decode.h \
	client/import/readers/digest.c \
	client/import/readers/digest.h \
	client/import/readers/facts.c \
	client/import/readers/facts.h \
	client/import/readers/html.c \
	client/import/readers/html.h \
	client/import/readers/json.c \
	client/import/readers/json.h \
	client/import/readers/numerals.c \
	client/import/readers/numerals.h \
	client/import/readers/sheet.c \
	client/import/readers/words.c \
	client/import/readers/words.h \
	client/import/formats/caliper.c \
	client/import/formats/caliper.h \
	client/import/formats/caliper_profile.c \
	client/import/formats/caliper_split.c \
	client/import/formats/clustercockpit.c \
	client/import/formats/document.c \
	client/import/formats/extrap.c \
	client/import/formats/gbench.c \
	client/import/formats/hyperfine.c \
	client/import/formats/likwid.c \
	client/import/formats/likwid.h \
	client/import/formats/likwid_timeline.c \
	client/import/formats/maqao.c \
	client/import/formats/maqao.h \
	client/import/formats/maqao_index.c \
	client/import/formats/maqao_regions.c \
	client/import/formats/maqao_report.c \
	client/import/formats/maqao_topology.c \
	client/import/formats/mummi.c \
	client/import/formats/papi.c \
	client/import/formats/perf.c \
	client/import/formats/perf.h \
	client/import/formats/perf_lines.c \
	client/import/formats/perf_run.c \
	client/import/formats/power.c \
	client/import/formats/power.h \
	client/import/formats/power_columns.c \
	client/import/formats/power_trace.c \
	client/import/formats/power_turbostat.c \
	client/import/formats/reframe.c \
	client/import/formats/sacct.c \
	client/import/formats/table.c \
	client/import/formats/table.h \
	client/import/formats/table_roles.c \
	client/import/formats/tau.c

if CMOCKA
check_PROGRAMS += test_import
test_import_SOURCES = \
	$(TEST_SUPPORT) \
	tests/unit/import/main.c \
	tests/unit/import/suites.h \
	tests/unit/import/test_merge.c \
	tests/unit/import/test_readers.c
test_import_LDADD = libimport.a $(LINK_COMMON) $(CLIENT_LIBS) $(CMOCKA_LIBS)
endif

EXTRA_DIST += \
	tests/fixtures/caliper \
	tests/fixtures/clustercockpit \
	tests/fixtures/extrap \
	tests/fixtures/gbench \
	tests/fixtures/hyperfine \
	tests/fixtures/likwid \
	tests/fixtures/maqao \
	tests/fixtures/mummi \
	tests/fixtures/papi-hl \
	tests/fixtures/perf-stat \
	tests/fixtures/perfvault \
	tests/fixtures/power \
	tests/fixtures/reframe \
	tests/fixtures/sacct \
	tests/fixtures/table \
	tests/fixtures/tau
