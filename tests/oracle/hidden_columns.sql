-- After hidden_rows.sql, this leaves the oracle: only what the caller may see.
UPDATE accounts SET phone = '***' || right(phone, 4), pin = right(pin, 1);
ALTER TABLE customers DROP ssn;
ALTER TABLE accounts DROP api_secret;
ALTER TABLE drafts DROP org_id, DROP token;
DROP TABLE salaries;
DROP FUNCTION public.lower(int), secret_operator CASCADE;
