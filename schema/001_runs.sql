-- Words in braces differ between SQLite and PostgreSQL; each driver lists its own.
-- Times are microseconds since 1970, in UTC.

-- Run ids are never used twice, so a link cannot come to mean another run: a new one is above all those in runs,
-- and above every one that was ever deleted.
CREATE TABLE archive (
    highest_deleted_id BIGINT NOT NULL
);
INSERT INTO archive VALUES (0);

CREATE TABLE apps (
    id {ID},
    name {TEXT} NOT NULL UNIQUE,
    folded {TEXT} NOT NULL
);
CREATE INDEX apps_by_folded ON apps (folded);

CREATE TABLE machines (
    id {ID},
    name {TEXT} NOT NULL UNIQUE,
    folded {TEXT} NOT NULL,
    description {TEXT}
);
CREATE INDEX machines_by_folded ON machines (folded);

CREATE TABLE machine_aliases (
    machine_id BIGINT NOT NULL,
    position BIGINT NOT NULL,
    pattern {TEXT} NOT NULL,
    PRIMARY KEY (machine_id, position)
) {CLUSTERED};

-- The names of params, env entries and tags; kind is 'params', 'env' or 'tags'.
CREATE TABLE names (
    id {ID},
    kind {TEXT} NOT NULL,
    name {TEXT} NOT NULL,
    UNIQUE (kind, name)
);

-- params is JSON with sorted names, the same text for equal sets.
CREATE TABLE param_sets (
    id {ID},
    digest {BLOB} NOT NULL UNIQUE,
    params {TEXT} NOT NULL
);

CREATE TABLE param_values (
    params_id BIGINT NOT NULL,
    name_id BIGINT NOT NULL,
    value {TEXT} NOT NULL,
    number NUMERIC,
    PRIMARY KEY (params_id, name_id)
) {CLUSTERED};

-- A row for each way in which a metric occurs. Rows are never removed, as packed runs refer to them.
-- An E-AMOM rate has no rows in run_values: it is the per_cycle column of the metric rate_of.
CREATE TABLE metrics (
    id {ID},
    name {TEXT} NOT NULL,
    unit {TEXT} NOT NULL,
    basis {TEXT} NOT NULL,
    derived BIGINT NOT NULL,
    rate_of BIGINT NOT NULL,
    better {TEXT},
    runs BIGINT NOT NULL,
    UNIQUE (name, unit, basis, derived, rate_of)
);

-- sort_time is started, else uploaded. sent_digest is of the content as first sent, and replaced_digest of
-- the content that last replaced it. runtime repeats the run's value of that metric, which most sorts, groups and
-- histories go by: at the end of an index, it spares them a lookup for each run.
CREATE TABLE runs (
    id {ID},
    uid {TEXT} NOT NULL UNIQUE,
    app_id BIGINT NOT NULL,
    machine_id BIGINT NOT NULL,
    params_id BIGINT NOT NULL,
    sort_time BIGINT NOT NULL,
    dated BIGINT NOT NULL,
    uploaded BIGINT NOT NULL,
    failed BIGINT NOT NULL,
    token_id BIGINT NOT NULL,
    sent_digest {BLOB} NOT NULL,
    replaced_digest {BLOB},
    note {TEXT},
    runtime NUMERIC
);
CREATE INDEX runs_by_time ON runs (sort_time, id);
CREATE INDEX runs_by_app ON runs (app_id, sort_time, id, runtime);
CREATE INDEX runs_by_machine ON runs (machine_id, sort_time, id, runtime);
CREATE INDEX runs_by_cell ON runs (app_id, machine_id, sort_time, id);
CREATE INDEX runs_by_configuration ON runs (app_id, machine_id, params_id, sort_time, id);
CREATE INDEX runs_that_failed ON runs (sort_time, id) WHERE failed = 1;

-- Values as they are compared across runs. The key puts each metric's values side by side.
CREATE TABLE run_values (
    metric_id BIGINT NOT NULL,
    run_id BIGINT NOT NULL,
    value NUMERIC,
    per_cycle NUMERIC,
    PRIMARY KEY (metric_id, run_id)
) {CLUSTERED};

