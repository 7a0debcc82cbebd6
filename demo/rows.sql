-- Customers, tickets, replies and invoices. The seed makes the rows the same on every load.

SELECT setseed(0.42);

-- One of the choices, the earlier ones more often.
CREATE FUNCTION pg_temp.pick(VARIADIC choices text[]) RETURNS text LANGUAGE sql VOLATILE
RETURN choices[1 + floor(random() ^ 1.6 * cardinality(choices))];

CREATE TEMPORARY TABLE tenants (id text, customers integer, countries text[], agents text[], trades text[]);
INSERT INTO tenants VALUES
    ('alpine', 60, '{Germany,Austria,Switzerland,France,Italy}', '{Lena,Matteo,Noor,Jonas}',
     '{Outfitters,Sports,Expeditions,Cycles}'),
    ('brightpay', 90, '{United States,Canada,United Kingdom,Ireland,Australia}', '{Priya,Marcus,Elena,Tom,Wei}',
     '{Dental,Studios,Bakery,Legal,Labs}'),
    ('cargolink', 40, '{Netherlands,Singapore,Brazil,Spain}', '{Sanne,Rafael,Mei}', '{Imports,Foods,Textiles}');

CREATE TEMPORARY TABLE topics (tenant_id text, access_group text, category text, subjects text[], share float);
INSERT INTO topics VALUES
    ('alpine', 'support', 'Delivery', '{Parcel is a week late,Tracking link shows nothing,One box missing}', 0.9),
    ('alpine', 'support', 'Returns', '{Boots run a size small,Return label will not print}', 0.6),
    ('alpine', 'support', 'Warranty', '{Tent pole snapped,Jacket seam leaks}', 0.35),
    ('alpine', 'support', 'Stock', '{When are the 45 l packs back?,Pre-order for spring}', 0.2),
    ('alpine', 'finance', 'Billing', '{Charged twice,Wrong VAT rate on invoice}', 0.3),
    ('brightpay', 'support', 'Payroll', '{Pay run stuck in review,Overtime is rounded down}', 0.95),
    ('brightpay', 'support', 'Sign-in', '{Locked out after phone change,Single sign-on loops}', 0.7),
    ('brightpay', 'support', 'Tax forms', '{Year-end form has an old address,Filing was rejected}', 0.4),
    ('brightpay', 'support', 'Integrations', '{Timesheets did not import,Ledger export is empty}', 0.25),
    ('brightpay', 'finance', 'Billing', '{Billed for a former employee,Card was declined}', 0.3),
    ('cargolink', 'support', 'Customs', '{Container held for inspection,Tariff code disputed}', 0.8),
    ('cargolink', 'support', 'Tracking', '{Arrival date keeps moving,No update since loading}', 0.6),
    ('cargolink', 'support', 'Damage', '{Pallets arrived wet,Seal was broken}', 0.25),
    ('cargolink', 'finance', 'Billing', '{Unexpected storage fee,Quote and invoice differ}', 0.35);

INSERT INTO customers
SELECT row_number() OVER (), t.id,
       (ARRAY['Summit', 'Juniper', 'Northgate', 'Bluebird', 'Redwood', 'Meridian', 'Oakline', 'Larkspur', 'Granite',
              'Riverbend', 'Foxglove', 'Halcyon', 'Ironwood', 'Kestrel', 'Lighthouse', 'Marigold', 'Pinecrest',
              'Quarry', 'Saffron'])[1 + n % 19] || ' ' || t.trades[1 + n / 19],
       pg_temp.pick(VARIADIC t.countries), pg_temp.pick('starter', 'team', 'enterprise'),
       '+1 202 555 01' || lpad(floor(random() * 100)::text, 2, '0'),
       'TX' || 10000000 + floor(random() * 89999999),
       CASE WHEN random() < 0.05 THEN now() - interval '30 days' END
FROM tenants t, generate_series(0, t.customers - 1) n;

INSERT INTO tickets
SELECT row_number() OVER (ORDER BY age DESC), tenant_id, access_group, customer_id,
       pg_temp.pick(VARIADIC subjects), category,
       CASE WHEN random() < age / 60.0 THEN 'closed' ELSE pg_temp.pick('open', 'waiting') END,
       pg_temp.pick('normal', 'low', 'urgent'), current_date - age
FROM (SELECT t.*, c.id AS customer_id, floor(random() ^ 1.3 * 365)::integer AS age
      FROM customers c JOIN topics t USING (tenant_id), generate_series(1, 8) chance
      WHERE c.deleted_at IS NULL AND random() < t.share * chance / (3 + c.id % 9)) raised;

INSERT INTO replies (ticket_id, agent, minutes)
SELECT k.id, pg_temp.pick(VARIADIC t.agents), 2 + floor(random() ^ 2 * 40)
FROM tickets k JOIN tenants t ON t.id = k.tenant_id, generate_series(0, k.id % 3);

INSERT INTO invoices (tenant_id, customer_id, amount, issued_on, paid)
SELECT tenant_id, id, CASE plan WHEN 'starter' THEN 90 WHEN 'team' THEN 420 ELSE 1900 END
                      * (1.3 - months_ago * 0.03 + random() * 0.3),
       date_trunc('month', now()) - months_ago * interval '1 month', random() < 0.55 + months_ago * 0.15
FROM customers, generate_series(0, 11) months_ago
WHERE deleted_at IS NULL;
