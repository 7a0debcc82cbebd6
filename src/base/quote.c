#include "base/quote.h"

static void add_quoted(qg_buf *buf, const char *text, char quote, const char *doubled)
{
    qg_buf_putc(buf, quote);
    for (;;) {
        size_t plain = strcspn(text, doubled);
        qg_buf_add(buf, text, plain);
        if (!text[plain])
            break;
        qg_buf_putc(buf, text[plain]);
        qg_buf_putc(buf, text[plain]);
        text += plain + 1;
    }
    qg_buf_putc(buf, quote);
}

void qg_buf_sql_string(qg_buf *buf, const char *text)
{
    if (strchr(text, '\\'))
        qg_buf_putc(buf, 'E');
    add_quoted(buf, text, '\'', "'\\");
}

void qg_buf_sql_name(qg_buf *buf, const char *name)
{
    add_quoted(buf, name, '"', "\"");
}

void qg_buf_array_item(qg_buf *buf, const char *item)
{
    qg_buf_putc(buf, '"');
    for (; *item; item++) {
        if (*item == '"' || *item == '\\')
            qg_buf_putc(buf, '\\');
        qg_buf_putc(buf, *item);
    }
    qg_buf_putc(buf, '"');
}
