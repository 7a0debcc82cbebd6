#include "ask/selection.h"

#include "ask/relevance.h"
#include "ask/schema_text.h"

enum {
    /* No tokenizer does better on a schema, so longer text need not be counted to know that it is too long.
     */
    MOST_BYTES_A_TOKEN = 8,
    /* Descriptions triple a table's cost, so only the best tables, in this much of the room, keep theirs. */
    DESCRIBED_PERCENT = 35,
    /* How many tables may be passed over for smaller ones. */
    MOST_MISSES = 8
};

typedef struct {
    const qg_view *view;
    qg_model *model;
    qg_buf text;
    int room;
    int used;
} packing;

/* Keeps what was appended since `mark` if the total stays within `ceiling`. QG_REFUSED takes it back. */
static qg_status keep_within(packing *pack, size_t mark, int ceiling, qg_error *err)
{
    int tokens = ceiling + 1;
    if (pack->text.overflowed)
        return QG_REFUSED;
    if (pack->text.length - mark <= (size_t)MAX(ceiling, 0) * MOST_BYTES_A_TOKEN)
        QG_TRY(qg_model_count_tokens(&tokens, pack->model, qg_buf_text(&pack->text) + mark, err));
    if (pack->used + tokens > ceiling) {
        pack->text.length = mark;
        return QG_REFUSED;
    }
    pack->used += tokens;
    return QG_OK;
}

static qg_status pack_whole(packing *pack, qg_error *err)
{
    size_t hopeless = (size_t)MAX(pack->room, 0) * MOST_BYTES_A_TOKEN;
    for (size_t i = 0; i < pack->view->tables->len && pack->text.length <= hopeless; i++)
        qg_write_table(&pack->text, pack->view, pack->view->tables->pdata[i], true);
    qg_write_glossary(&pack->text, pack->view->glossary);
    return keep_within(pack, 0, pack->room, err);
}

static qg_status pack_table(packing *pack, const qg_table *table, bool with_descriptions, qg_error *err)
{
    size_t mark = pack->text.length;
    qg_write_table(&pack->text, pack->view, table, with_descriptions);
    int ceiling = with_descriptions ? (int)((int64_t)pack->room * DESCRIBED_PERCENT / 100) : pack->room;
    return keep_within(pack, mark, ceiling, err);
}

static qg_status pack_relevant(GPtrArray *kept, packing *pack, const char *topic, qg_error *err)
{
    g_autoptr(GPtrArray) glossary = qg_glossary_for(pack->view, topic);
    qg_buf_reset(&pack->text);
    qg_write_glossary(&pack->text, glossary);
    /* What a term means says which tables it needs. */
    g_autofree char *explained = g_strconcat(topic, " ", qg_buf_text(&pack->text), NULL);
    QG_TRY(keep_within(pack, 0, pack->room, err));

    g_autoptr(GPtrArray) ranked = qg_rank_tables(pack->view, explained);
    bool describing = true;
    for (size_t i = 0; i < ranked->len && i - kept->len <= MOST_MISSES; i++) {
        qg_status status = describing ? pack_table(pack, ranked->pdata[i], true, err) : QG_REFUSED;
        describing = status == QG_OK;
        if (status == QG_REFUSED)
            status = pack_table(pack, ranked->pdata[i], false, err);
        if (status == QG_OK)
            g_ptr_array_add(kept, ranked->pdata[i]);
        else if (status != QG_REFUSED || i == 0)
            return status;
    }
    return QG_OK;
}

qg_status qg_select_schema(qg_selection *out, const qg_view *view, qg_model *model, const char *topic,
                           int room, qg_error *err)
{
    packing pack = {.view = view, .model = model, .text = QG_BUF(QG_MAX_SCHEMA_BYTES), .room = room};
    qg_status status = pack_whole(&pack, err);
    out->is_whole = status == QG_OK;
    out->tables = out->is_whole ? g_ptr_array_ref(view->tables) : g_ptr_array_new();
    if (status == QG_REFUSED)
        status = pack_relevant(out->tables, &pack, topic, err);
    out->text = g_strdup(qg_buf_text(&pack.text));
    qg_buf_free(&pack.text);
    if (status != QG_REFUSED)
        return status;
    qg_fail(err, QG_INVALID, "prompt_too_long",
            "the prompt has %d tokens for the schema, too few for the table that the question needs most",
            MAX(room, 0));
    return qg_hint(err, "Raise model.context_length or ask.schema_tokens, or lower ask.max_tokens.");
}

void qg_selection_clear(qg_selection *selection)
{
    g_clear_pointer(&selection->text, g_free);
    g_clear_pointer(&selection->tables, g_ptr_array_unref);
}
