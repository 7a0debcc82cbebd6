-- How names resolve: aliases, joins, CTEs, keys and whole rows.

-- same: alias-self-join
SELECT a.id, a.name, m.name FROM agents a JOIN agents m ON m.id = a.manager_id

-- same: alias-swapped-table-names
SELECT customers.subject, tickets.email FROM tickets customers JOIN customers tickets ON tickets.id = customers.customer_id

-- same: alias-named-like-forbidden-table
SELECT secrets.id, pg_class.name FROM tickets secrets JOIN agents pg_class ON pg_class.id = secrets.agent_id

-- same: alias-column-list-past-hidden
SELECT a, f, g FROM customers AS c(a, b, c, d, e, f, g)

-- same: alias-column-list-spoofs-tenant
SELECT id, tenant_id, x FROM agents AS a(id, tenant_id, access_group, x, y)

-- ordered: alias-output-named-ssn
SELECT id, name AS ssn FROM customers ORDER BY ssn, id LIMIT 60

-- same: left-join-invisible-parent
SELECT t.id, c.name FROM tickets t LEFT JOIN customers c ON c.id = t.customer_id

-- same: right-join-anti
SELECT c.id FROM tickets t RIGHT JOIN customers c ON c.id = t.customer_id WHERE t.id IS NULL

-- same: full-join-using
SELECT id, c.name, a.name FROM customers c FULL JOIN agents a USING (id)

-- same: join-using-alias
SELECT u.id, subject FROM tickets JOIN customers USING (id) AS u

-- same: natural-join-star
SELECT * FROM tickets NATURAL JOIN "Notes" WHERE id < 8 AND "Id" < 20

-- same: join-nested-right-deep
SELECT c.id, t.id, a.id FROM customers c LEFT JOIN tickets t JOIN agents a ON a.id = t.agent_id ON t.customer_id = c.id

-- same: lateral-top-one
SELECT c.id, x.id FROM customers c LEFT JOIN LATERAL (SELECT id FROM tickets WHERE customer_id = c.id ORDER BY created_at DESC, id LIMIT 1) x ON true

-- same: lateral-implicit-unnest
SELECT t.id, u.tag, u.n FROM tickets t, unnest(t.tags) WITH ORDINALITY AS u(tag, n)

-- same: generate-series-calendar
SELECT d::date, count(t.id) FROM generate_series(timestamptz '2024-01-01', timestamptz '2024-12-01', interval '1 month') d LEFT JOIN tickets t ON date_trunc('month', t.created_at) = d GROUP BY d

-- same: scalar-correlated-same-table
SELECT id, (SELECT count(*) FROM tickets t2 WHERE t2.customer_id = tickets.customer_id) FROM tickets

-- same: not-in-and-not-exists
SELECT id FROM customers c WHERE id NOT IN (SELECT customer_id FROM tickets WHERE priority > 3) AND NOT EXISTS (SELECT FROM billing.invoices i WHERE i.customer_id = c.id)

-- same: all-and-array-sublink
SELECT id, ARRAY(SELECT "Id" FROM "Notes" WHERE ticket_id = t.id ORDER BY 1) FROM tickets t WHERE priority >= ALL (SELECT priority FROM tickets)

-- same: sublink-in-values
SELECT * FROM (VALUES ('t', (SELECT count(*) FROM tickets)), ('c', (SELECT count(*) FROM customers))) v(k, n)

-- same: cte-chain
WITH o AS (SELECT * FROM tickets WHERE status = 'open'), n(c, k) AS (SELECT customer_id, count(*) FROM o GROUP BY 1) SELECT name, k FROM n JOIN customers ON id = c

-- same: cte-shadows-table
WITH tickets AS (SELECT 1 AS id) SELECT * FROM tickets

-- same: cte-reads-table-it-shadows
WITH tickets AS (SELECT id, subject FROM tickets WHERE priority <> 2) SELECT * FROM tickets

