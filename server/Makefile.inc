# In the order in which they are applied. A released migration is never edited.
MIGRATIONS = schema/001_runs.sql schema/002_views.sql
EXTRA_DIST += $(MIGRATIONS) schema/embed
EXTRA_DIST += server/perfvaultd.8 server/perfvaultd.service.in

if SERVER
bin_PROGRAMS += perfvaultd
noinst_LIBRARIES += libserver.a

# The two libraries call each other: routes call analyses, and theirs call the store.
LINK_SERVER = libserver.a libanalysis.a libserver.a libweb.a $(LINK_COMMON) $(SERVER_LIBS) $(POSTGRESQL_LIBS)
perfvaultd_SOURCES = server/main.c
perfvaultd_LDADD = $(LINK_SERVER)

nodist_libserver_a_SOURCES = schema/migrations.c
CLEANFILES += schema/migrations.c
schema/migrations.c: $(MIGRATIONS) schema/embed
	$(AM_V_GEN)$(MKDIR_P) schema && (cd $(srcdir) && $(SHELL) schema/embed $(MIGRATIONS)) > $@.new && mv $@.new $@

libserver_a_SOURCES = \
	server/admin_token.c \
	server/admin_token.h \
	server/http/assets.h \
	server/http/batch.c \
	server/http/batch.h \
	server/http/budget.c \
	server/http/budget.h \
	server/http/clients.c \
	server/http/clients.h \
	server/http/exchange.c \
	server/http/exchange.h \
	server/http/listing_csv.c \
	server/http/listing_csv.h \
	server/http/monitor.c \
	server/http/monitor.h \
	server/http/request.c \
	server/http/respond.c \
	server/http/respond.h \
	server/http/route.h \
	server/http/router.c \
	server/http/router.h \
	server/http/routes_access.c \
	server/http/routes_catalog.c \
	server/http/routes_listing.c \
	server/http/routes_runs.c \
	server/http/server.c \
	server/http/server.h \
	server/listener.c \
	server/listener.h \
	server/options.c \
	server/options.h \
	server/query/expression.h \
	server/query/formula.c \
	server/query/lexer.c \
	server/query/lexer.h \
	server/query/parse.c \
	server/serve.c \
	server/serve.h \
	server/store/access.c \
	server/store/access.h \
	server/store/aliases.c \
	server/store/aliases.h \
	server/store/backup.c \
	server/store/bytes.c \
	server/store/bytes.h \
	server/store/catalog.c \
	server/store/catalog.h \
	server/store/copy.c \
	server/store/db.c \
	server/store/db.h \
	server/store/db_sqlite.c \
	server/store/definitions.c \
	server/store/definitions.h \
	server/store/dictionary.c \
	server/store/dictionary.h \
	server/store/digest.c \
	server/store/digest.h \
	server/store/edit.c \
	server/store/filter_sql.c \
	server/store/filter_sql.h \
	server/store/gathered_log.c \
	server/store/gathered_log.h \
	server/store/groups.c \
	server/store/listing.c \
	server/store/listing.h \
	server/store/load.c \
	server/store/load.h \
	server/store/maintenance.h \
	server/store/migrate.c \
	server/store/migrate.h \
	server/store/order.c \
	server/store/order.h \
	server/store/pack.c \
	server/store/pack.h \
	server/store/reference.c \
	server/store/reference.h \
	server/store/rename.c \
	server/store/rights.c \
	server/store/rights.h \
	server/store/save.c \
	server/store/save.h \
	server/store/select.c \
	server/store/session.c \
	server/store/session.h \
	server/store/sql.c \
	server/store/sql.h \
	server/store/store.c \
	server/store/store.h \
	server/store/tables.c \
	server/store/tables.h \
	server/store/tally.c \
	server/store/tally.h \
	server/store/upload.c \
	server/store/value_rows.c \
	server/store/value_rows.h \
	server/store/verify.c \
	server/store/writes.h \
	server/threads.c \
	server/threads.h
if POSTGRESQL
libserver_a_SOURCES += server/store/db_postgresql.c
endif

man_MANS += server/perfvaultd.8
unitdir = $(prefix)/lib/systemd/system
unit_DATA = perfvaultd.service
CLEANFILES += perfvaultd.service
perfvaultd.service: server/perfvaultd.service.in Makefile
	$(AM_V_GEN)$(SED) 's|@bindir[@]|$(bindir)|' $(srcdir)/server/perfvaultd.service.in > $@

if CMOCKA
check_PROGRAMS += test_server
test_server_LDADD = $(LINK_SERVER) $(CMOCKA_LIBS)
test_server_SOURCES = $(TEST_SUPPORT) \
	tests/unit/server/main.c \
	tests/unit/server/suites.h \
	tests/unit/server/test_gathered_log.c \
	tests/unit/server/test_packed_forms.c \
	tests/unit/server/test_packing.c \
	tests/unit/server/test_plans.c
endif
endif
