/*
 * The template is applied to placeholders, and only its own text may hold control tokens. Otherwise a
 * question that spelled <|im_end|> could end its turn and speak as the system.
 */
#include "model/llama/chat.h"

#include <string.h>

#define PLACEHOLDER "\x1A"

typedef struct writer {
    const struct llama_vocab *vocab;
    qg_tokens *tokens;
    GString *text; /* since the last control token: tokenized as one, as the model saw it in training */
} writer;

static GArray *list_turns(const qg_prompt *prompt)
{
    GArray *turns = g_array_new(false, false, sizeof(llama_chat_message));
    if (prompt->system)
        g_array_append_vals(turns, &(llama_chat_message){"system", PLACEHOLDER}, 1);
    for (size_t i = 0; i < prompt->message_count; i++) {
        const char *role = prompt->messages[i].role == QG_ROLE_USER ? "user" : "assistant";
        g_array_append_vals(turns, &(llama_chat_message){role, PLACEHOLDER}, 1);
    }
    return turns;
}

/* The template's text before each message and after the last, or NULL. */
static char **split_template(const struct llama_model *model, const qg_prompt *prompt)
{
    g_autoptr(GArray) turns = list_turns(prompt);
    const llama_chat_message *chat = &g_array_index(turns, llama_chat_message, 0);
    const char *template = llama_model_chat_template(model, NULL);
    int length = llama_chat_apply_template(template, chat, turns->len, true, NULL, 0);
    if (length < 0)
        return NULL;
    g_autofree char *text = g_malloc0(length + 1);
    llama_chat_apply_template(template, chat, turns->len, true, text, length);
    g_auto(GStrv) parts = g_strsplit(text, PLACEHOLDER, -1);
    return g_strv_length(parts) == turns->len + 1 ? g_steal_pointer(&parts) : NULL;
}

static void flush(writer *w)
{
    qg_tokens_add_text(w->tokens, w->vocab, w->text->str, w->text->len);
    g_string_truncate(w->text, 0);
}

static void write_markup(writer *w, const char *markup)
{
    g_autoptr(qg_tokens) parsed = qg_tokens_new();
    qg_tokens_add_markup(parsed, w->vocab, markup, strlen(markup));
    for (size_t i = 0; i < parsed->len; i++) {
        llama_token token = *qg_token_at(parsed, i);
        const char *spelling = llama_vocab_get_text(w->vocab, token);
        const char *found = llama_vocab_is_control(w->vocab, token) ? strstr(markup, spelling) : NULL;
        if (!found)
            continue;
        g_string_append_len(w->text, markup, found - markup);
        flush(w);
        g_array_append_val(w->tokens, token);
        markup = found + strlen(spelling);
    }
    g_string_append(w->text, markup);
}

/* The tokens that the prompt would have if it ended here. */
static qg_tokens *tokens_so_far(const writer *w)
{
    qg_tokens *tokens = g_array_copy(w->tokens);
    qg_tokens_add_text(tokens, w->vocab, w->text->str, w->text->len);
    return tokens;
}

qg_status qg_chat_tokenize(qg_tokens *tokens, size_t *fixed, const struct llama_model *model,
                           const qg_prompt *prompt, qg_error *err)
{
    g_auto(GStrv) parts = split_template(model, prompt);
    if (!parts) {
        qg_fail(err, QG_UNAVAILABLE, "model_unavailable",
                "libllama does not know this model's chat template");
        return qg_hint(err, "Run the model with llama-server, and give its `url` instead.");
    }
    g_autoptr(GString) text = g_string_new(NULL);
    writer w = {llama_model_get_vocab(model), tokens, text};
    if (llama_vocab_get_add_bos(w.vocab))
        g_array_append_vals(tokens, &(llama_token){llama_vocab_bos(w.vocab)}, 1);
    char **part = parts;
    if (prompt->system) {
        write_markup(&w, *part++);
        g_string_append(text, prompt->system);
    }
    g_autoptr(qg_tokens) prefix = NULL;
    for (size_t i = 0; i < prompt->message_count; i++) {
        write_markup(&w, *part++);
        if (i == prompt->fixed_messages)
            prefix = tokens_so_far(&w);
        g_string_append(text, prompt->messages[i].text);
    }
    write_markup(&w, *part);
    flush(&w);
    *fixed = prefix ? qg_tokens_common(prefix, tokens, G_MAXSIZE) : 0;
    return QG_OK;
}
