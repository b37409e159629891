-- The documented way to read an archive with plain SQL. Columns may be added, but never renamed or removed.

CREATE VIEW v_runs AS
SELECT r.id, r.uid, a.name AS app, m.name AS machine,
       CASE WHEN r.dated = 1 THEN {ISO(}r.sort_time{)ISO} END AS started,
       {ISO(}r.uploaded{)ISO} AS uploaded,
       CASE WHEN r.failed = 1 THEN 'failed' ELSE 'ok' END AS status,
       p.params, r.note, t.name AS uploaded_by
FROM runs r
JOIN apps a ON a.id = r.app_id
JOIN machines m ON m.id = r.machine_id
JOIN param_sets p ON p.id = r.params_id
LEFT JOIN tokens t ON t.id = r.token_id;

-- CROSS JOIN makes SQLite start from the metrics, so that one run's values are found by key and not by a scan.
CREATE VIEW v_metrics AS
SELECT v.run_id, m.name, v.value, NULLIF(m.unit, '') AS unit, m.basis, m.derived
FROM metrics m CROSS JOIN run_values v
WHERE v.metric_id = m.id AND v.value IS NOT NULL
UNION ALL
SELECT v.run_id, m.name, v.per_cycle, NULLIF(m.unit, ''), m.basis, m.derived
FROM metrics m CROSS JOIN run_values v
WHERE v.metric_id = m.rate_of AND v.per_cycle IS NOT NULL
UNION ALL
SELECT v.run_id, m.name, v.value, NULLIF(m.unit, ''), m.basis, m.derived
FROM metrics m JOIN recent_values v ON v.metric_id = m.id
WHERE v.value IS NOT NULL
UNION ALL
SELECT v.run_id, m.name, v.per_cycle, NULLIF(m.unit, ''), m.basis, m.derived
FROM metrics m JOIN recent_values v ON v.metric_id = m.rate_of
WHERE v.per_cycle IS NOT NULL;

CREATE VIEW v_params AS
SELECT r.id AS run_id, n.name, p.value, p.number
FROM runs r
JOIN param_values p ON p.params_id = r.params_id
JOIN names n ON n.id = p.name_id;

CREATE VIEW v_env AS
SELECT e.run_id, n.name, e.value, e.number
FROM run_env e JOIN names n ON n.id = e.name_id;

CREATE VIEW v_tags AS
SELECT t.run_id, n.name AS tag
FROM run_tags t JOIN names n ON n.id = t.name_id;

CREATE VIEW v_regions AS
SELECT g.run_id, g.position AS region, g.parent, g.name, g.path, g.source,
       m.name AS metric, v.value, v.mean, NULLIF(m.unit, '') AS unit
FROM regions g
JOIN region_values v ON v.run_id = g.run_id AND v.position = g.position
JOIN metrics m ON m.id = v.metric_id;
