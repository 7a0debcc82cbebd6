-- The catalog as far as the policy needs it, as two JSON objects. catalog.c and rules.c read their members.
-- $1 is {"tables": [[schema, name], ...], "functions": [[schema, name], ...]}; an empty schema means the path.
-- Lookups are scalar subqueries, which plan far faster than joins on a new connection.
-- snapshot.c cuts this file in two at the one semicolon that ends a line.

-- The first statement: tables and their types.
WITH RECURSIVE
wanted AS (
  SELECT w.position, (
    SELECT c.oid FROM pg_class c
    WHERE c.relname = (w.name ->> 1)::name AND c.relkind = ANY ('{r,p,v,m,f}')
      AND CASE w.name ->> 0 WHEN '' THEN pg_table_is_visible(c.oid)
          ELSE c.relnamespace = (SELECT oid FROM pg_namespace WHERE nspname = (w.name ->> 0)::name) END
  ) AS oid
  FROM json_array_elements($1::text::json -> 'tables') WITH ORDINALITY w (name, position)
),
own_cast AS (
  SELECT castsource, casttarget, castcontext, castfunc, castmethod FROM pg_cast WHERE oid >= 16384
),
implicit_source AS (
  SELECT castsource FROM own_cast WHERE castcontext = 'i' AND castmethod <> 'b'
  UNION ALL
  -- Arrays are cast item by item: for an operator on the target's array, and late unless the cast is immutable.
  SELECT (SELECT typarray FROM pg_type WHERE oid = castsource) FROM own_cast
  WHERE castcontext = 'i' AND castmethod <> 'b' AND (
    (SELECT provolatile FROM pg_proc WHERE oid = castfunc) IS DISTINCT FROM 'i'
    OR (SELECT true FROM pg_operator
        WHERE oprleft = (SELECT nullif(typarray, 0) FROM pg_type WHERE oid = casttarget) LIMIT 1))
),
-- A level at a time: a plain recursive UNION spends 9 ms clearing its hash table.
type_level (oids) AS (
  SELECT ARRAY(SELECT DISTINCT atttypid FROM pg_attribute WHERE attrelid = ANY (ARRAY(SELECT oid FROM wanted)) AND attnum > 0)
    || ARRAY(TABLE implicit_source)
  UNION ALL
  SELECT ARRAY(
    SELECT unnest(ARRAY[t.typbasetype, t.typelem] || ARRAY(SELECT atttypid FROM pg_attribute WHERE attrelid = t.typrelid AND attnum > 0))
    FROM pg_type t WHERE t.oid = ANY (oids))
  FROM type_level WHERE cardinality(oids) > 0
),
row_cast AS (
  SELECT casttarget FROM own_cast WHERE (SELECT typcategory = 'C' FROM pg_type WHERE oid = castsource)
)
SELECT json_build_object(
  'too_old', current_setting('server_version_num')::int < 140000,
  'database', current_database(),
  'path', current_schemas(true),

  'tables', ARRAY(SELECT (
    SELECT json_build_object(
      'oid', c.oid::bigint,
      'schema', (SELECT nspname FROM pg_namespace WHERE oid = c.relnamespace),
      'name', c.relname,
      'schema_sql', c.relnamespace::regnamespace::text,
      'name_sql', quote_ident(c.relname),
      'view', c.relkind = 'v',
      'heirs', c.relkind = 'r' AND c.relhassubclass,
      'ancestors', ARRAY(
        WITH RECURSIVE above (oid) AS (
          SELECT inhparent FROM pg_inherits WHERE inhrelid = c.oid
          UNION ALL
          SELECT unnest(ARRAY(SELECT inhparent FROM pg_inherits WHERE inhrelid = above.oid)) FROM above)
        SELECT oid::bigint FROM above),
      'row_security', c.relrowsecurity,
      'comment', (SELECT description FROM pg_description WHERE (objoid, classoid, objsubid) = (c.oid, c.tableoid, 0)),
      -- A view's plain column references are stored values only if all that it reads is stored.
      'definition', CASE WHEN c.relkind = 'v' AND (
        SELECT bool_and(
          (SELECT relkind <> 'v' FROM pg_class WHERE oid = d.refobjid)
          AND (SELECT attgenerated FROM pg_attribute WHERE (attrelid, attnum) = (d.refobjid, d.refobjsubid)) IS DISTINCT FROM 'v')
        FROM pg_depend d
        WHERE d.classid = 'pg_rewrite'::regclass AND d.refclassid = c.tableoid AND d.refobjid <> c.oid
          AND d.objid = (SELECT oid FROM pg_rewrite WHERE (ev_class, rulename) = (c.oid, '_RETURN'))
      ) THEN pg_get_viewdef(c.oid) END,
      'columns', ARRAY(
        SELECT json_build_array(
          attnum, attname, quote_ident(attname), atttypid::bigint, format_type(atttypid, atttypmod),
          attcollation::bigint, attnotnull, attgenerated = 'v',
          (SELECT description FROM pg_description WHERE (objoid, classoid, objsubid) = (c.oid, c.tableoid, attnum)),
          nullif(attcollation, 0)::regcollation)
        FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped ORDER BY attnum),
      -- Each generated column, with each column that it reads.
      'generated', ARRAY(
        SELECT json_build_array(adnum, source[1]::int)
        FROM pg_attrdef, regexp_matches(adbin::text, ':varattno ([0-9]+)', 'g') source WHERE adrelid = c.oid),
      'constraints', ARRAY(
        SELECT json_build_object(
          'kind', CASE WHEN contype = 'p' AND condeferrable THEN 'u' ELSE contype::text END,
          'columns', conkey, 'target', confrelid::bigint, 'target_columns', confkey)
        FROM pg_constraint WHERE conrelid = c.oid AND contype = ANY ('{p,u,f}') ORDER BY conname))
    FROM pg_class c WHERE c.oid = wanted.oid
  ) FROM wanted ORDER BY position),

  'types', ARRAY(
    SELECT json_build_object(
      'oid', t.oid::bigint,
      'schema', (SELECT nspname FROM pg_namespace WHERE oid = t.typnamespace),
      'name', t.typname,
      'sql', t.typnamespace::regnamespace::text || '.' || quote_ident(t.typname),
      'kind', t.typtype,
      'base', t.typbasetype::bigint,
      'element', CASE WHEN t.typlen = -1 THEN t.typelem::bigint END,
      'table', (SELECT relkind <> 'c' FROM pg_class WHERE oid = t.typrelid),
      'labels', ARRAY(SELECT enumlabel FROM pg_enum WHERE enumtypid = t.oid ORDER BY enumsortorder),
      'fields', ARRAY(
        SELECT json_build_array(attnum, attname, quote_ident(attname), atttypid::bigint)
        FROM pg_attribute WHERE attrelid = t.typrelid AND attnum > 0 AND NOT attisdropped ORDER BY attnum))
    FROM pg_type t WHERE t.oid = ANY (ARRAY(SELECT unnest(oids) FROM type_level)) ORDER BY t.oid),

  -- The database's own casts. The first are the types that one converts unasked, and might fail on.
  'implicit_sources', ARRAY(SELECT castsource::bigint FROM implicit_source),
  'volatile_cast', EXISTS (SELECT FROM own_cast WHERE (SELECT provolatile = 'v' FROM pg_proc WHERE oid = castfunc)),

  -- Each f for which x.f could run as f(x) on some row x: functions, and types, which would be casts.
  -- The numbers are record, any, anyelement, anynonarray, anycompatible and anycompatiblenonarray.
  'row_calls', (
    SELECT ARRAY(
      SELECT proname FROM pg_proc
      WHERE pronargs - pronargdefaults <= 1
        AND CASE WHEN pronargs = 1 AND provariadic > 0 THEN provariadic ELSE proargtypes[0] END
          IN (SELECT unnest('{2249,2276,2283,2776,5077,5079}'::oid[] || oids))
    ) || names
    FROM (
      SELECT array_agg(oid), array_agg(typname) FILTER (WHERE typtype <> 'c') FROM pg_type
      WHERE oid = 2249 OR typcategory = 'C' OR oid = ANY (ARRAY(TABLE row_cast))
        OR typtype = 'd' AND EXISTS (TABLE row_cast)
    ) row_type (oids, names)),

  -- Only needed to say "did you mean".
  'all_tables', CASE WHEN EXISTS (SELECT FROM wanted WHERE oid IS NULL) THEN ARRAY(
    SELECT relnamespace::regnamespace::text || '.' || quote_ident(relname) FROM pg_class
    WHERE oid >= 16384 AND relkind = ANY ('{r,p,v,m,f}') AND NOT relispartition) END
)::text,
-- Whether the second statement could find anything. It must hold if any arm of `routine` has a row.
EXISTS (SELECT FROM pg_operator WHERE oid >= 16384)
OR EXISTS (
  SELECT FROM pg_proc p
  WHERE oid >= 16384
    AND (SELECT true FROM pg_proc builtin WHERE builtin.proname = p.proname AND builtin.oid < 16384 LIMIT 1))
