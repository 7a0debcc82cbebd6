#include "cli/duration.h"

#include <string.h>

static bool read_duration(int64_t *seconds, const char *text)
{
    static const char units[] = "smhdw";
    static const int64_t unit_seconds[] = {1, 60, 3600, 86400, 604800};
    size_t digits = strspn(text, G_CSET_DIGITS);
    const char *unit = strlen(text) == digits + 1 ? strchr(units, text[digits]) : NULL;
    if (!unit || digits == 0 || digits > 9)
        return false;
    *seconds = g_ascii_strtoll(text, NULL, 10) * unit_seconds[unit - units];
    return true;
}

qg_status qg_parse_duration(int64_t *seconds, const char *option, const char *text, qg_error *err)
{
    if (read_duration(seconds, text))
        return QG_OK;
    return qg_fail(err, QG_INVALID, "usage", "%s takes a length of time such as 15m, 12h or 90d, not \"%s\"",
                   option, text);
}

qg_status qg_parse_moment(int64_t *ms, const char *option, const char *text, qg_error *err)
{
    g_autoptr(GTimeZone) utc = g_time_zone_new_utc();
    g_autofree char *full = g_strconcat(text, strchr(text, ':') ? "" : "T00:00:00", NULL);
    g_autoptr(GDateTime) moment = g_date_time_new_from_iso8601(full, utc);
    int64_t seconds = 0;
    if (moment)
        *ms = g_date_time_to_unix(moment) * 1000 + g_date_time_get_microsecond(moment) / 1000;
    else if (read_duration(&seconds, text))
        *ms = g_get_real_time() / 1000 - seconds * 1000;
    else
        return qg_fail(
            err, QG_INVALID, "usage",
            "%s takes a time such as 2027-01-31 or 2027-01-31T09:30:00Z, or an age such as 12h or 90d, "
            "not \"%s\"",
            option, text);
    *ms = MAX(*ms, 1); /* to a filter, 0 is no bound at all */
    return QG_OK;
}
