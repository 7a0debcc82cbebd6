#include "ask/examples.h"

#include <math.h>
#include <string.h>

#include "ask/words.h"

enum { MOST_FIXED = 8, MOST_PICKED = 3 };

typedef struct {
    const qg_verified *pair;
    double likeness;
} scored_pair;

const qg_verified *qg_find_verified(const qg_view *view, const char *question)
{
    const qg_ask_settings *settings = view->knowledge->settings;
    g_autofree char *key = qg_question_key(question);
    const qg_verified *found = NULL;
    for (size_t i = 0; i < settings->verified_count; i++) {
        const qg_verified *pair = &settings->verified[i];
        if (strcmp(pair->key, key) == 0 && (!found || pair->tenant) && qg_view_has_pair(view, pair))
            found = pair;
    }
    return found;
}

static double likeness(const GPtrArray *stems, const char *question)
{
    g_autofree char *words = qg_words(question);
    double shared = 0;
    for (size_t i = 0; i < stems->len; i++)
        shared += qg_stem_match(stems->pdata[i], words);
    return shared / sqrt((double)strlen(words));
}

static int most_alike_first(const void *a, const void *b)
{
    double difference = ((const scored_pair *)b)->likeness - ((const scored_pair *)a)->likeness;
    return (difference > 0) - (difference < 0);
}

static GPtrArray *pick_closest(const GPtrArray *pairs, const char *question)
{
    g_autoptr(GPtrArray) stems = qg_stems(question);
    g_autofree scored_pair *scored = g_new(scored_pair, pairs->len);
    for (size_t i = 0; i < pairs->len; i++) {
        const qg_verified *pair = pairs->pdata[i];
        scored[i] = (scored_pair){pair, likeness(stems, pair->question)};
    }
    qsort(scored, pairs->len, sizeof *scored, most_alike_first);

    GPtrArray *picked = g_ptr_array_new();
    for (size_t i = 0; i < MOST_PICKED && scored[i].likeness > 0; i++)
        g_ptr_array_insert(picked, 0, (void *)scored[i].pair);
    return picked;
}

GPtrArray *qg_choose_examples(bool *is_fixed, const qg_view *view, const char *question)
{
    const qg_ask_settings *settings = view->knowledge->settings;
    g_autoptr(GPtrArray) pairs = g_ptr_array_new();
    for (size_t i = 0; i < settings->verified_count; i++)
        if (qg_view_has_pair(view, &settings->verified[i]))
            g_ptr_array_add(pairs, &settings->verified[i]);
    *is_fixed = pairs->len <= MOST_FIXED;
    return *is_fixed ? g_steal_pointer(&pairs) : pick_closest(pairs, question);
}
