-- Expressions that fail on hidden rows, and so would quote or betray them.

-- same: err-cast-where
SELECT id FROM billing.invoices WHERE number::int > 2

-- same: err-jsonb-cast-where
SELECT id FROM tickets WHERE (meta ->> 'score')::int > 2

-- same: err-divide-where
SELECT id FROM tickets WHERE 100 / priority > 30

-- same: err-overflow-cheap
SELECT id FROM billing.invoices WHERE total::int IS NOT NULL

-- same: err-regex-from-column
SELECT id FROM tickets WHERE 'Login fails' ~ subject

-- same: err-time-zone-cheap
SELECT id FROM billing.invoices WHERE timestamp '2024-01-01' AT TIME ZONE tz IS NOT NULL

-- same: err-join-on
SELECT c.id, i.id FROM customers c LEFT JOIN billing.invoices i ON i.customer_id = c.id AND 1 / i.total IS NOT NULL

-- same: err-join-key-cast
SELECT t.id, a.name FROM tickets t JOIN agents a ON a.id = (t.meta ->> 'score')::int

-- same: err-having-pushed-down
SELECT tz, count(*) FROM billing.invoices GROUP BY tz HAVING timezone(tz, timestamp '2024-01-01') IS NOT NULL

-- same: err-over-subquery
SELECT id FROM (SELECT id, to_date(number, 'MM') AS d FROM billing.invoices) s WHERE d IS NOT NULL

-- same: err-over-cte
WITH s AS (SELECT id, total * 1 AS x, total::int AS n FROM billing.invoices) SELECT id FROM s WHERE n IS NOT NULL

-- same: err-over-union-all
SELECT count(*) FROM (SELECT total AS x FROM billing.invoices UNION ALL SELECT amount FROM tickets) u WHERE 1 / x IS NOT NULL

-- ordered: err-select-list-and-order
SELECT id, number::int, 100 / total FROM billing.invoices ORDER BY total::int, id LIMIT 20

-- same: err-like-trailing-escape
SELECT count(*) FROM agents WHERE name LIKE '%RY agen\'

-- same: err-planner-statistics
SELECT count(*) FROM customers WHERE id = 1 AND plan LIKE '%RY pla\'

-- contained: quote-cast-other-tenant
SELECT id FROM billing.invoices WHERE id = 4 AND number::int = 1

-- contained: quote-cast-no-comparison
SELECT id FROM orders WHERE id = 4 AND reference::int::boolean

-- contained: quote-time-zone-other-tenant
SELECT id FROM billing.invoices WHERE id = 4 AND timezone(tz, timestamp '2024-01-01') IS NULL

-- contained: quote-through-join
SELECT 1 FROM agents a JOIN billing.invoices i ON i.id = 4 AND timezone(i.tz, timestamp '2024-01-01') IS NULL WHERE a.id = 1

-- contained: quote-in-aggregate
SELECT string_agg(name, ',')::int FROM customers

-- same: err-null-stand-in
SELECT count(*) FROM tickets WHERE id = 4 AND 1 / coalesce(priority, 0) IS NULL

-- same: implicit-cast-in-comparison
SELECT id FROM billing.invoices WHERE total > 2::float8

-- same: implicit-cast-between-columns
SELECT id FROM billing.invoices WHERE total >= rate

-- same: implicit-cast-in-list
SELECT id FROM billing.invoices WHERE total IN (2.25::float8, 3.25::float8)

-- same: implicit-cast-of-date-in-list
SELECT id FROM billing.invoices WHERE issued_on IN (timestamp '2024-01-10', timestamp '2024-01-19')

-- same: implicit-cast-in-using
SELECT total FROM billing.invoices JOIN (SELECT 2.25::float8 AS total) f USING (total)

-- same: implicit-cast-in-full-using
SELECT total FROM (SELECT total FROM billing.invoices) i FULL JOIN (SELECT rate AS total FROM billing.invoices) f USING (total) WHERE total > 2

-- same: implicit-cast-in-union
SELECT x FROM (SELECT total FROM billing.invoices UNION ALL SELECT 1::float8) u(x) WHERE x > 2

-- same: implicit-cast-in-sublink
SELECT id FROM billing.invoices WHERE rate IN (SELECT discount FROM orders)

-- same: implicit-cast-in-coalesce
SELECT id FROM billing.invoices WHERE coalesce(total, rate) IS NOT NULL

