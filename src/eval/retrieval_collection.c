#include "eval/retrieval_collection.h"

#include <errno.h>
#include <stdio.h>

#include "base/question.h"

/* Takes a trimmed line that is not blank. The file and line are added to its error. */
typedef qg_status (*line_reader)(json_t *into, const char *line, qg_error *err);

static qg_status fail(qg_error *err, const char *message)
{
    return qg_fail(err, QG_INVALID, "invalid_collection", "%s", message);
}

static qg_status read_lines(json_t *into, const char *path, line_reader read_line, qg_error *err)
{
    g_autofree char *text = NULL;
    gsize length;
    g_autoptr(GError) failure = NULL;
    if (!g_file_get_contents(path, &text, &length, &failure))
        return fail(err, failure->message);
    if (!g_utf8_validate_len(text, length, NULL))
        return qg_fail(err, QG_INVALID, "invalid_collection", "%s is not UTF-8", path);

    size_t number = 1;
    for (char *rest = g_str_has_prefix(text, "\uFEFF") ? g_utf8_next_char(text) : text; rest; number++) {
        const char *line = g_strstrip(strsep(&rest, "\n"));
        if (*line && read_line(into, line, err) != QG_OK)
            return qg_fail(err, QG_INVALID, "invalid_collection", "%s:%zu: %s", path, number, err->message);
    }
    return QG_OK;
}

static qg_status read_object(json_t **out, const char *line, qg_error *err)
{
    json_error_t failure;
    *out = json_loads(line, JSON_REJECT_DUPLICATES, &failure);
    return *out ? QG_OK : qg_fail(err, QG_INVALID, "invalid_collection", "not JSON: %s", failure.text);
}

static qg_status read_query(json_t *queries, const char *line, qg_error *err)
{
    json_auto_t *query = NULL;
    QG_TRY(read_object(&query, line, err));
    const char *id;
    const char *text;
    if (json_unpack(query, "{s:s, s:s}", "_id", &id, "text", &text) != 0)
        return fail(err, "a query needs the strings \"_id\" and \"text\"");
    if (json_object_get(queries, id))
        return fail(err, "an earlier query has the same \"_id\"");
    g_autofree char *question = NULL;
    QG_TRY(qg_question_clean(&question, text, err));
    json_object_set_new(queries, id, json_pack("{s:s, s:{}}", "question", question, "gains"));
    return QG_OK;
}

static qg_status read_judgment(json_t *queries, const char *line, qg_error *err)
{
    g_auto(GStrv) fields = g_strsplit(line, "\t", -1);
    gint64 gain;
    if (g_strv_length(fields) == 3 && g_ascii_strcasecmp(fields[0], "query-id") == 0)
        return QG_OK;
    if (g_strv_length(fields) != 3 ||
        !g_ascii_string_to_signed(g_strstrip(fields[2]), 10, -100, 100, &gain, NULL))
        return fail(err, "expected a query id, a document id and a whole score, with tabs between them");
    json_t *query = json_object_get(queries, g_strstrip(fields[0]));
    if (!query)
        return qg_fail(err, QG_INVALID, "invalid_collection", "queries.jsonl has no query %s", fields[0]);
    if (gain > 0)
        json_object_set_new(json_object_get(query, "gains"), g_strstrip(fields[1]), json_integer(gain));
    return QG_OK;
}

qg_status qg_collection_read(json_t **out, const char *folder, qg_error *err)
{
    g_autofree char *queries_path = g_build_filename(folder, "queries.jsonl", NULL);
    g_autofree char *only_split = g_build_filename(folder, "qrels.tsv", NULL);
    g_autofree char *test_split = g_build_filename(folder, "qrels", "test.tsv", NULL);
    json_auto_t *queries = json_object();
    QG_TRY(read_lines(queries, queries_path, read_query, err));
    QG_TRY(read_lines(queries, g_file_test(test_split, G_FILE_TEST_EXISTS) ? test_split : only_split,
                      read_judgment, err));

    json_auto_t *judged = json_array();
    const char *id;
    json_t *query;
    json_object_foreach(queries, id, query) if (json_object_size(json_object_get(query, "gains")))
        json_array_append(judged, query);
    if (!json_array_size(judged))
        return qg_fail(err, QG_INVALID, "invalid_collection", "no query in %s has a relevant document",
                       folder);
    *out = json_incref(judged);
    return QG_OK;
}

static qg_status read_rewrites(json_t *saved, const char *line, qg_error *err)
{
    json_auto_t *entry = NULL;
    QG_TRY(read_object(&entry, line, err));
    const char *question;
    const char *model;
    json_t *queries;
    bool is_whole = json_unpack(entry, "{s:s, s:s, s:o}", "question", &question, "model", &model, "queries",
                                &queries) == 0 &&
                    json_is_array(queries);
    for (size_t i = 0; is_whole && i < json_array_size(queries); i++)
        is_whole = json_is_string(json_array_get(queries, i));
    if (!is_whole)
        return fail(err, "expected \"question\", \"model\" and a list of \"queries\"");
    json_object_set(saved, question, entry);
    return QG_OK;
}

qg_status qg_rewrites_read(json_t **out, const char *path, qg_error *err)
{
    json_auto_t *saved = json_object();
    if (path && g_file_test(path, G_FILE_TEST_EXISTS))
        QG_TRY(read_lines(saved, path, read_rewrites, err));
    *out = json_incref(saved);
    return QG_OK;
}

qg_status qg_rewrites_append(const char *path, const json_t *entry, qg_error *err)
{
    FILE *file = fopen(path, "a+e");
    if (!file)
        return qg_fail(err, QG_INVALID, "write_failed", "cannot write %s: %s", path, g_strerror(errno));
    bool lacks_newline = fseek(file, -1, SEEK_END) == 0 && fgetc(file) != '\n';
    g_autofree char *line = json_dumps(entry, 0);
    bool is_written =
        fseek(file, 0, SEEK_END) == 0 && fprintf(file, "%s%s\n", lacks_newline ? "\n" : "", line) > 0;
    if (fclose(file) != 0 || !is_written)
        return qg_fail(err, QG_UNAVAILABLE, "write_failed", "cannot write %s: %s", path, g_strerror(errno));
    return QG_OK;
}
