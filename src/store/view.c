/* The audit as one reader may see it. */
#include "store/id.h"
#include "store/select.h"

static bool has_history(const qg_audit_reader *reader)
{
    return !reader || (reader->caller->user && *reader->caller->user);
}

/* Narrows a filter to one caller's records; a NULL owner leaves it as it is. */
static qg_audit_filter owned_by(qg_audit_filter filter, const qg_caller *owner)
{
    if (owner) {
        filter.tenant = owner->tenant ? owner->tenant : "";
        filter.user = owner->user ? owner->user : "";
    }
    return filter;
}

static bool has_same_groups(const qg_audit_reader *reader, const char *const *entry)
{
    qg_arena arena = {0};
    bool is_same = g_strcmp0(qg_entry_groups(&arena, reader->caller), entry[QG_FIELD_GROUPS]) == 0;
    qg_arena_free(&arena);
    return is_same;
}

/* Rows were theirs to see under the groups and policy of that day, and may not be under any others. */
static bool has_same_access(const qg_audit_reader *reader, const char *const *entry)
{
    return has_same_groups(reader, entry) && reader->policy_digest &&
           g_strcmp0(reader->policy_digest, entry[QG_FIELD_POLICY_DIGEST]) == 0;
}

typedef struct {
    qg_buf *out;
    const qg_audit_reader *reader;
} showing;

static void show_entry(void *data, const char *const *entry)
{
    const showing *show = data;
    const qg_audit_reader *reader = show->reader;
    qg_entry_view view = {.hides_scoped_sql = reader && !reader->may_inspect,
                          .hides_data = reader && !has_same_access(reader, entry)};
    const char *shown[QG_FIELD_COUNT];
    memcpy((void *)shown, (const void *)entry, sizeof shown);
    /* The words of a failure are the operator's: they may name hosts and roles, or quote a model's server. */
    if (reader && strcmp(entry[QG_FIELD_STATUS], "failed") == 0)
        shown[QG_FIELD_MESSAGE] = shown[QG_FIELD_ATTEMPTS] = NULL;
    qg_entry_json(show->out, shown, view);
}

qg_status qg_audit_show(qg_buf *out, qg_store *store, const qg_audit_reader *reader, const char *id,
                        qg_error *err)
{
    if (!has_history(reader))
        return qg_audit_not_found(err);
    return qg_audit_select_one(store, owned_by((qg_audit_filter){0}, reader ? reader->caller : NULL), id,
                               &(qg_row_visitor){show_entry, &(showing){out, reader}}, err);
}

/* A caller chooses how long their SQL is, and a page of it could take hundreds of megabytes. */
enum { CALLERS_PAGE_BYTES = 1 << 20 };

typedef struct {
    qg_buf *out;
    int limit;
    size_t max_bytes;
    int seen;
    char last_id[QG_ID_SIZE];
} listing;

static void list_entry(void *data, const char *const *entry)
{
    listing *list = data;
    if (++list->seen > list->limit)
        return;
    qg_buf_puts(list->out, list->seen > 1 ? "," : "");
    qg_entry_json(list->out, entry, (qg_entry_view){.is_summary = true});
    g_strlcpy(list->last_id, entry[QG_FIELD_ID], sizeof list->last_id);
    if (list->out->length >= list->max_bytes)
        list->limit = list->seen;
}

qg_status qg_audit_list(qg_buf *out, qg_store *store, const qg_audit_reader *reader,
                        const qg_audit_filter *filter, int limit, qg_error *err)
{
    listing list = {.out = out,
                    .limit = CLAMP(limit, 1, G_MAXINT - 1),
                    .max_bytes = reader ? CALLERS_PAGE_BYTES : SIZE_MAX};
    /* One more than asked for tells whether there is a next page. */
    qg_audit_query query = {.limit = list.limit + 1, .is_summary = true};
    if (filter)
        query.filter = *filter;
    query.filter = owned_by(query.filter, reader ? reader->caller : NULL);
    qg_buf_puts(out, "{\"records\":[");
    query.filter.is_final = reader != NULL;
    if (has_history(reader))
        QG_TRY(qg_audit_select(store, &query, &(qg_row_visitor){list_entry, &list}, err));
    qg_buf_puts(out, "],\"next\":");
    qg_buf_json(out, list.seen > list.limit ? list.last_id : NULL);
    qg_buf_putc(out, '}');
    return QG_OK;
}

typedef struct {
    qg_audit_turn *turn;
    const qg_audit_reader *reader;
} following;

static void keep_turn(void *data, const char *const *entry)
{
    const following *follow = data;
    /* With no user, only their groups tell two callers of a tenant apart. */
    bool is_own = has_history(follow->reader) || has_same_groups(follow->reader, entry);
    if (is_own && strcmp(entry[QG_FIELD_STATUS], "answered") == 0 &&
        strcmp(entry[QG_FIELD_KIND], "search") != 0)
        *follow->turn = (qg_audit_turn){g_strdup(entry[QG_FIELD_QUESTION]), g_strdup(entry[QG_FIELD_SQL]),
                                        g_strdup(entry[QG_FIELD_FOLLOWS])};
}

qg_status qg_audit_find_turn(qg_audit_turn *out, qg_store *store, const qg_caller *caller, const char *id,
                             qg_error *err)
{
    *out = (qg_audit_turn){0};
    following follow = {out, &(qg_audit_reader){.caller = caller}};
    QG_TRY(qg_audit_select_one(store, owned_by((qg_audit_filter){0}, caller), id,
                               &(qg_row_visitor){keep_turn, &follow}, err));
    return out->sql ? QG_OK : qg_audit_not_found(err);
}

void qg_audit_turn_clear(qg_audit_turn *turn)
{
    g_free(turn->question);
    g_free(turn->sql);
    g_free(turn->follows);
    *turn = (qg_audit_turn){0};
}
