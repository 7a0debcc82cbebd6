#include "setup/names.h"

static bool is_named(const char *words, const char *const *names)
{
    return g_strv_contains(names, words);
}

bool qg_looks_like_group(const qg_survey_column *column)
{
    if (column->holds_ids && column->is_array &&
        is_named(column->words, QG_KEYS("acl", "readers", "viewers", "visible_to")))
        return true;
    return column->holds_ids &&
           is_named(column->words,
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

bool qg_looks_like_people(const qg_survey_table *table)
{
    return is_named(table->words, QG_KEYS("users", "user", "app_users", "auth_user", "agents", "members",
                                          "people", "employees", "staff", "profiles"));
}

bool qg_table_looks_secret(const qg_survey_table *table)
{
    g_auto(GStrv) words = g_strsplit(table->words, "_", -1);
    for (char **word = words; *word; word++)
        if (is_named(*word, QG_KEYS("secret", "secrets", "credential", "credentials", "password", "passwords",
                                    "tokens")))
            return true;
    return strstr(table->words, "api_key") != NULL;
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

bool qg_looks_like_secret(const qg_survey_column *column)
{
    /* An underscore at either end makes that end a word's. */
    static const char *const marks[] = {"password",
                                        "passwd",
                                        "passphrase",
                                        "passcode",
                                        "_pass_",
                                        "_pw_",
                                        "_pwd",
                                        "secret_",
                                        "secrets_",
                                        "token_",
                                        "hash_",
                                        "_hashed_",
                                        "_digest_",
                                        "_salt_",
                                        "credential",
                                        "encrypted",
                                        "_cipher",
                                        "_cookie",
                                        "apikey",
                                        "api_key",
                                        "access_key",
                                        "private_key",
                                        "privatekey",
                                        "signing_key",
                                        "_auth_key",
                                        "encryption_key",
                                        "license_key",
                                        "session_key",
                                        "_session_id_",
                                        "_ssh_key",
                                        "_otp_",
                                        "_totp_",
                                        "_mfa_",
                                        "_2fa_",
                                        "two_factor",
                                        "recovery_code",
                                        "backup_code",
                                        "reset_code",
                                        "verification_code",
                                        "security_answer",
                                        "_pin_",
                                        "_jwt_",
                                        "_ssn",
                                        "social_security",
                                        "national_id",
                                        "_tax_id",
                                        "passport",
                                        "_iban_",
                                        "card_number",
                                        "credit_card",
                                        "_cc_num",
                                        "_cvv",
                                        "_cvc",
                                        "account_number",
                                        "routing_number",
                                        "bank_account",
                                        "_dsn_",
                                        "connection_string",
                                        "access_tokens",
                                        "auth_tokens"};
    /* When a password changed, whether there is one, and how many tokens were used give nothing away. */
    if (column->category == 'B' || column->category == 'D' || g_str_has_suffix(column->words, "_count"))
        return false;
    g_autofree char *words = g_strconcat("_", column->words, "_", NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(marks); i++)
        if (strstr(words, marks[i]))
            return true;
    return false;
}
