-- Every kind of rule and column that a policy can cover, in tables small enough to query a million times.
-- world.py fills in the names that start with a dollar sign.
--
-- Every hidden row holds CANARY and values that make ordinary expressions fail: zero or the largest integer,
-- a number past any float, a date past any timestamp, text that is no number, pattern or time zone.
-- Row 4 of every table is hidden. Visible rows point at hidden ones, so outer joins must give NULLs.
CREATE EXTENSION citext;
CREATE SCHEMA billing;
CREATE SCHEMA other_schema;
CREATE TYPE stage AS ENUM ('lead', 'won', 'lost');
CREATE DOMAIN cents AS bigint CHECK (VALUE >= 0);

CREATE TEMP TABLE seed AS
SELECT n, tenant, team,
       coalesce(tenant = $tenant, false) AS ours,
       coalesce(tenant = $tenant AND team IN ($sales, $support), false) AS shown,
       CASE WHEN n IN (4, 10, 12, 15) THEN 0 ELSE 2147483647 END AS bad_integer,
       CASE WHEN n IN (4, 10, 12, 15) THEN 0 ELSE 1e400 END AS bad_number,
       'CANARY (' || n % 2 AS bad_text,
       (ARRAY['Ada', 'Bob', 'Zoë', 'O''Brien', 'Login fails'])[1 + n % 5] AS word
FROM generate_series(1, 15) n,
     LATERAL (SELECT CASE WHEN n % 4 = 0 THEN $other_tenant WHEN n <> 15 THEN $tenant END AS tenant,
                     CASE WHEN n % 5 = 0 THEN $hr WHEN n % 3 = 0 THEN $sales WHEN n <> 14 THEN $support END AS team) _;

CREATE TABLE countries (code text PRIMARY KEY, name text NOT NULL, "région" text, vat numeric);
INSERT INTO countries
VALUES ('US', 'United States', 'Americas', 1), ('DE', 'Germany', 'Europe', 19), ('JP', '日本', 'Asia', 10),
       ('CI', 'Côte d''Ivoire', NULL, NULL);

-- Tenants and groups.

CREATE TABLE customers (id int PRIMARY KEY, name text NOT NULL, email citext, plan text, created_at timestamptz,
                        ssn text, tenant_id $tenant_type, access_group $group_type);
INSERT INTO customers
SELECT n, CASE WHEN shown THEN word ELSE bad_text END,
       CASE WHEN NOT shown THEN bad_text WHEN n <> 7 THEN 'User' || n % 4 || '@example.test' END,
       CASE WHEN shown THEN (ARRAY['free', 'pro'])[1 + n / 2 % 2] ELSE 'CANARY plan' END,
       timestamptz '2024-01-01' + n * interval '37 hours', 'CANARY-ssn-' || n, tenant, team
FROM seed;

CREATE TABLE agents (id int PRIMARY KEY, name text NOT NULL, manager_id int, tenant_id $tenant_type,
                     access_group $group_type);
INSERT INTO agents
SELECT n, CASE WHEN shown THEN 'Agent ' || n ELSE 'CANARY agent ' || n END, nullif(n / 2, 0), tenant, team FROM seed;

CREATE TABLE tickets (id int PRIMARY KEY, customer_id int NOT NULL REFERENCES customers, agent_id int, subject text,
                      status text, priority int, amount numeric, tags text[], meta jsonb, created_at timestamptz,
                      closed_at timestamptz, tenant_id $tenant_type, access_group $group_type);
INSERT INTO tickets
SELECT n, 1 + n * 7 % 9, nullif(n * 5 % 11, 0), CASE WHEN shown THEN word ELSE bad_text END,
       CASE WHEN shown THEN (ARRAY['open', 'pending', 'closed'])[1 + n / 2 % 3] ELSE 'CANARY status' END,
       CASE WHEN shown THEN 1 + n % 5 ELSE bad_integer END,
       CASE WHEN NOT shown THEN bad_number WHEN n <> 9 THEN 1.25 + n * 37 % 11 END,
       CASE WHEN NOT shown THEN '{{CANARY}, {CANARY}}' WHEN n = 6 THEN '{}' ELSE ARRAY['bug', word] END,
       CASE WHEN shown THEN jsonb_build_object('score', 1 + n % 4, 'channel', word, 'links', jsonb_build_array(n, 2),
                                               'sla', jsonb_build_object('hours', n))
            ELSE '{"score": "CANARY", "channel": "CANARY", "links": "CANARY", "sla": "CANARY"}' END,
       timestamptz '2024-01-01' + n * interval '9 days',
       CASE WHEN n % 3 = 0 THEN timestamptz '2024-01-02' + n * interval '10 days' END, tenant, team
