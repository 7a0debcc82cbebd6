/* What a column's name and type suggest that it holds. */
#pragma once

#include "setup/survey.h"

bool qg_looks_like_group(const qg_survey_column *column);
/* It could decide who sees a row, but as often merely describes the row. */
bool qg_might_be_group(const qg_survey_column *column);
bool qg_might_be_owner(const qg_survey_column *column);
/* Such as created_by: who touched a row says nothing of whose it is. */
bool qg_looks_like_actor(const qg_survey_column *column);
/* Such as current_team_id: one of several that the row may belong to. */
bool qg_looks_like_bookmark(const qg_survey_column *column);
bool qg_looks_like_people(const qg_survey_table *table);
bool qg_table_looks_secret(const qg_survey_table *table);
bool qg_looks_like_soft_delete(const qg_survey_column *column);
bool qg_looks_like_secret(const qg_survey_column *column);
