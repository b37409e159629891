libcommon_a_SOURCES += common/merge.c common/merge.h common/merge_trace.c common/merge_trace.h
