#include "search/json.h"

#include "search/source.h"

void qg_write_rewriting(qg_buf *out, const qg_rewriting *rewriting)
{
    qg_buf_printf(out, "\"intent\":\"%s\",\"queries\":[", rewriting->intent);
    for (char **query = rewriting->queries; *query; query++) {
        qg_buf_puts(out, query == rewriting->queries ? "" : ",");
        qg_buf_json(out, *query);
    }
    qg_buf_printf(out, "],\"fallback\":%s", qg_is_fallback(rewriting) ? "true" : "false");
}

static void write_member(qg_buf *out, const char *name, const char *text)
{
    qg_buf_printf(out, ",\"%s\":", name);
    qg_buf_json(out, text);
}

void qg_write_sources(qg_buf *out, const GPtrArray *hits)
{
    qg_buf_puts(out, "\"sources\":[");
    for (guint i = 0; i < hits->len; i++) {
        const qg_hit *hit = hits->pdata[i];
        qg_buf_printf(out, "%s{\"n\":%u", i ? "," : "", i + 1);
        write_member(out, "id", hit->id);
        write_member(out, "title", hit->title);
        write_member(out, "url", hit->url);
        write_member(out, "text", hit->text);
        char score[G_ASCII_DTOSTR_BUF_SIZE];
        qg_buf_printf(out, ",\"score\":%s}", g_ascii_formatd(score, sizeof score, "%.4f", hit->score));
    }
    qg_buf_putc(out, ']');
}

/* A warning reaches callers over HTTP too, who should not learn a service's address or a file's path. */
static const char *public_message(const qg_error *warning)
{
    if (warning->status == QG_REFUSED)
        return warning->message;
    if (strcmp(warning->code, "model_timeout") == 0)
        return "the model did not reply in time";
    if (strcmp(warning->code, "token_budget") == 0)
        return "the model spent its whole token budget on reasoning";
    if (g_str_has_prefix(warning->code, "prompt_"))
        return "the prompt does not fit the model's context";
    return "the model is unavailable";
}

void qg_write_warnings(qg_buf *out, const qg_error *const *warnings)
{
    const char *separator = "";
    qg_buf_puts(out, "\"warnings\":[");
    for (; *warnings; warnings++) {
        if ((*warnings)->status == QG_OK)
            continue;
        qg_buf_printf(out, "%s{\"code\":\"%s\"", separator, (*warnings)->code);
        write_member(out, "message", public_message(*warnings));
        qg_buf_putc(out, '}');
        separator = ",";
    }
    qg_buf_putc(out, ']');
}