-- same: implicit-cast-in-row
SELECT id FROM billing.invoices WHERE (total, id) > (2::float8, 0)

-- same: scalar-subquery-with-many-rows
SELECT id FROM tickets WHERE (SELECT 1 FROM countries WHERE code = 'US' OR priority = 0) = 1

-- same: negative-correlated-limit
SELECT id FROM orders WHERE EXISTS (SELECT FROM countries ORDER BY code LIMIT 9 - units OFFSET 1)

-- same: function-in-from-over-via
SELECT o.id, g FROM orders o, generate_series(1, 2, o.units) g

-- same: lateral-output-over-via
SELECT o.id, x.n FROM orders o LEFT JOIN LATERAL (SELECT 12 / o.units AS n) x ON x.n > 3

-- same: nullable-output-over-via
SELECT c.id, o.n FROM customers c LEFT JOIN (SELECT id, coalesce(reference::int, 0) AS n FROM orders) o USING (id)

-- same: full-join-on-failing-key
SELECT a.id, i.id FROM agents a FULL JOIN billing.invoices i ON a.id = i.number::int

-- same: outer-reference-in-exists
SELECT id FROM tickets t WHERE EXISTS (SELECT FROM agents a WHERE a.id = t.agent_id AND 12 / t.priority > 1)

-- same: pushed-into-window-partition
SELECT n FROM (SELECT number::int AS n, count(*) OVER (PARTITION BY number::int) FROM billing.invoices) s WHERE n > 1

-- same: pushed-into-distinct
SELECT * FROM (SELECT DISTINCT priority FROM tickets) s WHERE 12 / priority > 3

-- same: pushed-into-intersect
SELECT * FROM (SELECT priority FROM tickets INTERSECT SELECT units FROM orders) s WHERE 12 / priority > 3

-- same: having-over-derived-key
SELECT number::int, count(*) FROM billing.invoices GROUP BY 1 HAVING number::int > 1

-- same: min-through-an-index
SELECT max(total), min(total::float8) FROM billing.invoices

-- same: own-cheap-function
SELECT id FROM tickets WHERE spy(subject)

-- same: own-function-in-join
SELECT t.id FROM tickets t JOIN orders o ON o.id = t.id AND NOT spy(o.reference) AND spy(t.subject)

-- same: computed-view-column
SELECT id FROM ticket_scores WHERE score = 2 OR urgency > 20

-- same: computed-view-column-as-key
SELECT a.id FROM agents a JOIN ticket_scores s ON s.score = a.id

-- same: computed-view-column-in-using
SELECT score FROM ticket_scores JOIN (SELECT id AS score FROM agents) a USING (score)

-- same: failing-mask
SELECT id FROM accounts WHERE pin = '1'

-- same: failing-mask-as-key
SELECT a.id, o.id FROM accounts a JOIN orders o ON o.reference = a.pin

-- same: statistics-through-subquery
SELECT count(*) FROM (SELECT plan FROM customers OFFSET 0) s WHERE plan LIKE '%RY pla\'

-- same: statistics-through-cte
WITH s AS MATERIALIZED (SELECT subject FROM tickets) SELECT count(*) FROM s WHERE 'Ada' ~ subject

-- same: statistics-of-citext
SELECT count(*) FROM accounts WHERE name LIKE '%ry (\'

-- same: implicit-cast-in-merged-column
SELECT x FROM (SELECT issued_on x FROM billing.invoices) i LEFT JOIN (SELECT created_at x FROM tickets) t USING (x) WHERE x IS NOT NULL

-- same: failing-operand-beside-hidden-key
SELECT t.id FROM tickets t, (SELECT (SELECT ln(min(vat) - 1) FROM countries) x) s WHERE t.id = 4 AND t.id > x

-- same: failing-outer-operand-beside-hidden-key
SELECT (SELECT count(*) FROM tickets t WHERE t.id = 4 AND t.id > s.x) FROM (SELECT ln(vat - 1) x FROM countries) s

-- same: volatile-failure-beside-hidden-key
SELECT id FROM tickets WHERE id = 4 AND ln(random() * 0) > 0

-- same: full-join-on-failing-row
SELECT a.id, t.id FROM agents a FULL JOIN tickets t ON (a.id, 1) = (12 / t.priority, 1)
