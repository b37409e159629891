if SERVER
noinst_LIBRARIES += libanalysis.a
libanalysis_a_SOURCES = \
	server/http/routes_analysis.c server/http/routes_analysis.h server/http/routes_analysis_compare.c \
	server/http/routes_analysis_history.c \
	server/analysis/answer.c server/analysis/answer.h server/analysis/changepoint.c \
	server/analysis/changepoint.h server/analysis/check.c server/analysis/check.h \
	server/analysis/compare.c server/analysis/compare.h server/analysis/compare_explain.c \
	server/analysis/compare_regions.c server/analysis/compare_setup.c server/analysis/compare_summary.c \
	server/analysis/comparison.h server/analysis/contrast.c server/analysis/contrast.h \
	server/analysis/history.c server/analysis/history.h server/analysis/law.c server/analysis/law.h \
	server/analysis/linear.c server/analysis/linear.h server/analysis/markdown.c \
	server/analysis/markdown.h server/analysis/model.c server/analysis/model.h \
	server/analysis/model_activity.c server/analysis/model_data.c server/analysis/model_data.h \
	server/analysis/model_eamom.c server/analysis/model_fit.c server/analysis/model_fit.h \
	server/analysis/model_scenario.c server/analysis/model_scenario.h server/analysis/noise.c \
	server/analysis/noise.h server/analysis/probe.c server/analysis/probe.h server/analysis/scaling.c \
	server/analysis/scaling.h server/analysis/scaling_regions.c server/analysis/setup.c \
	server/analysis/setup.h server/analysis/stats.c server/analysis/stats.h server/analysis/study.c \
	server/analysis/study.h server/analysis/words.c server/analysis/words.h

if CMOCKA
check_PROGRAMS += tests/unit/test_analysis
tests_unit_test_analysis_SOURCES = $(TEST_SUPPORT) \
	tests/unit/analysis/check.c tests/unit/analysis/compare.c tests/unit/analysis/fixture.c \
	tests/unit/analysis/fixture.h tests/unit/analysis/history.c tests/unit/analysis/main.c \
	tests/unit/analysis/model.c tests/unit/analysis/odd_runs.c tests/unit/analysis/regions.c tests/unit/analysis/scaling.c \
	tests/unit/analysis/simulations.c tests/unit/analysis/statistics.c
tests_unit_test_analysis_LDADD = libanalysis.a $(LINK_COMMON) $(SERVER_LIBS) $(CMOCKA_LIBS)
endif
endif

EXTRA_DIST += docs/comparing.md docs/analyses.md examples/README.md examples/generate.py examples/mummi \
	examples/synthetic schema/run.schema.json schema/openapi.json scripts/demo