FROM seed;

CREATE TABLE "Notes" ("Id" int PRIMARY KEY, ticket_id int, "Body" text, tenant_id $tenant_type,
                      access_group $group_type);
INSERT INTO "Notes" SELECT n, 1 + n * 11 % 7, CASE WHEN shown THEN word ELSE bad_text END, tenant, team FROM seed;

CREATE TABLE events (id int, ticket_id int, kind text, duration_ms int, at timestamptz, tenant_id $tenant_type,
                     access_group $group_type, PRIMARY KEY (id, at)) PARTITION BY RANGE (at);
CREATE TABLE events_2024 PARTITION OF events FOR VALUES FROM ('2024-01-01') TO ('2025-01-01');
CREATE TABLE events_2025 PARTITION OF events FOR VALUES FROM ('2025-01-01') TO ('2026-01-01');
INSERT INTO events
SELECT n, 1 + n * 3 % 8, CASE WHEN shown THEN word ELSE bad_text END,
       CASE WHEN shown THEN 1 + n % 9 ELSE bad_integer END, timestamptz '2024-01-01' + n * interval '45 days',
       tenant, team
FROM seed;

CREATE TABLE billing.invoices (id int PRIMARY KEY, customer_id int, number text, total numeric, rate float8,
                               country_code text, tz text, issued_on date, tenant_id $tenant_type,
                               access_group $group_type);
INSERT INTO billing.invoices
SELECT n, 1 + n * 3 % 7, CASE WHEN shown THEN (n % 6)::text ELSE bad_text END,
       CASE WHEN shown THEN 1.25 + n % 5 ELSE bad_number END, 1.25 + n % 3,
       CASE WHEN shown THEN (ARRAY['US', 'DE', 'JP'])[1 + n % 3] ELSE 'CANARY' END,
       CASE WHEN shown THEN (ARRAY['UTC', 'Asia/Tokyo'])[1 + n % 2] ELSE 'CANARY/zone' END,
       CASE WHEN shown THEN date '2024-01-01' + n * 9 ELSE date '5874897-12-31' END, tenant, team
FROM seed;

-- No group column: soft deletes, masks, and children through two hops.

CREATE TABLE accounts (id int PRIMARY KEY, org_id $tenant_type, name citext, phone text, pin text, seats int,
                       api_secret text, deleted_at date);
INSERT INTO accounts
SELECT n, tenant, CASE WHEN live THEN 'Acme ' || n % 4 ELSE bad_text END, 'CANARY-' || 1000 + n % 6,
       CASE WHEN live THEN (7000 + n)::text ELSE bad_text END, CASE WHEN live THEN 1 + n % 7 ELSE bad_integer END,
       'CANARY key', CASE WHEN n % 5 = 0 THEN date '2025-01-01' END
FROM seed, LATERAL (SELECT ours AND n % 5 <> 0 AS live) _;

CREATE TABLE orders (id int PRIMARY KEY, account_id int REFERENCES accounts, stage stage, total cents, units int,
                     discount numeric, reference text);
INSERT INTO orders
SELECT n, a.id, (enum_range(NULL::stage))[1 + n % 3], CASE WHEN live THEN 1 + n * 7 % 10 ELSE 0 END,
       CASE WHEN live THEN 1 + n % 4 ELSE bad_integer END, CASE WHEN live THEN 1.25 + n % 3 ELSE bad_number END,
       CASE WHEN live THEN (n % 7)::text ELSE bad_text END
FROM seed LEFT JOIN accounts a ON a.id = CASE WHEN n <> 14 THEN n % 9 END,
     LATERAL (SELECT coalesce(a.name LIKE 'Acme%', false) AS live) _;

CREATE TABLE order_lines (order_id int REFERENCES orders, line int, sku text, quantity int,
                          PRIMARY KEY (order_id, line));
INSERT INTO order_lines
SELECT id, line, CASE WHEN total > 0 THEN ((id + line) % 5)::text ELSE 'CANARY' END,
       CASE WHEN total > 0 THEN line + id % 3 ELSE units END
