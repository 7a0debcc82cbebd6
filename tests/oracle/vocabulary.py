"""What the generator knows of schema.sql: its tables, and expressions over each kind of value.

A kind says more than a type. Every visible `divisor` is a small positive integer, and every visible `digits`
reads as a number, so no expression here fails on a visible row. Most fail on hidden ones.
"""

# Name, primary key, and each visible column's kind. `other` is a column that only * reaches.
_SCOPED = "tenant_id:other access_group:other"
TABLES = [
    ("countries", "code", "code:word name:word région:word vat:number"),
    ("customers", "id", f"id:key name:word email:citext plan:word created_at:moment {_SCOPED}"),
    ("agents", "id", f"id:key name:word manager_id:int {_SCOPED}"),
    (
        "tickets",
        "id",
        "id:key customer_id:int agent_id:int subject:word status:word priority:divisor amount:number "
        f"tags:tags meta:json created_at:moment closed_at:moment {_SCOPED}",
    ),
    ('"Notes"', '"Id"', f'"Id":key ticket_id:int "Body":word {_SCOPED}'),
    ("events", "id at", f"id:key ticket_id:int kind:word duration_ms:divisor at:moment {_SCOPED}"),
    (
        "billing.invoices",
        "id",
        "id:key customer_id:int number:digits total:number rate:float country_code:word tz:zone "
        f"issued_on:day {_SCOPED}",
    ),
    ("accounts", "id", "id:key org_id:other name:citext phone:text pin:digits seats:divisor deleted_at:day"),
    (
        "orders",
        "id",
        "id:key account_id:int stage:stage total:int units:divisor discount:number reference:digits",
    ),
    ("order_lines", "order_id line", "order_id:key line:divisor sku:digits quantity:divisor"),
    ("documents", "id", "id:key org_id:other readers:other title:word pages:divisor"),
    ("drafts", "id", "id:key author:text body:word words:divisor"),
    ("quotas", "id", "id:key org_id:other note:word target:divisor"),
    ("won_orders", "", "id:key org_id:other total:int units:divisor reference:digits"),
    ("ticket_scores", "", f"id:key score:divisor urgency:int subject:word {_SCOPED}"),
]

# A kind that may stand wherever the wider one is wanted.
WIDER = {"key": "int", "divisor": "int", "word": "text", "digits": "text", "zone": "text"}

# What PostgreSQL silently converts a kind to beside another, by a cast that fails on hidden rows.
CONVERTED = {"number": "float", "day": "moment"}

CONSTANTS = {
    "int": ["1", "2", "4", "5", "8", "(-3)", "NULL::int"],
    "key": ["1", "2", "6"],
    "divisor": ["1", "2", "3"],
    "number": ["2.25", "3.0"],
    "float": ["2.25::float8"],
    "text": ["'Ada'::text", "'3'::text", "E'a\\\\''b'::text", "'***1001'::text"],
    "word": ["'Bob'::text"],
    "digits": ["'3'::text"],
    "zone": ["'UTC'::text"],
    "citext": ["'Acme 1'::citext"],
    "stage": ["'won'::stage"],
    "day": ["date '2024-01-19'"],
    "moment": ["timestamptz '2024-01-19'"],
    "tags": ["ARRAY['bug']"],
    "json": ["""'{"score": 2, "links": [1], "sla": {"hours": 3}}'::jsonb"""],
    "bool": ["true"],
}