OR json_array_length($1::text::json -> 'functions') > 0;

-- The second statement: functions and operators. Planning it takes a new connection over half as long as the
-- first, even where there are none. It refers to nothing that the first found, so they need not run together.
WITH
listed AS (
  SELECT f.position, ARRAY(
    SELECT p.oid FROM pg_proc p
    WHERE p.proname = (f.name ->> 1)::name AND p.prokind <> 'p'
      -- A call is printed with its schema, and could then reach a namesake there that the path hides.
      AND CASE f.name ->> 0 WHEN '' THEN (
            SELECT bool_and(pg_function_is_visible(oid)) FROM pg_proc
            WHERE (proname, pronamespace) = (p.proname, p.pronamespace))
          ELSE p.pronamespace = (SELECT oid FROM pg_namespace WHERE nspname = (f.name ->> 0)::name) END
  ) AS oids
  FROM json_array_elements($1::text::json -> 'functions') WITH ORDINALITY f (name, position)
),
routine AS (
  SELECT 'pg_operator'::regclass AS catalog, oid, oprname AS name, oprnamespace AS schema, oprcode::oid AS function
  FROM pg_operator
  WHERE oid >= 16384
  UNION ALL
  SELECT 'pg_proc', oid, proname, pronamespace, oid
  FROM pg_proc p
  WHERE oid >= 16384 AND prokind <> 'p' AND oid <> ALL (ARRAY(SELECT unnest(oids) FROM listed))
    AND (SELECT true FROM pg_proc builtin WHERE builtin.proname = p.proname AND builtin.oid < 16384 LIMIT 1)
  UNION ALL
  SELECT 'pg_proc', oid, proname, pronamespace, oid FROM pg_proc WHERE oid = ANY (ARRAY(SELECT unnest(oids) FROM listed))
)
SELECT json_build_object(
  'functions', ARRAY(SELECT cardinality(oids) > 0 FROM listed ORDER BY position),

  'routines', ARRAY(SELECT (
    SELECT json_build_object(
      'operator', r.catalog = 'pg_operator'::regclass,
      'name', r.name,
      'schema', n.nspname,
      'on_path', n.nspname = ANY (current_schemas(true)),
      'listed', p.oid = ANY (ARRAY(SELECT unnest(oids) FROM listed)),
      'extension', p.provolatile <> 'v' AND (
        SELECT true FROM pg_depend WHERE (classid, objid, deptype) = (r.catalog, r.oid, 'e') LIMIT 1),
      'composite', (SELECT typcategory = 'C' FROM pg_type WHERE oid = p.prorettype),
      -- Whether the result is made of a composite type or tsvector, behind any domains and arrays.
      'rows', (
        WITH RECURSIVE part (type) AS (
          SELECT p.prorettype
          UNION ALL
          SELECT (SELECT CASE typtype WHEN 'd' THEN typbasetype ELSE typelem END FROM pg_type WHERE oid = type) FROM part WHERE type > 0)
        SELECT bool_or((SELECT typtype = 'c' OR typname = 'tsvector' FROM pg_type WHERE oid = type)) FROM part),
      'polymorphic', p.prorettype = ANY ('{anyelement,anynonarray,anycompatible,anycompatiblenonarray}'::regtype[]),
      -- The planner adds default arguments to a call. One that has defaults of its own is not followed further.
      'volatile', p.provolatile = 'v' OR EXISTS (
        SELECT FROM regexp_matches(p.proargdefaults::text, 'funcid ([0-9]+)', 'g') called
        WHERE (SELECT provolatile = 'v' OR (oid >= 16384 AND pronargdefaults > 0) FROM pg_proc WHERE oid = called[1]::oid)),
      -- The planner may inline a function in SQL (14), and find a distance there that an index can order by.
      'distance', p.prolang = 14 AND EXISTS (
        SELECT FROM pg_index WHERE indclass::oid[] && ARRAY(
          SELECT oid FROM pg_opclass WHERE opcfamily = ANY (ARRAY(SELECT amopfamily FROM pg_amop WHERE amoppurpose = 'o')))),
      'aggregate', p.prokind = 'a',
      'min', p.pronargs - CASE WHEN p.oid = r.oid THEN p.pronargdefaults ELSE 0 END,
      'max', CASE p.provariadic WHEN 0 THEN p.pronargs ELSE 100 END,
      -- Each is its type and the types that it accepts; null where that is not a plain list.
      'parameters', ARRAY(
        SELECT (
          SELECT json_build_array(t.oid::bigint, t.oid::bigint || ARRAY(
            SELECT castsource::bigint FROM pg_cast WHERE casttarget = t.oid AND castcontext = 'i'))
          FROM pg_type t WHERE t.oid = a.type AND t.typtype = ANY ('{b,e}') AND p.provariadic = 0)
        FROM unnest(p.proargtypes[0:1]) a (type)),
      'outputs', ARRAY(
        SELECT json_build_array(0, name, quote_ident(name)) FROM (
          SELECT coalesce(nullif(name, ''), 'column' || row_number() OVER ()) AS name, number
          FROM unnest(p.proargnames, p.proargmodes) WITH ORDINALITY o (name, mode, number)
          WHERE mode = ANY ('{o,b,t}') AND (p.prorettype = 'record'::regtype OR name <> '')
            AND (SELECT typrelid FROM pg_type WHERE oid = p.prorettype) = 0
          UNION ALL
          SELECT attname, attnum FROM pg_attribute
          WHERE attrelid = (SELECT typrelid FROM pg_type WHERE oid = p.prorettype) AND attnum > 0 AND NOT attisdropped
        ) o ORDER BY number))
    FROM pg_proc p WHERE p.oid = r.function
  ) FROM routine r JOIN pg_namespace n ON n.oid = r.schema
  ORDER BY array_position(current_schemas(true), n.nspname) DESC, r.oid)
)::text