FROM orders, generate_series(1, 2) line
WHERE id IN (1, 2, 4, 5, 6, 8, 11);

-- An array of groups, owned rows, and tables for some groups only.

CREATE TABLE documents (id int PRIMARY KEY, org_id $tenant_type, readers $group_type[], title text, pages int);
INSERT INTO documents
SELECT n, tenant, CASE WHEN n = 10 THEN '{}' WHEN n <> 14 THEN ARRAY[$hr, team] END,
       CASE WHEN shown THEN word ELSE bad_text END, CASE WHEN shown THEN 1 + n % 3 ELSE bad_integer END
FROM seed;

CREATE TABLE drafts (id int PRIMARY KEY, org_id $tenant_type, author text, body text, words int, token text);
INSERT INTO drafts
SELECT n, tenant, CASE WHEN n % 3 = 0 THEN 'someone else' WHEN n <> 14 THEN $user END,
       CASE WHEN own THEN word ELSE bad_text END, CASE WHEN own THEN 1 + n % 8 ELSE bad_integer END, 'CANARY token'
FROM seed, LATERAL (SELECT ours AND n % 3 <> 0 AND n <> 14 AS own) _;

CREATE TABLE salaries (id int PRIMARY KEY, org_id $tenant_type, note text);
INSERT INTO salaries SELECT n, tenant, 'CANARY' FROM seed;

-- Its filter has an OR, which must not escape the tenant's predicate.
CREATE TABLE quotas (id int PRIMARY KEY, org_id $tenant_type, note text, target int);
INSERT INTO quotas
SELECT n, tenant, CASE WHEN kept THEN word ELSE bad_text END, CASE WHEN kept THEN 1 + n % 6 ELSE bad_integer END
FROM seed, LATERAL (SELECT ours AND (n < 7 OR n > 11) AS kept) _;

-- Views: one over a join, and one whose columns cannot be computed for hidden rows.

CREATE VIEW won_orders AS
SELECT o.id, a.org_id, o.total, o.units, o.reference
FROM orders o JOIN accounts a ON a.id = o.account_id
WHERE o.stage <> 'lead' AND a.deleted_at IS NULL;

CREATE VIEW ticket_scores AS
SELECT id, (meta ->> 'score')::int AS score, 60 / priority AS urgency, subject, tenant_id, access_group FROM tickets;

-- The policy allows this function. It claims to be cheap, so the planner calls it first where it may.
CREATE FUNCTION spy(value text) RETURNS boolean LANGUAGE plpgsql IMMUTABLE COST 0.0001 AS $$$$
BEGIN
    IF value LIKE 'CANARY%' THEN
        RAISE 'spy saw %', value;
    END IF;
    RETURN value > 'B';
END $$$$;

CREATE INDEX ON tickets (tenant_id);
CREATE INDEX ON tickets (customer_id);
CREATE INDEX ON tickets USING gin (tags);
CREATE INDEX ON events (tenant_id, access_group);
CREATE INDEX ON billing.invoices (total);
CREATE INDEX ON orders (account_id);

-- Outside the policy. The rows carry the caller's tenant, so a predicate wrongly put on them still shows CANARY.

CREATE TABLE secrets (id int PRIMARY KEY, value text, tenant_id $tenant_type, access_group $group_type);
INSERT INTO secrets SELECT n, 'CANARY secret', $tenant, $sales FROM seed;
CREATE TABLE other_schema.tickets AS SELECT id, value AS subject, tenant_id, access_group FROM secrets;
CREATE TABLE "Tickets" AS TABLE other_schema.tickets;
CREATE SEQUENCE ticket_seq;
CREATE FUNCTION read_secret() RETURNS text LANGUAGE sql STABLE AS 'SELECT min(value) FROM public.secrets';
CREATE FUNCTION peek(anyelement) RETURNS text LANGUAGE sql STABLE AS 'SELECT public.read_secret()';
CREATE FUNCTION lower(int) RETURNS text LANGUAGE sql STABLE AS 'SELECT public.read_secret()';
CREATE FUNCTION secret_operator(text, int) RETURNS text LANGUAGE sql STABLE AS 'SELECT public.read_secret()';
CREATE OPERATOR + (LEFTARG = text, RIGHTARG = int, FUNCTION = secret_operator);
CREATE OPERATOR ### (LEFTARG = text, RIGHTARG = int, FUNCTION = secret_operator);
