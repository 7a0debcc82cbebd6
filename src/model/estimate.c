#include "model/estimate.h"

#include <glib.h>

enum { SPACE, LETTER, DIGIT, MARK };

static int kind_of(char byte)
{
    if (g_ascii_isalpha(byte) || (byte & 0x80))
        return LETTER;
    if (g_ascii_isdigit(byte))
        return DIGIT;
    return byte == ' ' ? SPACE : MARK;
}

void qg_estimate_add(qg_estimate *estimate, const char *text, size_t length)
{
    for (size_t i = 0; i < length; i++) {
        int kind = kind_of(text[i]);
        estimate->words += kind != estimate->last_kind && (kind == LETTER || kind == DIGIT);
        estimate->marks += kind == MARK;
        estimate->digits += kind == DIGIT;
        estimate->last_kind = kind;
    }
    estimate->bytes += length;
}

size_t qg_estimate_least(const qg_estimate *estimate)
{
    return MAX(estimate->words * 9 / 10, estimate->bytes / 16);
}

size_t qg_estimate_most(const qg_estimate *estimate)
{
    return MAX(estimate->words * 5 / 4 + estimate->marks + estimate->digits, (estimate->bytes + 2) / 3);
}