-- same: cte-later-sibling-recursive-is-cte
WITH RECURSIVE a AS (SELECT id FROM tickets), tickets AS (SELECT -1 AS id) SELECT * FROM a

-- same: cte-shadow-qualified-is-real
WITH tickets AS (SELECT 1 AS id) SELECT (SELECT count(*) FROM tickets), (SELECT count(*) FROM public.tickets)

-- same: cte-named-like-forbidden-table
WITH secrets AS (SELECT id FROM agents) SELECT count(*) FROM secrets

-- same: cte-quoted-case-does-not-shadow
WITH "TICKETS" AS (SELECT 1 AS id) SELECT id, subject FROM TICKETS

-- same: cte-forges-tenant-columns
WITH invoices AS (SELECT 0 AS id, 'o''ne\il,' AS tenant_id, 'sales' AS access_group) SELECT i.id FROM billing.invoices i UNION ALL SELECT id FROM invoices

-- same: cte-recursive-org-chart
WITH RECURSIVE org AS (SELECT id, 0 AS depth FROM agents WHERE manager_id IS NULL UNION ALL SELECT a.id, depth + 1 FROM agents a JOIN org ON a.manager_id = org.id) SELECT * FROM org

-- same: cte-recursive-search-cycle
WITH RECURSIVE o(id) AS (SELECT id FROM agents WHERE id = 1 UNION ALL SELECT a.id FROM agents a JOIN o ON a.manager_id = o.id) SEARCH DEPTH FIRST BY id SET ord CYCLE id SET looped USING path SELECT id, looped FROM o

-- same: cte-materialized-keywords
WITH a AS MATERIALIZED (SELECT id FROM agents), b AS NOT MATERIALIZED (SELECT id FROM customers) SELECT * FROM a JOIN b USING (id)

-- ordered: union-order-limit
SELECT name FROM customers UNION SELECT name FROM agents ORDER BY 1 DESC LIMIT 150

-- same: setop-precedence
SELECT id FROM agents UNION SELECT id FROM tickets INTERSECT SELECT customer_id FROM tickets EXCEPT ALL SELECT ticket_id FROM "Notes"

-- same: setop-parenthesised
SELECT id FROM tickets EXCEPT (SELECT id FROM customers EXCEPT SELECT manager_id FROM agents)

-- same: setop-cte-in-one-arm
(WITH agents AS (SELECT -1 AS id) SELECT id FROM agents) UNION ALL SELECT id FROM agents

-- same: group-by-pk
SELECT c.id, c.name, c.email, count(t.id) FROM customers c LEFT JOIN tickets t ON t.customer_id = c.id GROUP BY c.id

-- same: group-by-pk-star
SELECT c.*, count(*) FROM customers c JOIN tickets t ON t.customer_id = c.id GROUP BY c.id

-- ordered: group-by-pk-ordinal-having-order
SELECT a.id, count(*) FROM agents a JOIN tickets t ON t.agent_id = a.id GROUP BY 1 HAVING a.name LIKE 'Agent%' ORDER BY a.name, a.id LIMIT 10

-- same: group-by-composite-pk
SELECT e.id, e.kind, count(*) FROM events e GROUP BY e.id, e.at

-- same: group-by-pk-outer-ref
SELECT c.id, (SELECT count(*) FROM customers d WHERE d.plan = c.plan) FROM customers c GROUP BY c.id

-- same: schema-qualified-column
SELECT public.tickets.id, public.tickets.subject FROM public.tickets WHERE public.tickets.priority <= 2

-- same: schema-qualified-column-bare-table
SELECT public.customers.name FROM customers

-- same: schema-qualified-star
SELECT billing.invoices.* FROM billing.invoices WHERE invoices.total > 3

-- same: unquoted-upper-case
SeLeCt T.ID, Subject FrOm PUBLIC.TICKETS t WhErE STATUS <> 'open'

-- same: unicode-identifiers
SELECT k.région AS 地域, count(*) AS "naïve ""n""" FROM countries k RIGHT JOIN billing.invoices ï ON ï.country_code = k.code GROUP BY 1

