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
	client/import/formats/document.c \
	client/import/formats/mummi.c
