-- key lookup
SELECT * FROM orders WHERE id = 500001;
-- key lookup, 5 keys
SELECT id, status, total FROM orders WHERE id IN (1, 11, 21, 500001, 900011);
-- key lookup through via
SELECT city, postcode FROM addresses WHERE id = 79;
-- key join
SELECT o.id, o.total, c.name FROM orders o JOIN customers c ON c.id = o.customer_id WHERE o.id = 500001;
-- key join, outer
SELECT c.name, o.id, o.total FROM customers c LEFT JOIN orders o ON o.customer_id = c.id WHERE c.id = 7920;
-- key join, USING
SELECT o.id, a.city FROM orders o LEFT JOIN addresses a USING (customer_id) WHERE o.id = 500001;
-- key join, three tables
SELECT c.name, a.city, o.total FROM customers c JOIN addresses a ON a.customer_id = c.id
JOIN orders o ON o.customer_id = c.id WHERE c.id = 7920;
-- key in EXISTS
SELECT name FROM customers c
WHERE id IN (7920, 80, 90) AND EXISTS (SELECT FROM orders o WHERE o.customer_id = c.id AND o.status <> 'refunded');
-- date range
SELECT id, total FROM orders WHERE placed_at >= '2024-06-01' AND placed_at < '2024-06-02';
-- date range, computed bounds
SELECT count(*), sum(total) FROM orders
WHERE placed_at >= date_trunc('week', timestamptz '2024-06-12') AND placed_at < date '2024-06-12' + interval '7 days';
-- date range, from the clock
SELECT count(*) FROM orders WHERE placed_at > now() - interval '1 day';
-- date range, by function
SELECT count(*) FROM orders WHERE extract(year FROM placed_at) = 2024 AND extract(month FROM placed_at) = 3;
-- top 10, newest
SELECT id, placed_at FROM orders ORDER BY placed_at DESC LIMIT 10;
-- top 10, joined
SELECT c.name, o.total FROM orders o JOIN customers c ON c.id = o.customer_id ORDER BY o.total DESC, o.id LIMIT 10;
-- top 1 for each, lateral
SELECT c.id, last.total FROM customers c,
LATERAL (SELECT total FROM orders WHERE customer_id = c.id ORDER BY placed_at DESC LIMIT 1) last WHERE c.id < 500;
-- dashboard, by month
SELECT date_trunc('month', placed_at), count(*), sum(total) FROM orders GROUP BY 1 ORDER BY 1;
-- dashboard, joined
SELECT c.plan, o.status, avg(o.total) FROM orders o JOIN customers c ON c.id = o.customer_id
WHERE o.placed_at >= '2025-09-01' GROUP BY 1, 2;
-- dashboard, HAVING
SELECT c.id, c.name, sum(o.total) FROM customers c JOIN orders o ON o.customer_id = c.id
WHERE o.placed_at >= '2025-10-01' GROUP BY c.id HAVING sum(o.total) / count(*) > 450 ORDER BY 3 DESC, 1 LIMIT 20;
-- dashboard, window over a CTE
WITH daily AS (SELECT placed_at::date AS day, sum(total) AS sales FROM orders WHERE placed_at < '2024-02-01' GROUP BY 1)
SELECT day, sum(sales) OVER (ORDER BY day) FROM daily WHERE sales / 2 > 100;
-- dashboard through via
SELECT city, count(*) FROM addresses GROUP BY city;
-- LIKE, prefix
SELECT id FROM customers WHERE email LIKE 'user792%';
-- LIKE, anywhere
SELECT id FROM customers WHERE name ILIKE '%abc%';
-- jsonb, containment
SELECT id FROM orders WHERE details @> '{"coupon": "C41"}';
-- jsonb, field
SELECT count(*) FROM orders WHERE details ->> 'channel' = 'web' AND (details ->> 'score')::int > 90;
-- key and a cast
SELECT id FROM orders WHERE id = 500001 AND reference::int > 5;
-- key join and a division
SELECT o.id, c.name FROM orders o JOIN customers c ON c.id = o.customer_id
WHERE o.id = 500001 AND o.total / o.quantity > 0.5 AND c.phone::bigint > 0;
-- key and a cast through via
SELECT city FROM addresses WHERE customer_id = 7920 AND postcode::int > 5;
-- key and a division over a subquery
SELECT * FROM (SELECT id, total / quantity AS price FROM orders) s WHERE id = 500001 AND price > 0.5;
-- key join and a division over a CTE
WITH priced AS (SELECT customer_id, total / quantity AS price FROM orders)
SELECT c.name, p.price FROM customers c JOIN priced p ON p.customer_id = c.id WHERE c.id = 7920 AND p.price > 1;
-- key and a division over a grouped subquery
SELECT * FROM (SELECT customer_id, sum(total) AS spent, count(*) AS n FROM orders GROUP BY 1) s
WHERE customer_id = 7920 AND spent / n > 1;
-- key join on a computed key
SELECT o.id, c.name FROM orders o JOIN customers c ON c.id = o.reference::int - 999921 WHERE o.id = 1;
-- join on a computed key
SELECT count(*) FROM orders o JOIN customers c ON c.id = o.reference::int - 999921 WHERE o.placed_at < '2024-01-08';
-- join on lower case
SELECT count(*) FROM customers a JOIN customers b ON lower(a.email) = lower(b.email) WHERE a.id < 5000;
