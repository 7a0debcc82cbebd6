-- For the tour: shows what an audit :record says was executed, and checks its rows against a direct count.

SELECT E'\nAs executed:  ' || (:'record'::jsonb ->> 'scoped_sql');

SELECT CASE WHEN given @> expected AND expected @> given
            THEN 'Checked:      these are the rows that PostgreSQL gives when asked directly.'
            ELSE 'WRONG:        the rows are this tenant''s own, but the model''s query does not answer the question.'
                 || E'\n              The right answer is ' || expected || '. docs/models.md names stronger models.' END
FROM (SELECT :'record'::jsonb -> 'rows' AS given, jsonb_agg(jsonb_build_array(category, tickets)) AS expected
      FROM (SELECT category, count(*) AS tickets FROM tickets
            WHERE tenant_id = :'tenant' AND access_group = 'support' GROUP BY category) counts) answers;
