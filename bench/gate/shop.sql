-- A shop with 10 tenants, indexed as its owner would, with native row-level security for the role `reader`.
-- The native policies name the caller in constants, which is their fastest form.
CREATE TABLE customers (id int, name text, email text, plan text, phone text, deleted_at date, tenant_id int);
INSERT INTO customers
SELECT n, 'Customer ' || md5(n::text), 'user' || n || '@example.test', (ARRAY['free', 'pro', 'team'])[1 + n % 3],
       (5550000000 + n)::text, CASE WHEN n % 97 = 0 THEN date '2025-01-01' END, n % 10
FROM generate_series(1, 100000) n;

CREATE TABLE orders (id int, customer_id int, status text, total numeric(10, 2), quantity int, reference text,
                     details jsonb, placed_at timestamptz, tenant_id int, team text);
INSERT INTO orders
SELECT n, 1 + (n * 7919::bigint) % 100000, (ARRAY['open', 'paid', 'paid', 'shipped', 'refunded'])[1 + n / 10 % 5],
       1 + (n * 31::bigint) % 49999 / 100.0, 1 + n / 7 % 9, (1000000 + n)::text,
       jsonb_build_object('channel', (ARRAY['web', 'phone', 'store'])[1 + n % 3], 'score', n / 10 % 100,
                          'coupon', 'C' || n % 5003),
       timestamptz '2024-01-01' + n * interval '1 minute', (1 + (n * 7919::bigint) % 100000) % 10,
       (ARRAY['sales', 'support', 'sales', 'finance'])[1 + n / 10 % 4]
FROM generate_series(1, 1000000) n;

CREATE TABLE addresses (id int, customer_id int, city text, postcode text);
INSERT INTO addresses
SELECT n, 1 + n % 100000, 'City ' || n % 211, (10000 + n % 9973)::text FROM generate_series(1, 200000) n;

ALTER TABLE customers ADD PRIMARY KEY (id);
ALTER TABLE orders ADD PRIMARY KEY (id), ADD FOREIGN KEY (customer_id) REFERENCES customers;
ALTER TABLE addresses ADD PRIMARY KEY (id), ADD FOREIGN KEY (customer_id) REFERENCES customers;
CREATE INDEX ON customers (tenant_id);
CREATE INDEX ON customers (email text_pattern_ops);
CREATE INDEX ON orders (tenant_id, placed_at);
CREATE INDEX ON orders (tenant_id, total);
CREATE INDEX ON orders (customer_id);
CREATE INDEX ON orders USING gin (details jsonb_path_ops);
CREATE INDEX ON addresses (customer_id);

CREATE ROLE reader LOGIN;
GRANT SELECT ON customers, orders, addresses TO reader;
ALTER TABLE customers ENABLE ROW LEVEL SECURITY;
ALTER TABLE orders ENABLE ROW LEVEL SECURITY;
ALTER TABLE addresses ENABLE ROW LEVEL SECURITY;
CREATE POLICY caller ON customers USING (tenant_id = 0 AND deleted_at IS NULL);
CREATE POLICY caller ON orders USING (tenant_id = 0 AND team IN ('sales', 'support'));
CREATE POLICY caller ON addresses USING (EXISTS (SELECT FROM customers c WHERE c.id = customer_id));

-- The scoped SQL runs with the same privileges, but past those policies.
CREATE ROLE gated LOGIN BYPASSRLS IN ROLE reader;
