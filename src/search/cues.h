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

/* Whether it is a search query already: 4 to 8 words, and none that makes them a sentence. */
bool qg_is_keyword_query(const char *question);

/* Whether it has letters or common words that English lacks. */
bool qg_is_foreign(const char *question);
/* Whether its script puts no spaces between words. */
bool qg_is_unspaced(const char *question);

/* Whether the word joins the two sides of a comparison, as "or" and "vs" do. */
bool qg_joins_options(const char *word);
