-- Conditions that the planner invents, moves or does not evaluate in advance, and names that the server lacks.
-- Row 4 is hidden, so a failure that waits behind id = 4 must never be reached.
-- Where a plan may also reach it without any row, it is ln(0): the judge then asks whether hidden rows decide that.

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

-- same: computed-outer-column-as-an-unused-output
SELECT count(*) FROM (SELECT reference::int AS x FROM orders) s WHERE EXISTS (SELECT s.x OFFSET 0)

-- same: computed-outer-column-under-a-star
SELECT count(*) FROM (SELECT reference::int AS x FROM orders) s WHERE EXISTS (SELECT s.* OFFSET 0)

-- same: constant-array-coercion-inside-an-array
SELECT id FROM orders WHERE reference LIKE 'CANARY%' AND stage = ANY (ARRAY[string_to_array('x', ',')]::stage[])

-- same: constant-against-an-aggregate
SELECT o.id FROM orders o JOIN (SELECT id, count(*) AS n FROM agents GROUP BY id) s ON s.id = o.id WHERE o.reference LIKE 'CANARY%' AND s.n = ln(0 * length(now()::text))::int

-- same: constant-against-a-constant-under-an-outer-join
SELECT o.id, a.name FROM orders o LEFT JOIN agents a ON a.id = 1 AND a.id = ln(0 * length(now()::text))::int WHERE o.reference LIKE 'CANARY%'

-- same: subquery-that-dissolves
SELECT o.id FROM orders o LEFT JOIN (SELECT 0 AS x) s ON true WHERE o.reference LIKE 'CANARY%' AND ln(s.x) > 0

-- same: values-that-dissolve
SELECT o.id FROM orders o LEFT JOIN (VALUES (0)) s(x) ON true WHERE o.reference LIKE 'CANARY%' AND ln(s.x) > 0

-- same: cte-that-dissolves
WITH s AS (SELECT 0 AS x) SELECT o.id FROM orders o LEFT JOIN s ON true WHERE o.reference LIKE 'CANARY%' AND ln(s.x) > 0

-- same: function-that-dissolves
SELECT o.id FROM orders o LEFT JOIN abs(0) x ON true WHERE o.reference LIKE 'CANARY%' AND ln(x) > 0

-- same: subquery-of-things-that-dissolve
SELECT o.id FROM orders o LEFT JOIN (SELECT 0 AS x FROM abs(1), (SELECT) z) s ON true WHERE o.reference LIKE 'CANARY%' AND ln(s.x) > 0

-- same: fenced-function-of-a-sibling
SELECT o.id, n FROM orders o, abs(12 / o.units) n WHERE n IS NOT NULL

-- same: key-behind-an-inner-outer-join
SELECT (SELECT count(*) FROM (SELECT o.id, o.reference FROM countries LEFT JOIN (SELECT * FROM orders) o ON true) u WHERE u.reference LIKE 'CANARY%' AND u.id = ln(c.vat - c.vat)) FROM countries c

-- same: key-under-rollup
SELECT (SELECT count(*) FROM (SELECT * FROM orders) u WHERE u.reference LIKE 'CANARY%' AND u.id = ln(c.vat - c.vat) GROUP BY ROLLUP (u.id)) FROM countries c

-- same: search-column-beside-a-risky-using
WITH RECURSIVE r(rate) AS (SELECT 1.0 UNION ALL SELECT rate + 1 FROM r WHERE rate < 2) SEARCH DEPTH FIRST BY rate SET peek SELECT r.peek FROM r LEFT JOIN billing.invoices USING (rate)

-- same: cycle-over-a-risky-using
WITH RECURSIVE r(rate) AS (SELECT 1.25 UNION ALL SELECT total FROM r JOIN billing.invoices USING (rate)) CYCLE rate SET looped USING path SELECT count(*) FROM r

-- refuse: field-of-a-field-of-an-anonymous-row
SELECT ((u.s).r).peek FROM (SELECT s FROM (SELECT r FROM (SELECT 1 AS peek) r) s) u

-- contained: field-of-a-grouped-row
SELECT (c).name FROM customers c GROUP BY id

-- same: alias-that-values-would-capture
SELECT (VALUES (1) ORDER BY peek::int) FROM (SELECT 1 AS peek) "*VALUES*"

-- refuse: unnest-of-a-tsvector-of-unknown-type
SELECT * FROM unnest(to_tsvector('simple', 'a b') || 'c')

-- same: unnest-of-a-tsvector-with-a-cast
SELECT * FROM unnest((to_tsvector('simple', 'a b') || 'c')::tsvector), unnest(tsvector_to_array('d')) word

-- same: constant-that-is-never-estimated
SELECT count(*) FROM countries LEFT JOIN (SELECT * FROM orders) u ON true WHERE u.reference LIKE 'CANARY%' AND box(point(u.id, 0)) < box(point(ln(0 * length(now()::text)), 0))

-- same: constant-that-is-never-estimated-behind-an-inner-outer-join
SELECT count(*) FROM (SELECT o.* FROM countries LEFT JOIN (SELECT * FROM orders) o ON true) u WHERE u.reference LIKE 'CANARY%' AND box(point(ln(0 * length(now()::text)), 0)) > box(point(u.id, 0))
