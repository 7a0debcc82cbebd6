#include "ask/prompt.h"

#include <string.h>

#include "ask/examples.h"
#include "ask/extract.h"
#include "ask/grammar.h"
#include "ask/lessons.h"

enum { TEMPLATE_TOKENS = 8, CORRECTION_TOKENS = 256 };

static const char rules[] =
    "You translate questions into PostgreSQL. Reply with one SELECT statement and nothing else.\n"
    "Use only the tables and columns below, and no more tables than the question needs. "
    "They hold only this user's rows, so never filter by tenant.\n"
    "If no column holds what the question asks for, reply " QG_DECLINE ".\n";

static void add_message(qg_ask_prompt *out, qg_role role, const char *text)
{
    qg_message message = {role, text};
    g_array_append_val(out->messages, message);
}

/* The reply is shown as the grammar wants it, with one semicolon. */
static const char *as_reply(qg_arena *text, const char *sql)
{
    char *reply = g_strstrip(qg_arena_strdup(text, sql));
    return qg_arena_printf(text, "%s%s", reply, g_str_has_suffix(reply, ";") ? "" : ";");
}

static void add_exchange(qg_ask_prompt *out, const char *question, const char *sql)
{
    add_message(out, QG_ROLE_USER, question);
    add_message(out, QG_ROLE_ASSISTANT, as_reply(&out->text, sql));
}

static bool any_name_holds(const qg_view *view, const char *word)
{
    for (size_t i = 0; i < view->tables->len; i++) {
        const qg_table *table = view->tables->pdata[i];
        if (strcasestr(table->name, word))
            return true;
        for (size_t j = 0; j < table->column_count; j++)
            if (strcasestr(table->columns[j].name, word))
                return true;
    }
    return false;
}

/* Left out of a schema that may really be about `subject`, where it would teach the wrong thing. */
static void add_declined(qg_ask_prompt *out, const qg_view *view, const char *subject, const char *question)
{
    if (any_name_holds(view, subject))
        return;
    add_message(out, QG_ROLE_USER, question);
    add_message(out, QG_ROLE_ASSISTANT, QG_DECLINE);
}

/*
 * Small models follow an example where they ignore a rule. They seldom decline unless the last examples do:
 * here one for a missing column and one for a missing table.
 */
static void add_built_in_examples(qg_ask_prompt *out, const qg_view *view)
{
    const qg_table *table = view->tables->pdata[0];
    const char *limit = view->knowledge->policy->refuses_missing_limit ? " LIMIT 1" : "";
    add_exchange(out, qg_arena_printf(&out->text, "How many rows are in %s?", table->name),
                 qg_arena_printf(&out->text, "SELECT COUNT(*) FROM %s%s", table->short_sql, limit));
    add_declined(out, view, "shoe",
                 qg_arena_printf(&out->text, "What is the shoe size of each %s?", table->name));
    add_declined(out, view, "permit", "How many parking permits are there?");
}

static void add_messages(qg_ask_prompt *out, const qg_view *view, const qg_history *history,
                         const char *question)
{
    add_built_in_examples(out, view);
    out->prompt.fixed_messages = out->messages->len;

    bool is_fixed;
    g_autoptr(GPtrArray) examples = qg_choose_examples(&is_fixed, view, question);
    for (size_t i = 0; i < examples->len; i++) {
        const qg_verified *pair = examples->pdata[i];
        add_exchange(out, pair->question, pair->sql);
    }
    if (is_fixed)
        out->prompt.fixed_messages = out->messages->len;

    for (size_t i = history->count; i-- > 0;) {
        const qg_audit_turn *turn = &history->turns[i];
        add_exchange(out, turn->question ? turn->question : "Repeat my last query.", turn->sql);
    }
    add_message(out, QG_ROLE_USER, question);
}

static const char *today(qg_arena *text, const char *time_zone)
{
    g_autoptr(GTimeZone) zone = g_time_zone_new_identifier(time_zone);
    /* The database is the judge of a zone's name, and refuses to run the query under one that it lacks. */
    g_autoptr(GDateTime) now = zone ? g_date_time_new_now(zone) : g_date_time_new_now_utc();
    g_autofree char *date = g_date_time_format(now, "%F");
    return qg_arena_strdup(text, date);
}

