/*
 * What a question's wording settles by itself. Small models misjudge these things, so for a local model they
 * are decided here. The cues cover English, Spanish, German and Chinese; without one, the model decides.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* The intent, or NULL if the wording does not say. */
const char *qg_cued_intent(const char *question);

/* Whether it asks about the present, or about something that changes from year to year. */
bool qg_is_timely(const char *question);
/* The text less the recent years that follow its words, for g_free. */
char *qg_without_years(const char *text);

/* Whether it is a search query already: 4 to 8 words, and none that makes them a sentence. */
bool qg_is_keyword_query(const char *question);

/* Whether it has letters or common words that English lacks. */
bool qg_is_foreign(const char *question);
/* Whether its script puts no spaces between words. */
bool qg_is_unspaced(const char *question);

enum { QG_SIDE_BEFORE = 1, QG_SIDE_LEFT, QG_SIDE_RIGHT };

/*
 * Finds the words on either side of a comparison, among words with one space between them. In "heat pump or a
 * boiler", the three above are "heat", "pump" and "boiler"; the first may be empty. For g_strfreev, or NULL.
 */
GStrv qg_find_sides(const char *words);