-- The values of small commits, until there are enough to move them to run_values. A value is in one of the two.
CREATE TABLE recent_values (
    metric_id BIGINT NOT NULL,
    run_id BIGINT NOT NULL,
    value NUMERIC,
    per_cycle NUMERIC,
    PRIMARY KEY (run_id, metric_id)
) {CLUSTERED};

CREATE VIEW all_values AS
SELECT metric_id, run_id, value, per_cycle FROM run_values
UNION ALL
SELECT metric_id, run_id, value, per_cycle FROM recent_values;

-- kind is 0 for text, 1 for a number and 2 for a boolean.
CREATE TABLE run_env (
    run_id BIGINT NOT NULL,
    name_id BIGINT NOT NULL,
    position BIGINT NOT NULL,
    kind BIGINT NOT NULL,
    value {TEXT} NOT NULL,
    number NUMERIC,
    PRIMARY KEY (run_id, name_id)
) {CLUSTERED};

CREATE TABLE run_tags (
    run_id BIGINT NOT NULL,
    name_id BIGINT NOT NULL,
    PRIMARY KEY (run_id, name_id)
) {CLUSTERED};
CREATE INDEX run_tags_by_name ON run_tags (name_id, run_id);

-- The document as it was reported, packed: a small head, and the bulky parts apart from it.
CREATE TABLE run_heads (
    run_id {ID},
    data {BLOB} NOT NULL
);

CREATE TABLE run_parts (
    run_id BIGINT NOT NULL,
    part BIGINT NOT NULL,
    data {BLOB} NOT NULL,
    PRIMARY KEY (run_id, part)
);

CREATE TABLE regions (
    run_id BIGINT NOT NULL,
    position BIGINT NOT NULL,
    parent BIGINT,
    name {TEXT} NOT NULL,
    path {TEXT} NOT NULL,
    source {TEXT},
    PRIMARY KEY (run_id, position)
) {CLUSTERED};

CREATE TABLE region_values (
    run_id BIGINT NOT NULL,
    position BIGINT NOT NULL,
    metric_id BIGINT NOT NULL,
    value NUMERIC,
    mean NUMERIC,
    PRIMARY KEY (run_id, position, metric_id)
) {CLUSTERED};

-- Tallies, kept in step with runs so that no list has to count them.
CREATE TABLE cells (
    app_id BIGINT NOT NULL,
    machine_id BIGINT NOT NULL,
    runs BIGINT NOT NULL,
    latest BIGINT NOT NULL,
    PRIMARY KEY (app_id, machine_id)
) {CLUSTERED};

CREATE TABLE configurations (
    app_id BIGINT NOT NULL,
    machine_id BIGINT NOT NULL,
    params_id BIGINT NOT NULL,
    runs BIGINT NOT NULL,
    latest BIGINT NOT NULL,
    PRIMARY KEY (app_id, machine_id, params_id)
) {CLUSTERED};

-- A deleted run leaves every other table and waits here, as its gzipped document, until it is purged.
CREATE TABLE deleted_runs (
    id {ID},
    uid {TEXT} NOT NULL UNIQUE,
    app_id BIGINT NOT NULL,
    machine_id BIGINT NOT NULL,
    token_id BIGINT NOT NULL,
    deleted BIGINT NOT NULL,
    sent_digest {BLOB} NOT NULL,
    replaced_digest {BLOB},
    document {BLOB} NOT NULL
);

-- resolved is the formula with each name marked as a param or a metric, so that its meaning cannot drift.
CREATE TABLE definitions (
    name {TEXT} NOT NULL PRIMARY KEY,
    formula {TEXT} NOT NULL,
    resolved {TEXT} NOT NULL,
    unit {TEXT},
    better {TEXT},
    description {TEXT}
);

-- A revoked token keeps its row, so that its runs still say who sent them.
CREATE TABLE tokens (
    id {ID},
    name {TEXT} NOT NULL,
    digest {BLOB} NOT NULL UNIQUE,
    role {TEXT} NOT NULL,
    machine_id BIGINT NOT NULL,
    created BIGINT NOT NULL,
    revoked BIGINT
);

-- Browser sessions, and the one-time codes (is_link) that start them.
CREATE TABLE sessions (
    digest {BLOB} NOT NULL PRIMARY KEY,
    token_id BIGINT NOT NULL,
    is_link BIGINT NOT NULL,
    expires BIGINT NOT NULL
);
