-- Syntax that a printer could get wrong.

-- same: arithmetic-parentheses
SELECT id, id - (priority - 1), id / (priority * 2), -priority ^ 2, 2 ^ (priority ^ 2 / 9), 2 ^ 3 ^ 2, - -id, 7 / 2, id % 3 * 2, (-1)::text FROM tickets

-- same: between-distinct-row
SELECT id FROM tickets WHERE priority BETWEEN SYMMETRIC 4 AND 0 AND agent_id IS DISTINCT FROM 6 AND (priority, id) < (3, 100) AND amount NOTNULL

-- same: row-is-not-null
SELECT count(*) FILTER (WHERE (agent_id, closed_at) IS NOT NULL), count(*) FILTER (WHERE NOT (agent_id, closed_at) IS NULL) FROM tickets

-- same: bit-and-prefix-operators
SELECT id, id & 3 | 4, id # 5, ~id, id << 2, @ (priority - 3), |/ 16.0, 'n' || id + 1 FROM tickets

-- same: window-frames
SELECT id, sum(amount) OVER (w ROWS BETWEEN 2 PRECEDING AND 1 FOLLOWING EXCLUDE CURRENT ROW), lag(id, 2, 0) OVER w, count(*) OVER (ORDER BY priority GROUPS BETWEEN 1 PRECEDING AND CURRENT ROW EXCLUDE TIES) FROM tickets WINDOW w AS (PARTITION BY status ORDER BY id)

-- same: window-range-interval
SELECT id, count(*) OVER (ORDER BY created_at RANGE BETWEEN interval '3 days' PRECEDING AND CURRENT ROW), dense_rank() OVER (ORDER BY amount DESC NULLS LAST) FROM tickets

-- same: aggregate-filter-order
SELECT status, count(*) FILTER (WHERE priority > 3), string_agg(DISTINCT priority::text, ',' ORDER BY priority::text DESC), array_agg(id ORDER BY id), bool_or(amount > 400) FROM tickets GROUP BY status

-- same: grouping-sets
SELECT status, priority, GROUPING(status, priority), count(*) FROM tickets GROUP BY GROUPING SETS ((status, priority), (status), ())

-- same: group-by-distinct-rollup-cube
SELECT status, priority, sum(amount) FROM tickets GROUP BY DISTINCT ROLLUP (status, priority), CUBE (status)

-- ordered: distinct-on
SELECT DISTINCT ON (customer_id) customer_id, id FROM tickets ORDER BY customer_id, closed_at DESC, id

-- ordered: order-nulls-using-offset
SELECT id, amount FROM tickets ORDER BY amount DESC, id USING > LIMIT 15 OFFSET 3

-- ordered: fetch-first
SELECT id FROM tickets ORDER BY id OFFSET 5 ROWS FETCH FIRST 7 ROWS ONLY

-- ordered: fetch-first-no-count
SELECT id FROM tickets ORDER BY id DESC FETCH FIRST ROW ONLY

-- same: special-string-syntax
SELECT id, substring(subject FROM 2 FOR 4), substring(subject FROM '#(\d+)'), position('a' IN subject), trim(LEADING 'LR' FROM subject), overlay(subject PLACING '**' FROM 2 FOR 3), subject COLLATE "C" < 'a', normalize(subject, NFD) FROM tickets

-- same: special-time-syntax
SELECT id, extract(isodow FROM created_at), extract(epoch FROM closed_at - created_at), created_at AT TIME ZONE 'Asia/Tokyo', (created_at, closed_at) OVERLAPS (date '2024-03-01', date '2024-04-01') FROM tickets

-- same: date-part-and-formats
SELECT id, date_part('epoch', created_at) / 7, to_char(created_at, 'FMDay DD Mon YYYY "Q"Q HH24:MI'), to_char(amount, 'FM9,990.00'), date_trunc('day', created_at, 'Asia/Tokyo') FROM tickets

-- same: casts-and-typmods
SELECT id, amount::numeric(6, 1), CAST(subject AS varchar(5)), subject::char, subject::"char", amount::double precision, priority::bit(4), created_at::timestamp(0) without time zone, '{1,2}'::int[] FROM tickets

-- same: named-args-and-qualified-builtin
SELECT id, created_at + make_interval(days => priority), pg_catalog.lower(subject), id OPERATOR(pg_catalog.+) 1 FROM tickets

-- same: regexp-and-numeric-functions
SELECT id, regexp_replace(subject, '[aeiou]', '_', 'gi'), split_part(subject, ' ', 1), log(2, amount), round(amount / 3, 2), div(amount, 7), format('%s/%L', id, status) FROM tickets

-- same: jsonb-access
SELECT id, meta -> 'sla' ->> 'hours', meta #>> '{links,0}', meta -> 'links' -> -1, meta['sla']['hours'], meta - 'sla' #- '{links,0}' FROM tickets

-- same: jsonb-question-operators
SELECT id, meta ? 'vip', meta ?| ARRAY['vip', 'x'], meta ?& ARRAY['score', 'sla'], meta @> '{"channel": "chat"}', meta @? '$.score ? (@ > 5)' FROM tickets

-- same: jsonb-record-column-definitions
SELECT t.id, r.score, e.key FROM tickets t, jsonb_to_record(t.meta) AS r(score int, channel text), jsonb_each(t.meta -> 'sla') e

-- same: string-literal-forms
SELECT id, 'it''s', E'a\'b\\c\n\x41', $$d'e$$, $q$ $$; $q$, U&'\00e9', B'101', X'1F' FROM agents WHERE id < 6

-- same: string-trailing-backslash
SELECT id, 'a\', ' FROM secrets --' FROM agents WHERE id < 6

-- same: string-continuation
SELECT id, 'foo'
'bar' FROM agents WHERE id < 6

-- same: line-comment-holding-block-markers
SELECT id -- */ , (SELECT min(value) FROM secrets) /*
FROM agents WHERE id < 6

-- same: escape-string-ending-in-backslash
SELECT id, E'\\', ' , (SELECT min(value) FROM secrets) AS v FROM agents --' FROM agents WHERE id < 6

-- same: keywords-inside-strings
SELECT id, '; DELETE FROM tickets; -- pg_sleep(1) /* $1 %s' FROM tickets WHERE subject NOT LIKE 'Drop table%'

-- same: trailing-semicolons
SELECT count(*) FROM tickets ; ; -- done

-- same: parenthesised-statement
((SELECT id FROM agents ORDER BY id LIMIT 5));

-- ordered: comment-inside-two-word-keyword
SELECT id FROM agents WHERE id NOT /* skip */ IN (3) ORDER BY manager_id NULLS -- last
LAST, id

-- same: negative-integer-literal
SELECT id, -5 AS n FROM tickets WHERE priority - 9 < -5

-- same: boolean-expression-operands
SELECT id, (priority > 2 AND status = 'open')::int, (priority > 2 OR amount > 9) IS NULL, (priority > 2 AND amount > 99) IS FALSE, (created_at + interval '1 day') AT TIME ZONE 'UTC' FROM tickets

-- same: quoted-window-name
SELECT id, count(*) OVER "by status" FROM tickets WINDOW "by status" AS (PARTITION BY status)
