noinst_LIBRARIES += libcommon.a
libcommon_a_SOURCES = \
	common/buffer.c \
	common/buffer.h \
	common/csv_writer.c \
	common/csv_writer.h \
	common/derive.c \
	common/derive.h \
	common/error.c \
	common/error.h \
	common/fields.c \
	common/fields.h \
	common/gzip.c \
	common/gzip.h \
	common/json_reader.c \
	common/json_reader.h \
	common/json_writer.c \
	common/json_writer.h \
	common/local_daemon.c \
	common/local_daemon.h \
	common/lookup.c \
	common/lookup.h \
	common/memory.c \
	common/memory.h \
	common/number.c \
	common/number.h \
	common/run.c \
	common/run.h \
	common/run_finish.c \
	common/run_json.h \
	common/run_read.c \
	common/run_write.c \
	common/text.c \
	common/text.h \
	common/timestamp.c \
	common/timestamp.h \
	common/units.c \
	common/vocabulary.c \
	common/vocabulary.h

if CMOCKA
check_PROGRAMS += test_common
test_common_LDADD = $(LINK_COMMON) $(CMOCKA_LIBS)
test_common_SOURCES = $(TEST_SUPPORT) \
	tests/unit/common/main.c \
	tests/unit/common/suites.h \
	tests/unit/common/test_derived.c \
	tests/unit/common/test_documents.c \
	tests/unit/common/test_numbers.c \
	tests/unit/common/test_texts.c
endif
