/* Prints the fixed messages of a local model's rewriting prompt as JSON, for the peers to be given. */
#include "search/rewrite_prompt.h"

#include <jansson.h>

int main(void)
{
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    qg_rewrite_task task = {
        .question = "none", .max_queries = 3, .year = g_date_time_get_year(now), .is_local = true};
    qg_arena arena = {0};
    qg_prompt prompt = qg_rewrite_prompt(&arena, &task);
    json_auto_t *messages = json_pack("[{ss ss}]", "role", "system", "content", prompt.system);
    for (size_t i = 0; i < prompt.fixed_messages; i++) {
        const char *role = prompt.messages[i].role == QG_ROLE_USER ? "user" : "assistant";
        json_array_append_new(messages,
                              json_pack("{ss ss}", "role", role, "content", prompt.messages[i].text));
    }
    qg_arena_free(&arena);
    return json_dumpf(messages, stdout, 0) != 0;
}
