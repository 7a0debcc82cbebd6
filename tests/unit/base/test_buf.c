#include "unit.h"

#include <jansson.h>

#include "base/buf.h"

static void expect_round_trip(const char *text, size_t length)
{
    g_auto(qg_buf) json = QG_BUF(1024);
    qg_buf_json_bytes(&json, text, length);
    json_auto_t *read = json_loads(qg_buf_text(&json), JSON_DECODE_ANY | JSON_ALLOW_NUL, NULL);
    assert_non_null(read);
    assert_int_equal(json_string_length(read), length);
    assert_memory_equal(json_string_value(read), text, length);
}

/* The text is scanned by words and then by bytes, so each place is a case of its own. */
static void any_character_survives_in_any_place(G_GNUC_UNUSED void **state)
{
    for (gunichar c = 0; c < 0x100; c++) {
        for (size_t at = 0; at < 18; at++) {
            char text[] = "nineteen characters";
            g_unichar_to_utf8(c, text + at);
            expect_round_trip(text, sizeof text - 1);
        }
    }
}

static void only_what_json_forbids_is_escaped(G_GNUC_UNUSED void **state)
{
    g_auto(qg_buf) json = QG_BUF(1024);
    qg_buf_json(&json, "Zürich / \x7f \"東京\"\\\r\n\t");
    assert_string_equal(qg_buf_text(&json), "\"Zürich / \x7f \\\"東京\\\"\\\\\\u000d\\n\\t\"");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_character_survives_in_any_place),
        cmocka_unit_test(only_what_json_forbids_is_escaped),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
