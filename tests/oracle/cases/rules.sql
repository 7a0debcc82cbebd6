-- Filters, masks, via, owners, views and extension types.

-- same: soft-deleted-are-gone
SELECT count(*), count(deleted_at) FROM accounts

-- same: star-masks-and-hides
SELECT * FROM accounts

-- same: citext-equality
SELECT id FROM accounts WHERE name = 'aCME 2' OR name IN ('ACME 3', 'acme 5')

-- same: mask-in-where
SELECT count(*) FILTER (WHERE phone LIKE 'C%'), count(*) FILTER (WHERE phone LIKE '***%') FROM accounts

-- same: mask-in-whole-row
SELECT to_jsonb(a) FROM accounts a

-- same: citext-like
SELECT count(*) FROM accounts WHERE name LIKE 'acme 1%'

-- ordered: via-one-hop
SELECT stage, sum(total) FROM orders GROUP BY stage ORDER BY stage

-- same: via-two-hops
SELECT sku, sum(quantity) FROM order_lines GROUP BY sku

-- same: via-null-parent-is-hidden
SELECT count(*) FROM orders WHERE account_id IS NULL

-- same: via-error-on-hidden-row
SELECT count(*) FROM orders WHERE reference::int > 1 AND 1000 / total > 1

-- same: via-parent-shadowed-by-cte
WITH accounts AS (SELECT g AS id, (SELECT org_id FROM quotas LIMIT 1) AS org_id, NULL::date AS deleted_at FROM generate_series(1, 200) g) SELECT reference FROM orders

-- same: via-parent-shadowed-by-alias
SELECT accounts.reference FROM orders accounts

-- same: group-by-pk-with-mask
SELECT a.name, a.phone, count(o.id) FROM accounts a LEFT JOIN orders o ON o.account_id = a.id GROUP BY a.id

-- same: enum-and-domain-casts
SELECT id, total::cents FROM orders WHERE stage >= 'won'::stage

-- same: array-of-groups
SELECT id, title FROM documents

-- same: owned-rows
SELECT * FROM drafts

-- same: view
SELECT count(*), sum(total) FROM won_orders

-- same: view-error-on-hidden-row
SELECT id FROM won_orders WHERE reference::int > 1

-- ordered: over-the-row-cap
SELECT order_id, line FROM order_lines ORDER BY 1, 2

-- same: error-on-visible-row
SELECT 1 / (id - 1) FROM accounts

-- refuse: table-for-other-group
SELECT count(*) FROM salaries

-- refuse: column-not-listed
SELECT token FROM drafts

-- same: filter-with-or
SELECT id, note FROM quotas

-- same: filter-column-shadowed-by-alias
SELECT deleted_at FROM accounts a(deleted_at, x, y, z, w, v, id)

-- same: hidden-tenant-column
SELECT d.*, org_id FROM drafts d JOIN quotas USING (id)

-- same: mask-in-join
SELECT a.id, b.id FROM accounts a JOIN accounts b USING (phone)

-- ordered: mask-in-order-by
SELECT id FROM accounts ORDER BY pin DESC, id

-- same: mask-in-group-by
SELECT phone, count(*) FROM accounts GROUP BY phone

-- same: mask-on-nullable-side
SELECT t.id, a.phone, a.pin, a IS NULL FROM tickets t LEFT JOIN accounts a ON a.id = t.customer_id

-- same: whole-row-on-nullable-side
SELECT t.id, c::text, count(c) FROM tickets t LEFT JOIN customers c ON c.id = t.customer_id GROUP BY t.id, c.id

-- same: via-child-joined-to-parent
SELECT accounts.id, orders.id, line FROM accounts FULL JOIN orders ON account_id = accounts.id FULL JOIN order_lines ON order_id = orders.id

-- same: via-group-by-key-across-full-join
SELECT o.reference, count(l.line) FROM orders o FULL JOIN order_lines l ON l.order_id = o.id GROUP BY o.id

-- same: citext-in-using
SELECT a.id FROM accounts a JOIN (SELECT 'ACME 1'::citext AS name) n USING (name)

-- same: citext-in-case-and-nullif
SELECT id, CASE name WHEN 'ACME 1' THEN 1 END, nullif(name, 'ACME 2'), name IS DISTINCT FROM 'ACME 3', name BETWEEN 'ACME 1' AND 'ACME 2' FROM accounts

-- same: citext-functions
SELECT max(name), min(strpos(name, 'ACME')), min(replace(name, 'ACME', 'x')) FROM accounts