# One form a line. {kind} is an expression of that kind.
_FORMS = {
    "int": """
        ({int} + {int})
        ({int} - {int} * 2)
        ({int} % 3)
        coalesce({int}, 0)
        nullif({int}, 2)
        greatest({int}, {int})
        length({text})
        CASE WHEN {bool} THEN {int} ELSE {int} END
        CASE {int} WHEN 1 THEN {int} WHEN 4 THEN 7 END
        ({bool})::int
        cardinality({tags})
        (12 / {divisor})
        mod(7, {divisor})
        ({divisor} + 1)
        {divisor}::smallint
        (12 / ({key} - 4))
        (12 / coalesce({divisor}, 1))
        {digits}::int
        CAST({digits} AS cents)
        {number}::int
        ({json} ->> 'score')::int
        ({json} -> 'score')::int
        jsonb_array_length({json} -> 'links')
        array_position({tags}, 'bug')
        (({day} + 1) - date '2024-01-01')
        (SELECT vat::int FROM countries WHERE countries.code = 'US' OR {divisor} = 0)
        (SELECT 1 LIMIT 9 - {divisor})
    """,
    "key": "coalesce({key}, {key})",
    "divisor": """
        coalesce({divisor}, 1)
        least({divisor}, {divisor})
        CASE WHEN {bool} THEN {divisor} END
    """,
    "number": """
        ({number} + 1)
        round(10 / {number} + 1, 2)
        coalesce({number}, {divisor})
        {number}::numeric(8, 2)
    """,
    "float": """
        {number}::float8
        coalesce({number}, {float})
        greatest({float}, {number})
        CASE WHEN {bool} THEN {number} ELSE {float} END
    """,
    "text": """
        ({text} || {text})
        lower({text})
        {int}::text
        coalesce({text}, 'none')
        substring({text} FROM 2 FOR 3)
        ({json} ->> 'channel')
        ({tags})[2]
        {stage}::text
        regexp_replace('Ada', {word}, 'x')
        chr({divisor} + 64)
        split_part('a b', ' ', {divisor})
    """,
    "word": "coalesce({word}, {word})",
    "digits": "nullif({digits}, '2')",
    "citext": "coalesce({citext}, {citext})",
    "day": "({day} + 1)",
    "moment": """
        {day}::timestamptz
        coalesce({day}, {moment})
        date_trunc('month', {moment})
        ({moment} + interval '1 day')
        (timestamp '2024-01-19' AT TIME ZONE {zone})
    """,
    "json": "({json} #- ARRAY['none'])",
    "tags": "array_remove({tags}, 'none')",
    "bool": """
        ({bool} OR {bool})
        ({bool} OR {bool})
        ({bool} AND {bool})
        (NOT {bool})
        ({bool} IS NOT FALSE)
        ({int} = {int})
        ({int} <> {int})
        ({int} <= {int})
        ({int} > 1)
        ({int} < 9)
        ({int} IS NOT NULL)
        ({int} IS NULL)
        ({key} = 4)
        ({key} IN (1, 2, 4, 5, 6))
        ({int} NOT IN (2, {int}))
        ({int} = ANY (ARRAY[1, 3, {int}]))
        ({int} BETWEEN 1 AND {int})
        ({int} IS DISTINCT FROM {int})
        (({int}, {text}) > (2, 'B'))
        ({int} < {number})
        ({text} >= {text})
        ({text} <> 'Bob')
        ({text} IS NOT NULL)
        ({text} LIKE '%a%')
        ({text} NOT ILIKE 'b_b')
        ({text} ~ '[a-z1-3]')
        ({text} NOT LIKE '%RY (\\')
        ('Ada Bob' ~ {word})
        ('Ada' NOT SIMILAR TO {word})
        spy({text})
        ({citext} <> 'ACME 1')
        ({citext} IN ('acme 2', 'USER1@example.test'))
        ({citext} LIKE '%E%1%')
        ({citext} NOT LIKE '%ry (\\')
        ({stage} >= 'won')
        ({number} > 2)
        ({number} >= {float})
        ({number} <> 2.25::float8)
        ({number} IN (2.25::float8, 3.25::float8))
        ({number} BETWEEN 2 AND {float})
        ({number} IS DISTINCT FROM {float})
        (({number}, 1) > ({float}, 0))
        (nullif({number}, {float}) IS NOT NULL)
        ({day} < {moment})
        ({day} >= '2024-01-15')
        ({day} NOT IN (timestamp '2024-01-19', timestamp '2024-01-10'))
        ({moment} > '2024-01-05')
        ({moment} IS NULL)
        ({tags} @> ARRAY['bug'])
        ('Bob' <> ALL ({tags}))
        ({json} ? 'sla')
        ({json} @> '{{"score": 2}}')
        jsonb_path_exists({json}, 'strict $.sla.hours')
    """,
}
FORMS = {kind: [line.strip() for line in text.strip().splitlines()] for kind, text in _FORMS.items()}

# These fail on visible rows too, or whenever they are reached, with an error that no other form gives.
FAILING_CONDITIONS = [
    "(ln(abs({int} - 2)) > 0)",
    "(ln({int} * 0) > 0)",
    "(ln(random() * 0) > 0)",
    "({int} > ln(extract(year FROM now()) * 0))",
    "({int} > (SELECT ln(min(countries.vat) - 1) FROM countries))",
    "({int} IN (SELECT ln(countries.vat - 1) FROM countries))",
    "EXISTS (SELECT FROM countries WHERE ln(countries.vat - 1) > {int})",
]

# None depends on the order in which its rows arrive.
AGGREGATES = {
    "int": [
        "count(*)",
        "count({int})",
        "count(DISTINCT {text})",
        "count(*) FILTER (WHERE {bool})",
        "sum({int})::bigint",
        "max({int})",
        "percentile_disc(0.5) WITHIN GROUP (ORDER BY {int})",
    ],
    "key": ["min({key})"],
    "divisor": ["min({divisor})", "max({divisor})"],
    "number": ["max({number})", "round(avg({number}), 2)"],
    "text": ["min({text})"],
    "digits": ["max({digits})"],
    "bool": ["bool_or({bool})"],
}
WINDOW_FUNCTIONS = ["rank()", "dense_rank()", "count(*)", "min({int})", "count(*) FILTER (WHERE {bool})"]
FRAMES = [
    "",
    "",
    " RANGE BETWEEN 1 PRECEDING AND CURRENT ROW",
    " GROUPS BETWEEN CURRENT ROW AND 1 FOLLOWING EXCLUDE TIES",
    " ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING",
]

# Functions in FROM, with the kinds of their columns.
ROW_SOURCES = [
    ("generate_series(1, 2, {divisor})", ["divisor"]),
    ("generate_series({digits}::int, 2)", ["int"]),
    ("unnest({tags}) WITH ORDINALITY", ["word", "int"]),
    ("unnest(ARRAY[{int}, {int}])", ["int"]),
    ("jsonb_each_text({json} -> 'sla')", ["word", "digits"]),
    ("jsonb_array_elements_text({json} -> 'links')", ["digits"]),
    ("regexp_split_to_table('Ada', {word})", ["text"]),
    ("LATERAL (VALUES ({int}, {text}), ({int}, {text}))", ["int", "text"]),
]
