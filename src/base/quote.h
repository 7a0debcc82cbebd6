/* Text as SQL that means the same under either setting of standard_conforming_strings. */
#pragma once

#include "base/buf.h"

void qg_buf_sql_string(qg_buf *buf, const char *text);
/* Always quotes. */
void qg_buf_sql_name(qg_buf *buf, const char *name);
/* One item of an array's text, such as {"a","b"}. The whole then goes through qg_buf_sql_string. */
void qg_buf_array_item(qg_buf *buf, const char *item);
