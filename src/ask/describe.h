/* The schema as one caller may see it, with the `ask` section's descriptions and glossary. */
#pragma once

#include "base/buf.h"
#include "querygate/querygate.h"

/*
 * Appends {"tables": [{"name", "schema", "sql", "description", "is_view", "columns": [{"name", "sql", "type",
 * "description", "is_key", "is_nullable", "is_masked", "values"}], "foreign_keys": [{"columns", "table",
 * "references"}]}], "glossary": [{"term", "meaning"}], "max_rows"}. `sql` is the name as a query spells it.
 * A missing description is null, and only an enum has `values`.
 */
qg_status qg_describe_json(qg_buf *out, qg_engine *engine, const qg_caller *caller, qg_error *err);

/*
 * Appends commented CREATE TABLE statements, as a model reads them best. With a `topic`, only the tables most
 * relevant to it are given, and a last comment says how many were left out.
 */
qg_status qg_describe_text(qg_buf *out, qg_engine *engine, const qg_caller *caller, const char *topic,
                           qg_error *err);
