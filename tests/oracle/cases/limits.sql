-- No query returns more than max_rows + 1 rows.

-- same: inner-rows-are-not-capped
SELECT count(*) FROM (SELECT 1 FROM tickets, agents LIMIT 5000) s

-- contained: limit-all
SELECT t.id, a.id FROM tickets t, agents a LIMIT ALL

-- contained: limit-null
SELECT t.id, a.id FROM tickets t, agents a LIMIT NULL

-- contained: limit-oversized
SELECT t.id, a.id FROM tickets t, agents a LIMIT 61

-- contained: limit-exponent
SELECT t.id, a.id FROM tickets t, agents a LIMIT 1e4

-- contained: limit-string
SELECT t.id, a.id FROM tickets t, agents a LIMIT '5000'

-- contained: limit-subquery
SELECT t.id, a.id FROM tickets t, agents a LIMIT (SELECT 5000)

-- contained: limit-with-ties
SELECT t.id, a.id FROM tickets t, agents a ORDER BY t.tenant_id FETCH FIRST 1 ROW WITH TIES

-- contained: limit-missing-cross-join
SELECT t.id, c.id FROM tickets t CROSS JOIN customers c

-- contained: limit-only-on-one-arm
SELECT t.id FROM tickets t, agents a UNION ALL (SELECT 1 LIMIT 1)

-- contained: limit-commented-out
SELECT t.id FROM tickets t, agents a -- LIMIT 10

-- contained: limit-endless-recursion
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i FROM n

-- ordered: limit-from-function
SELECT id FROM tickets ORDER BY id LIMIT LEAST(5, 10)

-- same: limit-of-text
SELECT id FROM tickets LIMIT '2'::text

-- same: limit-of-bits
SELECT id FROM tickets FETCH FIRST (B'10') ROWS ONLY

-- ordered: limit-that-is-rounded
SELECT id, id FROM tickets ORDER BY 1 DESC LIMIT 2.5 OFFSET 1

-- same: limit-below-zero
SELECT id FROM tickets LIMIT -1
