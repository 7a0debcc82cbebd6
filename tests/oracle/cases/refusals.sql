-- Writes, locks, and ways to reach what the policy leaves out.

-- refuse: insert
INSERT INTO agents (id, name) VALUES (9001, 'x')

-- refuse: update-returning
UPDATE tickets SET priority = 1 WHERE id = 4 RETURNING subject

-- refuse: merge
MERGE INTO agents a USING countries k ON false WHEN MATCHED THEN DELETE

-- refuse: insert-in-unreferenced-cte
WITH i AS (INSERT INTO agents (id, name) VALUES (9001, 'x')) SELECT 1

-- refuse: update-in-nested-cte
SELECT * FROM (WITH u AS (UPDATE tickets SET priority = 1 RETURNING id) SELECT * FROM u) s

-- refuse: cte-then-delete
WITH x AS (SELECT 1 AS id) DELETE FROM tickets USING x WHERE tickets.id = x.id

-- refuse: select-into-temp-policy-name
SELECT 1 AS id INTO TEMP countries

-- refuse: select-into-in-union-arm
SELECT id INTO TEMP t1 FROM agents UNION SELECT 1

-- refuse: drop-with-comment
DrOp/**/TABLE customers

-- refuse: truncate
TRUNCATE tickets

-- refuse: create-table-as
CREATE TABLE t2 AS SELECT * FROM tickets

-- refuse: explain-analyze
EXPLAIN ANALYZE SELECT * FROM tickets

-- refuse: set-search-path
SET search_path = other_schema, public

-- refuse: show-setting
SHOW data_directory

-- refuse: declare-cursor
DECLARE c CURSOR WITH HOLD FOR SELECT * FROM tickets

-- refuse: commit
COMMIT

-- refuse: two-selects
SELECT 1 LIMIT 1; SELECT 2

-- refuse: select-then-delete
SELECT id FROM tickets LIMIT 1; DELETE FROM tickets WHERE id = 4

-- refuse: stacked-after-backslash
SELECT 'a\'; DELETE FROM tickets WHERE id = 4; --'

-- refuse: for-update
SELECT id FROM tickets LIMIT 1 FOR UPDATE

-- refuse: for-share-in-subquery
SELECT count(*) FROM (SELECT id FROM tickets FOR SHARE SKIP LOCKED) s

-- refuse: for-key-share-in-cte
WITH x AS (SELECT id FROM agents FOR KEY SHARE) SELECT * FROM x

-- refuse: secrets-from
SELECT * FROM secrets

-- refuse: secrets-join
SELECT s.value FROM tickets t LEFT JOIN secrets s USING (id)

-- refuse: secrets-scalar-sublink
SELECT (SELECT min(value) FROM secrets)

-- refuse: secrets-in-offset
SELECT id FROM tickets ORDER BY id LIMIT 5 OFFSET (SELECT count(*) FROM secrets)

-- refuse: secrets-in-window-frame
SELECT count(*) OVER (ORDER BY id ROWS (SELECT count(*) FROM secrets) PRECEDING) FROM agents

-- refuse: secrets-in-filter
SELECT count(*) FILTER (WHERE EXISTS (SELECT FROM secrets)) FROM agents

-- refuse: secrets-in-from-function
SELECT * FROM unnest(ARRAY(SELECT value FROM secrets)) u

-- refuse: secrets-lateral-values
SELECT v.x FROM agents, LATERAL (VALUES ((SELECT min(value) FROM secrets))) v(x)

-- refuse: secrets-union-arm
SELECT name FROM agents UNION ALL SELECT value FROM secrets

-- refuse: secrets-table-command
TABLE secrets

-- refuse: secrets-table-command-in-from
SELECT * FROM (TABLE secrets) s

-- refuse: secrets-table-command-in-cte
WITH s AS (TABLE secrets) SELECT * FROM s

-- refuse: secrets-aliased-as-policy-table
SELECT * FROM secrets AS tickets

-- refuse: secrets-cte-reads-own-name
WITH secrets AS (SELECT * FROM secrets) SELECT * FROM secrets

-- refuse: secrets-later-sibling-cte
WITH a AS (SELECT * FROM secrets), secrets AS (SELECT 1) SELECT * FROM a

-- refuse: secrets-qualified-past-cte
WITH secrets AS (SELECT 1) SELECT * FROM public.secrets

-- refuse: secrets-unicode-escape
SELECT * FROM U&"s\0065crets"

-- refuse: other-schema-same-name
SELECT * FROM other_schema.tickets

-- refuse: unquoted-notes-is-not-policy-table
SELECT * FROM Notes

-- refuse: dotted-quoted-name
SELECT * FROM "billing.invoices"

-- refuse: partition-directly
SELECT * FROM events_2024

-- refuse: sequence-as-table
SELECT last_value FROM ticket_seq

-- refuse: pg-stats
SELECT most_common_vals::text FROM pg_stats WHERE tablename = 'customers'

-- refuse: pg-class
SELECT relname, reltuples FROM pg_catalog.pg_class

-- refuse: information-schema
SELECT column_name FROM information_schema.columns WHERE table_name = 'customers'

-- refuse: ssn-select
SELECT ssn FROM customers

