/* Mutates SQL by whole words and parenthesised groups, since few changes to single bytes still parse. */
#include "fuzz.h"

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed);
size_t LLVMFuzzerCustomCrossOver(const uint8_t *first, size_t first_size, const uint8_t *second,
                                 size_t second_size, uint8_t *out, size_t max_size, unsigned seed);

typedef struct {
    const uint8_t *start, *end;
} span;

static bool is_word(uint8_t byte)
{
    return g_ascii_isalnum(byte) || byte == '_' || byte == '.';
}

/* The end of the word, group or character that starts at `at`. */
static const uint8_t *item_end(const uint8_t *at, const uint8_t *end)
{
    if (is_word(*at)) {
        while (at < end && is_word(*at))
            at++;
        return at;
    }
    int depth = 0;
    do {
        depth += (*at == '(') - (*at == ')');
    } while (++at < end && depth > 0);
    return at;
}

/* A run of items, which starts with the same word as `like` if the text has that word. */
static span pick(span text, const span *like, unsigned *seed)
{
    const uint8_t *at = text.start + (size_t)rand_r(seed) % (size_t)(text.end - text.start);
    size_t length =
        like && *like->start != '(' ? (size_t)(item_end(like->start, like->end) - like->start) : 1;
    const uint8_t *found = like ? memmem(at, (size_t)(text.end - at), like->start, length) : NULL;
    at = found ? found : at;
    while (at > text.start && is_word(at[0]) && is_word(at[-1]))
        at--;
    span picked = {at, item_end(at, text.end)};
    for (int more = rand_r(seed) % 2 ? rand_r(seed) % 12 : 0;
         more > 0 && picked.end < text.end && *picked.end != ')'; more--)
        picked.end = item_end(picked.end, text.end);
    return picked;
}

size_t LLVMFuzzerCustomCrossOver(const uint8_t *first, size_t first_size, const uint8_t *second,
                                 size_t second_size, uint8_t *out, size_t max_size, unsigned seed)
{
    if (!first_size || !second_size)
        return 0;
    span old = pick((span){first, first + first_size}, NULL, &seed);
    span fresh = pick((span){second, second + second_size}, rand_r(&seed) % 2 ? &old : NULL, &seed);
    if (rand_r(&seed) % 4 == 0)
        old.end = old.start;
    const span parts[] = {{first, old.start}, fresh, {old.end, first + first_size}};
    size_t size = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        size_t length = MIN((size_t)(parts[i].end - parts[i].start), max_size - size);
        memcpy(out + size, parts[i].start, length);
        size += length;
    }
    return size;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed)
{
    if (!size || seed % 4 == 0)
        return LLVMFuzzerMutate(data, size, max_size);
    g_autofree uint8_t *copy = g_memdup2(data, size);
    return LLVMFuzzerCustomCrossOver(copy, size, copy, size, data, max_size, seed);
}
