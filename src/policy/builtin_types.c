/* The built-in types that a query may name. Absent on purpose: oid and the reg* types, which read the
 * catalog. */
#include <string.h>

#include "policy/catalog.h"

#define TYPE(id, kind, catalog_name, spelling)                                             \
    {                                                                                      \
        .oid = (id), .family = QG_FAMILY_##kind, .name = (catalog_name), .sql = (spelling) \
    }
#define PLAIN(id, kind, catalog_name) (&(const qg_type)TYPE(id, kind, catalog_name, catalog_name))
#define SPELLED(id, kind, catalog_name, spelling) (&(const qg_type)TYPE(id, kind, catalog_name, spelling))
#define UNGROUPABLE(id, catalog_name) \
    (&(const qg_type){.oid = (id), .name = (catalog_name), .sql = (catalog_name), .is_ungroupable = true})

const qg_type qg_type_bool = TYPE(16, BOOLEAN, "bool", "boolean");
const qg_type qg_type_int4 = TYPE(23, INTEGER, "int4", "integer");
const qg_type qg_type_int8 = TYPE(20, INTEGER, "int8", "bigint");
const qg_type qg_type_numeric = TYPE(1700, NUMERIC, "numeric", "numeric");
const qg_type qg_type_text = TYPE(25, TEXT, "text", "text");

/* The commonest come first. */
static const qg_type *const types[] = {
    &qg_type_numeric,
    &qg_type_text,
    &qg_type_int4,
    &qg_type_int8,
    &qg_type_bool,
    PLAIN(1082, MOMENT, "date"),
    SPELLED(700, FLOAT, "float4", "real"),
    PLAIN(701, FLOAT, "float8"),
    PLAIN(1186, ALONE, "interval"),
    PLAIN(1114, MOMENT, "timestamp"),
    PLAIN(1184, MOMENT, "timestamptz"),
    PLAIN(1043, TEXT, "varchar"),
    PLAIN(1042, TEXT, "bpchar"),
    SPELLED(21, INTEGER, "int2", "smallint"),
    PLAIN(2950, UUID, "uuid"),
    PLAIN(3802, JSONB, "jsonb"),
    PLAIN(1083, ALONE, "time"),
    PLAIN(1266, ALONE, "timetz"),
    PLAIN(17, ALONE, "bytea"),
    PLAIN(790, ALONE, "money"),
    PLAIN(869, ALONE, "inet"),
    PLAIN(650, ALONE, "cidr"),
    PLAIN(829, ALONE, "macaddr"),
    PLAIN(774, ALONE, "macaddr8"),
    PLAIN(19, OTHER, "name"),
    SPELLED(18, OTHER, "char", "\"char\""),
    SPELLED(1560, OTHER, "bit", "\"bit\""),
    PLAIN(1562, OTHER, "varbit"),
    PLAIN(3614, TSVECTOR, "tsvector"),
    PLAIN(3615, OTHER, "tsquery"),
    PLAIN(3904, OTHER, "int4range"),
    PLAIN(3926, OTHER, "int8range"),
    PLAIN(3906, OTHER, "numrange"),
    PLAIN(3908, OTHER, "tsrange"),
    PLAIN(3910, OTHER, "tstzrange"),
    PLAIN(3912, OTHER, "daterange"),
    PLAIN(4451, OTHER, "int4multirange"),
    PLAIN(4536, OTHER, "int8multirange"),
    PLAIN(4532, OTHER, "nummultirange"),
    PLAIN(4533, OTHER, "tsmultirange"),
    PLAIN(4534, OTHER, "tstzmultirange"),
    PLAIN(4535, OTHER, "datemultirange"),
    UNGROUPABLE(114, "json"),
    UNGROUPABLE(4072, "jsonpath"),
    UNGROUPABLE(2249, "record"),
    UNGROUPABLE(600, "point"),
    UNGROUPABLE(601, "lseg"),
    UNGROUPABLE(602, "path"),
    UNGROUPABLE(603, "box"),
    UNGROUPABLE(604, "polygon"),
    UNGROUPABLE(628, "line"),
    UNGROUPABLE(718, "circle"),
};

const qg_type *qg_builtin_type(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++)
        if (strcmp(types[i]->name, name) == 0)
            return types[i];
    return NULL;
}

int64_t qg_largest_integer(const qg_type *integer)
{
    if (integer->oid == qg_type_int8.oid)
        return INT64_MAX;
    return integer->oid == qg_type_int4.oid ? INT32_MAX : INT16_MAX;
}