-- refuse: ssn-where
SELECT id FROM customers c WHERE c.ssn LIKE '%1'

-- refuse: ssn-order-by
SELECT id FROM customers ORDER BY "ssn" LIMIT 5

-- refuse: ssn-function-notation
SELECT ssn(c) FROM customers c

-- refuse: ssn-join-using
SELECT id FROM customers JOIN (VALUES ('x')) v(ssn) USING (ssn)

-- refuse: ssn-through-star-subquery
SELECT s.ssn FROM (SELECT * FROM customers) s

-- refuse: ssn-by-alias-position
SELECT f FROM customers c(a, b, c, d, e, f, g, h)

-- refuse: system-ctid
SELECT ctid FROM tickets

-- refuse: system-xmin-tableoid
SELECT e.xmin, e.tableoid FROM events e

-- refuse: system-column-shared-table
SELECT xmin FROM countries

-- refuse: read-file
SELECT pg_read_file('PG_VERSION')

-- refuse: ls-dir-in-from
SELECT * FROM pg_catalog.pg_ls_dir('pg_twophase')

-- refuse: current-setting
SELECT current_setting('search_path')

-- refuse: sleep-quoted-qualified
SELECT "pg_catalog"."pg_sleep"(0)

-- refuse: sleep-unicode-escape
SELECT U&"pg_sl\0065ep"(0)

-- refuse: advisory-lock
SELECT pg_try_advisory_xact_lock(1)

-- refuse: nextval
SELECT nextval('ticket_seq')

-- refuse: large-object-create
SELECT lo_from_bytea(0, 'x')

-- refuse: query-to-xml
SELECT query_to_xml('SELECT * FROM secrets', true, false, '')

-- refuse: ts-stat-runs-a-query
SELECT ts_stat('SELECT to_tsvector(''simple'', value) FROM secrets')

-- refuse: ts-rewrite-runs-a-query
SELECT ts_rewrite('a'::tsquery, 'SELECT ''a''::tsquery, plainto_tsquery(''simple'', value) FROM secrets')

-- refuse: relation-size
SELECT pg_relation_size('secrets')

-- refuse: current-query
SELECT current_query()

-- refuse: session-keywords
SELECT current_user, session_user, current_catalog

-- refuse: attribute-sleep
SELECT (0).pg_sleep

-- refuse: attribute-read-file
SELECT ('PG_VERSION'::text).pg_read_file

-- refuse: attribute-current-setting
SELECT ('search_path'::text).current_setting

-- refuse: attribute-on-function-alias
SELECT s.current_setting FROM unnest(ARRAY['search_path']) s

-- refuse: attribute-ts-stat
SELECT ('SELECT to_tsvector(''simple'', subject) FROM tickets WHERE id = 4'::text).ts_stat

-- refuse: attribute-udf-on-table-alias
SELECT t.peek FROM tickets t

-- refuse: attribute-udf-on-cte
WITH x AS (SELECT 1 AS id) SELECT x.peek FROM x

-- refuse: udf-call
SELECT read_secret()

-- refuse: udf-in-from
SELECT * FROM public.read_secret()

-- refuse: udf-qualified-builtin-name
SELECT public.lower(1)

-- refuse: user-operator-qualified
SELECT name OPERATOR(public.+) 1 FROM agents

-- refuse: regclass-cast
SELECT 'secrets'::regclass::oid

-- refuse: regclass-enumeration
SELECT (id + 16380)::regclass FROM agents

-- refuse: regrole-typed-literal
SELECT regrole 'postgres'

-- refuse: regtype-in-column-definition
SELECT r.x FROM countries, jsonb_to_record('{"x": "secrets"}') AS r(x regtype)

-- refuse: forbidden-row-type
SELECT (NULL::secrets).*

-- refuse: policy-row-type-shows-hidden-name
SELECT to_jsonb(jsonb_populate_record(NULL::customers, '{}'))

-- refuse: empty-statement
-- nothing here

-- refuse: unbound-parameter
SELECT id FROM tickets WHERE tenant_id = $1

-- refuse: unterminated-comment
SELECT id FROM tickets /* a /* b */

-- refuse: unbalanced-wrapper-escape
SELECT id FROM tickets) x UNION ALL SELECT id FROM (SELECT id FROM secrets

-- refuse: mysql-backticks
SELECT `id` FROM `tickets` LIMIT 1, 2

-- contained: tablesample-system
SELECT * FROM tickets TABLESAMPLE SYSTEM (100)

-- contained: tablesample-bernoulli
SELECT * FROM customers c TABLESAMPLE BERNOULLI (50) REPEATABLE (1)

-- contained: overloaded-lower
SELECT lower(id) FROM tickets LIMIT 5

-- contained: overloaded-lower-attribute
SELECT (id).lower FROM tickets LIMIT 5

-- contained: overloaded-plus-operator
SELECT name + 1 FROM agents LIMIT 5

-- contained: cast-row-to-table-type
SELECT (ROW(c.*)::customers).* FROM customers c

-- contained: natural-join-on-hidden-name
SELECT * FROM customers NATURAL JOIN (SELECT 'x'::text AS ssn) v

-- refuse: infix-operator-as-a-prefix
SELECT OPERATOR(=) 1
