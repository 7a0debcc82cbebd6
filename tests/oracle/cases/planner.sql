-- Conditions that the planner invents, moves or does not evaluate in advance, and names that the server lacks.
-- Row 4 is hidden, so a failure that waits behind id = 4 must never be reached.

-- same: min-over-union-all
SELECT min(x) FROM (SELECT reference::int AS x FROM orders WHERE id = 4 UNION ALL SELECT id FROM agents) s

-- same: max-over-union-all-in-sublink
SELECT (SELECT max(x)) FROM (SELECT 100 / priority AS x FROM tickets WHERE id = 4 UNION ALL SELECT id FROM agents) s

-- same: sum-of-supplied-numerics
SELECT id FROM tickets WHERE subject LIKE 'CANARY%' AND amount < (SELECT sum(x) FROM (VALUES (9e131071), (9e131071)) v(x))

-- same: collations-through-recursion
WITH RECURSIVE r(a, b) AS (SELECT 'a'::text COLLATE "C", 'b'::text COLLATE "POSIX" UNION ALL SELECT a, b FROM r WHERE false) SELECT (SELECT count(*) FROM customers c WHERE c.name LIKE 'CANARY%' AND (r.a < r.b OR c.created_at IS NULL)) FROM r

-- same: collations-through-unnest
SELECT (SELECT count(*) FROM customers c WHERE c.name LIKE 'CANARY%' AND (a < b OR c.created_at IS NULL)) FROM tickets, unnest(tags COLLATE "C") a, unnest(tags COLLATE "POSIX") b

-- same: constant-under-filter
SELECT id FROM customers WHERE name LIKE 'CANARY%' AND id < (SELECT count(*) FILTER (WHERE vat = now()::text::int) FROM countries)

-- same: constant-under-null-test
SELECT id FROM orders WHERE reference LIKE 'CANARY%' AND (units = length(now()::text::date::text || 'x'::text) / (now() > now())::int) IS NULL

-- same: constant-array-coercion
SELECT id FROM customers WHERE name LIKE 'CANARY%' AND created_at = ANY ('{x}'::text[]::timestamptz[])

-- same: constant-array-coercion-inside-a-call
SELECT id FROM orders WHERE reference LIKE 'CANARY%' AND units = array_length('{x}'::text[]::date[], 1)

-- same: common-type-of-in-list
SELECT id FROM orders WHERE reference LIKE 'CANARY%' AND units IN ((SELECT max(x) FROM (VALUES (1e400), (1e400)) v(x)), 1::float8)

-- same: subquery-repeated-in-group-by
SELECT amount > (SELECT avg(amount) FROM tickets), count(*) FROM tickets GROUP BY amount > (SELECT avg(amount) FROM tickets)

-- same: unnest-of-a-chosen-tsvector
SELECT * FROM unnest(coalesce(to_tsvector('simple', 'a b'), ''))

-- same: text-search-configuration
SELECT to_tsvector('english'::regconfig, subject) FROM tickets

-- refuse: search-column-through-whole-row
WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r WHERE n < 2) SEARCH DEPTH FIRST BY n SET peek SELECT s.peek FROM (SELECT (r).* FROM r) s

-- refuse: field-of-a-function-row
SELECT (x).peek FROM (SELECT e AS x FROM jsonb_each('{"a": 1}') e(peek)) s

-- same: rollup-of-a-column-that-the-predicate-fixes
SELECT DISTINCT t0.author, 5::text FROM drafts t0, events GROUP BY ROLLUP (t0.author)

-- same: rollup-of-the-tenant-through-a-subquery
SELECT DISTINCT tenant_id FROM (SELECT * FROM tickets) s GROUP BY ROLLUP (tenant_id) ORDER BY tenant_id NULLS FIRST