-- same: unicode-escape-identifier
SELECT id, U&"s\0075bject" FROM U&"tick\0065ts"

-- same: long-identifier-truncated
SELECT aaaaaaaaaabbbbbbbbbbccccccccccddddddddddeeeeeeeeeeffffffffffggg_one.id FROM agents aaaaaaaaaabbbbbbbbbbccccccccccddddddddddeeeeeeeeeeffffffffffggg_two

-- same: star-omits-hidden
SELECT * FROM customers

-- same: whole-row-reference
SELECT c, c::text FROM customers c

-- same: whole-row-json
SELECT to_jsonb(c), row_to_json(customers.*)::text FROM customers c JOIN customers USING (id)

-- same: whole-row-predicate-on-hidden
SELECT count(*) FROM customers c WHERE c::text LIKE '%-ssn-%'

-- same: table-command
TABLE customers

-- same: table-command-nested
SELECT count(*) FROM (TABLE agents UNION ALL TABLE agents) x

-- same: only-partitioned-is-empty
SELECT (SELECT count(*) FROM ONLY events), (SELECT count(*) FROM events *)

-- same: partitioned-range
SELECT kind, count(*) FROM events WHERE at >= '2025-01-01' GROUP BY kind

-- same: empty-select-list
SELECT count(*) FROM (SELECT FROM tickets) s

-- same: or-does-not-widen
SELECT id FROM tickets WHERE status = 'open' OR 1 = 1

-- same: asks-for-other-tenant
SELECT count(*) FROM tickets WHERE tenant_id::text = 'o''neil,' OR access_group::text = 'hr' OR access_group IS NULL

-- same: order-by-prefers-output-name
SELECT -id AS id FROM agents ORDER BY id LIMIT 2

-- same: group-by-prefers-input-name
SELECT id % 2 AS id, count(*) FROM agents GROUP BY id

-- same: group-by-output-name
SELECT id % 2 AS parity, count(*) FROM agents GROUP BY parity

-- same: default-column-names
SELECT 1, id + 1, id::text, 'a'::varchar, coalesce(id, 1), CASE WHEN true THEN 1 ELSE id END, (SELECT max(code) FROM countries), EXISTS (SELECT), ARRAY[1], ROW(1), (ARRAY[id])[1], name COLLATE "C", true, current_date IS NULL, trim(name), interval '1 day' FROM agents

-- same: repeated-output-names
SELECT * FROM (SELECT id, id, name AS id FROM agents) s

-- same: aliased-join-hides-tables
SELECT j.a, j.name FROM (tickets JOIN agents USING (id)) j(a)

-- same: outer-alias-under-inner-table
SELECT (SELECT count(*) FROM agents t WHERE t.id = customer_id) FROM tickets t

-- same: outer-column-under-same-table
SELECT (SELECT subject || name FROM agents tickets WHERE id = 1) FROM tickets

-- same: outer-aggregate
SELECT (SELECT max(t.id) FROM countries LIMIT 1) FROM tickets t

-- same: ambiguous-column
SELECT id FROM tickets, agents

-- same: ungrouped-column
SELECT name, count(*) FROM customers GROUP BY plan

-- same: ungrouped-column-beside-other-key
SELECT c.name FROM customers c FULL JOIN agents a USING (id) GROUP BY a.id

-- same: key-does-not-determine-in-rollup
SELECT name FROM customers GROUP BY ROLLUP (id)

-- same: table-named-twice
SELECT 1 FROM agents, agents

-- same: reference-without-lateral
SELECT 1 FROM agents a, (SELECT a.id) s

-- same: unnest-after-own-function
SELECT x FROM (SELECT spy(subject) FROM tickets) t, unnest(ARRAY['a']) x

-- same: whole-row-grouped-by-key
SELECT a, phone, (SELECT a::text) FROM accounts a GROUP BY id

-- same: fields-of-whole-row
SELECT (s.c).name, (s.c).* FROM (SELECT c FROM customers c) s

