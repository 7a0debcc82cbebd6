#include "setup/names.h"

/* An underscore at either end of a mark makes that end a word's. */
static bool has_mark(const char *words, const char *const *marks)
{
    g_autofree char *padded = g_strconcat("_", words, "_", NULL);
    for (; *marks; marks++)
        if (strstr(padded, *marks))
            return true;
    return false;
}

static bool is_named(const char *words, const char *const *names)
{
    return g_strv_contains(names, words);
}

bool qg_looks_like_group(const qg_survey_column *column)
{
    if (column->holds_ids && column->is_array &&
        is_named(column->words, QG_KEYS("acl", "readers", "viewers", "visible_to")))
        return true;
    return is_named(column->words,
                    QG_KEYS("access_group", "access_groups", "access_group_id", "access_group_ids",
                            "acl_group", "acl_groups", "allowed_groups", "allowed_group_ids",
                            "permission_group", "security_group", "visibility_group", "visible_to_groups"));
}

bool qg_might_be_group(const qg_survey_column *column)
{
    return column->holds_ids &&
           is_named(column->words, QG_KEYS("group", "group_id", "group_ids", "group_name", "groups", "team",
                                           "team_id", "department", "department_id", "visible_to", "acl"));
}

bool qg_might_be_owner(const qg_survey_column *column)
{
    return column->holds_ids && !column->is_array &&
           is_named(column->words, QG_KEYS("owner", "owner_id", "author", "author_id", "user_id"));
}

bool qg_looks_like_actor(const qg_survey_column *column)
{
    return g_str_has_suffix(column->words, "_by") || strstr(column->words, "_by_");
}

bool qg_looks_like_bookmark(const qg_survey_column *column)
{
    g_autofree char *first_word = g_strndup(column->words, strcspn(column->words, "_"));
    return is_named(first_word, QG_KEYS("active", "current", "default", "last", "latest", "preferred",
                                        "primary", "selected"));
}

bool qg_looks_like_people(const qg_survey_table *table)
{
    return is_named(table->words, QG_KEYS("users", "user", "app_users", "auth_user", "agents", "members",
                                          "people", "employees", "staff", "profiles"));
}

bool qg_table_looks_secret(const qg_survey_table *table)
{
    /* A session's id is often the cookie itself; a chat's or a training's session is no secret. */
    return has_mark(table->words, QG_KEYS("_secret_", "_secrets_", "credential", "password", "tokens_",
                                          "api_key", "apikey", "access_key", "_totp")) ||
           g_str_has_suffix(table->words, "token") ||
           is_named(table->words, QG_KEYS("session", "sessions", "user_session", "user_sessions",
                                          "auth_session", "auth_sessions"));
}

bool qg_looks_like_soft_delete(const qg_survey_column *column)
{
    if (column->is_array)
        return false;
    if (column->category == 'B')
        return is_named(column->words,
                        QG_KEYS("deleted", "is_deleted", "removed", "is_removed", "soft_deleted"));
    return column->category == 'D' && !column->is_not_null &&
           is_named(column->words,
                    QG_KEYS("deleted", "deleted_at", "deleted_on", "deleted_date", "date_deleted",
                            "deleted_time", "delete_time", "soft_deleted_at", "removed_at", "discarded_at"));
}

/* A `stripe_key` opens something. A key that only finds or sorts rows is a foreign key, or says so. */
static bool is_access_key(const qg_survey_column *column)
{
    const char *words = column->words;
    if (column->target || column == column->table->tenant)
        return false;
    return has_mark(words, QG_KEYS("_key_", "_keys_")) && !g_str_has_suffix(words, "_id") &&
           !has_mark(words, QG_KEYS("_sort_key", "_partition_key", "_cache_key", "_idempotency_key",
                                    "_foreign_key"));
}

bool qg_looks_like_secret(const qg_survey_column *column)
{
    static const char *const marks[] = {
        "password", "passwd", "passphrase", "passcode", "_pass_", "_pw_", "_pwd", "secret_", "secrets_",
        "secretkey", "accesskey", "token_", "hash_", "_hashed_", "_digest_", "_salt_", "credential",
        "encrypted", "_cipher", "_cookie", "apikey", "api_key", "access_key", "private_key", "privatekey",
        "signing_key", "_auth_key", "encryption_key", "license_key", "session_key", "_session_id_",
        "_ssh_key", "_otp_", "_totp_", "_mfa_", "_2fa_", "two_factor", "recovery_code", "backup_code",
        "reset_code", "verification_code", "security_answer", "_pin_", "_jwt_", "_ssn", "social_security",
        "national_id", "_tax_id", "passport", "_iban_", "card_number", "credit_card", "_cc_num", "_cvv",
        "_cvc", "account_number", "routing_number", "bank_account", "_dsn_", "connection_string",
        "access_tokens", "database_url", "_db_url", "webhook_url", "invite_code", "invitation_code",
        "access_code", "confirmation_code", "_authorization_", "_headers_", "auth_tokens",
        /* A change log copies whole rows, secrets and all. */
        "audited_changes", "object_changes", "_old_values_", "_new_values_", NULL};
    /* When a password changed, whether there is one, and how many tokens were used give nothing away. */
    if (column->category == 'B' || column->category == 'D' || g_str_has_suffix(column->words, "_count"))
        return false;
    for (const qg_survey_column **source = column->sources; *source; source++)
        if (qg_looks_like_secret(*source))
            return true;
    bool is_number = column->category == 'N';
    return has_mark(column->words, marks) ||
           (!is_number && (has_mark(column->words, QG_KEYS("tokens_")) || is_access_key(column)));
}
