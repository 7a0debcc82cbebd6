-- One row for each column, table after table. Partitions, extensions' tables and our own are left out.
-- survey.c reads the outputs by position. A column's id is its table's oid, a dot and its number.

-- The shortest foreign key that each column is in.
WITH link AS MATERIALIZED (
  SELECT DISTINCT ON (conrelid, conkey[i])
    conrelid, conkey[i] AS attnum, confrelid, confdeltype, confkey[i] AS target,
    (SELECT string_agg(conrelid || '.' || n, ' ') FROM unnest(conkey) AS n WHERE n <> conkey[i]) AS companions,
    EXISTS (
      SELECT FROM pg_constraint AS o
      WHERE (o.conrelid, o.confrelid) = (k.conrelid, k.confrelid) AND k.conkey[i] = ANY (o.conkey) AND o.conkey <> k.conkey
    ) AS has_rival,
    -- No looser than compares_as_key in policy/links.c. A domain has its base type's output function.
    (SELECT bool_and((a.attcollation < 16384 OR a.attcollation = b.attcollation)
       AND (s.typoutput = t.typoutput
         OR ARRAY[s.typoutput, t.typoutput] <@ '{int2out,int4out,int8out,numeric_out}'
         OR ARRAY[s.typoutput, t.typoutput] <@ '{textout,bpcharout}'
         OR s.typoutput = ANY ('{textout,varcharout}'::regproc[])
           AND t.typoutput = ANY ('{textout,varcharout,bpcharout}'::regproc[])))
     FROM unnest(conkey, confkey) AS pair (own, other)
     JOIN pg_attribute a ON (a.attrelid, a.attnum) = (conrelid, own)
     JOIN pg_attribute b ON (b.attrelid, b.attnum) = (confrelid, other)
     JOIN pg_type s ON s.oid = a.atttypid
     JOIN pg_type t ON t.oid = b.atttypid) AS is_exact
  FROM pg_constraint AS k, generate_subscripts(conkey, 1) AS i
  WHERE contype = 'f' AND conparentid = 0
  ORDER BY conrelid, conkey[i], cardinality(conkey), conname
)
SELECT
  c.oid,
  format('%I.%I', n.nspname, c.relname) AS table_sql,
  c.relname,
  c.relkind IN ('v', 'm') AS is_view,
  row_security_active(c.oid),
  a.attname,
  quote_ident(a.attname) AS column_sql,
  e.typcategory,
  t.typcategory = 'A' AS is_array,
  e.typtype = 'e' OR e.typcategory = 'S' AND e.typoutput <> ALL ('{nameout,charout}'::regproc[])
    OR e.typoutput = ANY ('{uuid_out,int2out,int4out,int8out}'::regproc[]) AS holds_ids,
  has_schema_privilege(n.oid, 'USAGE') AND has_column_privilege(c.oid, a.attnum, 'SELECT') AS is_readable,
  a.attnotnull,
  (SELECT conkey = ARRAY[a.attnum] FROM pg_constraint WHERE conrelid = c.oid AND contype = 'p') AS is_key,
  c.relhassubclass AND c.relkind <> 'p' AS has_heirs,
  link.confdeltype = 'c' AS cascades,
  link.is_exact,
  link.has_rival,
  c.oid || '.' || a.attnum AS column_id,
  link.confrelid || '.' || link.target AS target_id,
  link.companions,
  (SELECT string_agg(c.oid || '.' || source[1], ' ')
   FROM pg_attrdef, regexp_matches(adbin::text, ':varattno ([0-9]+)', 'g') AS source
   WHERE (adrelid, adnum) = (c.oid, a.attnum)) AS generated_from
FROM pg_class c
JOIN pg_namespace n ON n.oid = c.relnamespace
JOIN pg_attribute a ON a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped
JOIN pg_type t ON t.oid = a.atttypid
-- The type of an array's items, also behind a domain; otherwise the type itself.
JOIN pg_type e ON e.oid = coalesce(
  (SELECT typelem FROM pg_type WHERE oid IN (t.oid, t.typbasetype) AND typlen = -1 AND typelem <> 0 LIMIT 1), t.oid)
LEFT JOIN link ON (link.conrelid, link.attnum) = (c.oid, a.attnum)
WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f') AND NOT c.relispartition AND c.relname !~ '^querygate_'
  AND n.nspname !~ '^(pg_|information_schema$)'
  AND c.oid NOT IN (SELECT objid FROM pg_depend WHERE classid = 'pg_class'::regclass AND deptype = 'e')
ORDER BY n.nspname, c.relname, a.attnum
