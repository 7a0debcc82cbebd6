-- Deletes from a copy of schema.sql's database the rows that the caller may not see.
-- It goes by the CANARY marks and not by the policy, so the two cannot share a mistake.
SET session_replication_role = replica;

DELETE FROM customers WHERE name LIKE 'CANARY%';
DELETE FROM agents WHERE name LIKE 'CANARY%';
DELETE FROM tickets WHERE subject LIKE 'CANARY%';
DELETE FROM "Notes" WHERE "Body" LIKE 'CANARY%';
DELETE FROM events WHERE kind LIKE 'CANARY%';
DELETE FROM billing.invoices WHERE number LIKE 'CANARY%';
DELETE FROM accounts WHERE name LIKE 'CANARY%';
DELETE FROM orders WHERE reference LIKE 'CANARY%';
DELETE FROM order_lines WHERE sku LIKE 'CANARY%';
DELETE FROM documents WHERE title LIKE 'CANARY%';
DELETE FROM drafts WHERE body LIKE 'CANARY%';
DELETE FROM quotas WHERE note LIKE 'CANARY%';