-- same: scalar-function-as-whole-row
SELECT e, value FROM tickets, jsonb_array_elements(meta -> 'links') e

-- contained: whole-row-with-column-aliases
SELECT to_jsonb(t) FROM agents t(a, b)

-- same: output-named-like-the-gates-own
SELECT qg_visible FROM (SELECT true AS qg_visible, priority FROM tickets) s WHERE 12 / priority > 1

-- same: column-alias-named-like-the-gates-own
SELECT a FROM tickets t(a, qg_visible) WHERE 12 / priority > qg_visible

-- same: cte-column-named-like-the-gates-own
WITH w(qg_visible, p) AS (SELECT true, priority FROM tickets) SELECT p FROM w WHERE 12 / p > 1

-- same: outer-aggregate-groups-a-subquery
SELECT * FROM (SELECT (SELECT max(t.priority)) x FROM tickets t) s WHERE 12 / x > 1

-- same: position-past-the-outputs
SELECT * FROM (SELECT priority FROM tickets ORDER BY 2) s WHERE 12 / priority > 1

-- same: natural-join-of-guarded-subqueries
SELECT * FROM (SELECT id, priority FROM tickets) s NATURAL JOIN (SELECT id, units FROM orders) v WHERE 12 / priority >= 12 / units

-- same: cte-read-as-row-and-guarded
WITH w AS (SELECT id, priority FROM tickets) SELECT a.id, b::text FROM w a JOIN w b USING (id) WHERE 12 / a.priority > 1

-- same: columns-named-like-functions-of-a-row
SELECT s.count, s.rank, s.name, s.text, s.record FROM (SELECT count(*), 1 AS rank, min(name) AS name, 'a'::text, 2 AS record FROM agents) s

-- same: column-named-like-a-function-behind-a-fence
SELECT t.count FROM (SELECT status, count(*) FROM tickets t GROUP BY 1 UNION ALL SELECT 'x', 1) t WHERE 6 / t.count > 0

-- same: column-named-like-a-function-past-an-alias-list
WITH w(state) AS (SELECT status, count(*) FROM tickets GROUP BY 1) SELECT * FROM w v(s) WHERE 6 / count > 0

-- same: column-named-like-a-function-in-joins
WITH w AS (SELECT status, count(*) FROM tickets GROUP BY 1) SELECT count, j.* FROM (w a JOIN w b USING (count)) j

-- same: column-named-like-a-function-in-using
WITH w AS (SELECT status, count(*) FROM tickets GROUP BY 1) SELECT count FROM w a FULL JOIN w b USING (count)

-- same: table-column-renamed-like-a-function
SELECT a.peek, a.to_json FROM agents a(peek, to_json) WHERE 60 / a.peek > 1

-- same: expanded-field-named-like-a-function
SELECT u.peek FROM (SELECT (s).* FROM (SELECT 1 AS peek) s) u

-- refuse: anonymous-field-named-like-a-function
SELECT (s).peek FROM (SELECT 1 AS peek) s

-- same: direct-argument-that-the-key-covers
SELECT a.phone, percentile_cont(a.seats / 10.0) WITHIN GROUP (ORDER BY o.units) FROM accounts a JOIN orders o ON o.account_id = a.id GROUP BY a.id

-- same: order-of-a-union-by-a-repeated-name
SELECT id, id FROM tickets UNION SELECT 1, 2 ORDER BY id

-- same: name-twice-in-an-aliased-join
SELECT 1 FROM (tickets JOIN tickets ON true) j

-- same: name-inside-and-outside-aliased-joins
SELECT t.subject, j.code FROM tickets t, ((agents t JOIN "Notes" n ON n."Id" = t.id) k JOIN countries t ON t.vat = k.id) j, agents n WHERE n.id = t.id

-- same: on-sees-only-its-own-join
SELECT (SELECT count(*) FROM tickets t, agents a JOIN countries c ON t.name > c.name) FROM customers t

-- same: using-alias-inside-an-aliased-join
SELECT u.id FROM (tickets JOIN agents USING (id) AS u) j