static const char *system_text(qg_arena *text, const qg_view *view, const char *schema, const char *date)
{
    const qg_policy *policy = view->knowledge->policy;
    const char *instructions = view->knowledge->settings->instructions;
    const char *limit =
        policy->refuses_missing_limit
            ? qg_arena_printf(text, "End every query with a LIMIT of %d or less.\n", policy->max_rows)
            : "";
    return qg_arena_printf(text, "%s%s%s\n%s\nToday is %s.", rules, limit,
                           instructions ? qg_arena_printf(text, "%s\n", instructions) : "", schema, date);
}

/* What the context has left once the prompt so far, a reply and a correction are in it. */
static qg_status room_left(int *out, const qg_ask_prompt *built, const qg_ask_settings *settings,
                           qg_model *model, qg_error *err)
{
    g_autoptr(GString) rest = g_string_new(built->prompt.system);
    for (size_t i = 0; i < built->messages->len; i++)
        g_string_append_printf(rest, "\n%s", g_array_index(built->messages, qg_message, i).text);

    int context;
    int tokens;
    QG_TRY(qg_model_context_length(&context, model, err));
    QG_TRY(qg_model_count_tokens(&tokens, model, rest->str, err));
    tokens += TEMPLATE_TOKENS * ((int)built->messages->len + 2);
    *out = context - tokens - settings->max_tokens - CORRECTION_TOKENS;
    return QG_OK;
}

/* They follow the first example, provided that they fit: the schema matters more. */
static qg_status add_lessons(qg_ask_prompt *out, const qg_view *view, qg_model *model, qg_error *err)
{
    enum { FIRST = 2 };
    qg_lesson lessons[QG_MOST_LESSONS];
    guint count = (guint)qg_write_lessons(lessons, &out->text, view);
    for (guint i = 0; i < count; i++) {
        qg_message exchange[] = {{QG_ROLE_USER, lessons[i].question},
                                 {QG_ROLE_ASSISTANT, as_reply(&out->text, lessons[i].sql)}};
        g_array_insert_vals(out->messages, FIRST + 2 * i, exchange, 2);
    }
    int room;
    QG_TRY(room_left(&room, out, view->knowledge->settings, model, err));
    if (room < 0)
        g_array_remove_range(out->messages, FIRST, 2 * count);
    else
        out->prompt.fixed_messages += 2 * (size_t)count;
    return QG_OK;
}

/* A follow-up such as "and by month?" names no table, but the turns before it do. */
static const char *topic_of(qg_arena *text, const qg_history *history, const char *question)
{
    return qg_arena_printf(text, "%s%s", question, qg_history_sql(text, history));
}

qg_status qg_ask_prompt_build(qg_ask_prompt *out, const qg_view *view, qg_model *model,
                              const qg_history *history, const char *question, const char *time_zone,
                              qg_error *err)
{
    const qg_ask_settings *settings = view->knowledge->settings;
    const char *date = today(&out->text, time_zone);
    out->messages = g_array_new(FALSE, FALSE, sizeof(qg_message));
    out->prompt.system = system_text(&out->text, view, "", date);
    add_messages(out, view, history, question);

    int room;
    QG_TRY(room_left(&room, out, settings, model, err));
    if (settings->schema_tokens)
        room = MIN(room, settings->schema_tokens);
    QG_TRY(qg_select_schema(&out->schema, view, model, topic_of(&out->text, history, question), room, err));
    if (out->schema.is_whole) {
        out->prompt.system = system_text(&out->text, view, out->schema.text, date);
        QG_TRY(add_lessons(out, view, model, err));
    } else {
        /* A choice of tables tells of its question, so it stays out of the prefix that is saved to disk. */
        g_array_index(out->messages, qg_message, out->messages->len - 1).text =
            qg_arena_printf(&out->text, "%s\n%s", out->schema.text, question);
    }

    out->grammar = qg_model_is_local(model) ? qg_sql_grammar(settings->constraint, out->schema.tables) : NULL;
    out->prompt.messages = &g_array_index(out->messages, qg_message, 0);
    out->prompt.message_count = out->messages->len;
    out->prompt.max_tokens = settings->max_tokens;
    out->prompt.grammar = out->grammar;
    return QG_OK;
}

void qg_ask_prompt_clear(qg_ask_prompt *prompt)
{
    qg_selection_clear(&prompt->schema);
    g_clear_pointer(&prompt->messages, g_array_unref);
    g_free(prompt->grammar);
    qg_arena_free(&prompt->text);
}
