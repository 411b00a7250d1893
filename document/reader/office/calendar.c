/* Formats dates and times, with ICU's names for months and days. */
#include "document/reader/office/calendar.h"

#include <glib.h>
#include <math.h>
#include <unicode/udat.h>
#include <unicode/uloc.h>
#include <unicode/ustring.h>

enum {
    MAX_DAYS = 2958465, /* 31 December 9999 */
    SECONDS_A_DAY = 86400,
    /* Counted from 1 January of year 1, as GDate does. */
    DAY_ZERO_1900 = 693594,
    DAY_ZERO_1904 = 695056,
    FALSE_LEAP_DAY = 60, /* the 1900 system has a 29 February 1900 */
    BUDDHIST_ERA = 543,
    MAX_DECIMALS = 3,
    MAX_NAME_UNITS = 64,
};

typedef struct {
    GDate date;
    int64_t seconds; /* since day 0 */
    int milliseconds;
    bool has_meridiem;
} Moment;

static void write_name(Calendar *calendar, uint32_t locale, UDateFormatSymbolType type, int index,
                       Buffer *out) {
    UErrorCode code = U_ZERO_ERROR;
    if (!calendar->names || calendar->locale != locale) {
        char name[ULOC_FULLNAME_CAPACITY] = "";
        uloc_getLocaleForLCID(locale, name, sizeof name, &code);
        const char *known = U_SUCCESS(code) && locale ? name : "en_US";
        code = U_ZERO_ERROR;
        calendar_free(calendar);
        calendar->names = udat_open(UDAT_PATTERN, UDAT_PATTERN, known, u"UTC", -1, u"y", -1, &code);
        calendar->locale = locale;
    }
    UChar units[MAX_NAME_UNITS];
    char text[3 * MAX_NAME_UNITS];
    int32_t length = calendar->names ? udat_getSymbols(calendar->names, type, index, units,
                                                       MAX_NAME_UNITS, &code)
                                     : 0;
    u_strToUTF8(text, sizeof text, &length, units, length, &code);
    buffer_add(out, text, U_SUCCESS(code) ? (size_t)length : 0);
}

/* The unit of the nearest part of a date or time in that direction, or 0. */
static char neighbour(const Section *section, int index, int step) {
    for (index += step; index >= 0 && index < section->count; index += step) {
        const Token *token = &section->tokens[index];
        if (g_ascii_isalpha(token->kind) || token->kind == TOKEN_ELAPSED)
            return g_ascii_tolower(*token->text);
    }
    return 0;
}

/* The number of zeros in the ".00" at `index`. */
static int decimals_at(const Section *section, int index) {
    int count = 0;
    while (section->tokens[index].kind == '.' && index + 1 + count < section->count &&
           section->tokens[index + 1 + count].kind == '0' && count < MAX_DECIMALS)
        count++;
    return count;
}

static void write_part(Calendar *calendar, const Section *section, int index, const Moment *moment,
                       Buffer *out) {
    const Token *token = &section->tokens[index];
    int length = token->length, width = MIN(length, 2), hour = (int)(moment->seconds / 3600 % 24);
    int year = g_date_get_year(&moment->date) + (token->kind == 'b' ? BUDDHIST_ERA : 0);
    int month = (int)g_date_get_month(&moment->date);
    char unit = g_ascii_tolower(*token->text);
    if (token->kind == 'y' || token->kind == 'b')
        buffer_printf(out, "%02d", length > 2 ? year : year % 100);
    else if (token->kind == 'm' && length > 2)
        write_name(calendar, section->locale,
                   length == 3   ? UDAT_SHORT_MONTHS
                   : length == 5 ? UDAT_NARROW_MONTHS
                                 : UDAT_MONTHS,
                   month - 1, out);
    else if (token->kind == 'm' &&
             (neighbour(section, index, -1) == 'h' || neighbour(section, index, 1) == 's'))
        buffer_printf(out, "%0*d", width, (int)(moment->seconds / 60 % 60));
    else if (token->kind == 'm')
        buffer_printf(out, "%0*d", width, month);
    else if (token->kind == 'd' && length > 2)
        write_name(calendar, section->locale, length == 3 ? UDAT_SHORT_WEEKDAYS : UDAT_WEEKDAYS,
                   (int)g_date_get_weekday(&moment->date) % 7 + 1, out);
    else if (token->kind == 'd')
        buffer_printf(out, "%0*d", width, g_date_get_day(&moment->date));
    else if (token->kind == 'h')
        buffer_printf(out, "%0*d", width, moment->has_meridiem ? (hour + 11) % 12 + 1 : hour);
    else if (token->kind == 's')
        buffer_printf(out, "%0*d", width, (int)(moment->seconds % 60));
    else if (token->kind == TOKEN_ELAPSED)
        buffer_printf(out, "%0*lld", width,
                      (long long)moment->seconds / (unit == 'h'   ? 3600
                                                    : unit == 'm' ? 60
                                                                  : 1));
    else if (token->kind == TOKEN_MERIDIEM)
        buffer_add(out, hour < 12 ? "AM" : "PM", length == 3 ? 1 : 2);
    else
        buffer_add(out, token->text, (size_t)length);
}

bool calendar_write(Calendar *calendar, const Section *section, double value, Buffer *out) {
    if (!(value >= 0 && value <= MAX_DAYS))
        return false;
    Moment moment = {0};
    int decimals = 0;
    for (int i = 0; i < section->count; i++) {
        decimals = MAX(decimals, decimals_at(section, i));
        moment.has_meridiem |= section->tokens[i].kind == TOKEN_MERIDIEM;
    }
    int64_t scale = llround(pow(10, decimals));
    int64_t ticks = llround(value * SECONDS_A_DAY * (double)scale);
    moment.seconds = ticks / scale;
    moment.milliseconds = (int)(ticks % scale * 1000 / scale);
    guint32 days = (guint32)(moment.seconds / SECONDS_A_DAY);
    g_date_set_julian(&moment.date, calendar->is_1904
                                        ? DAY_ZERO_1904 + days
                                        : DAY_ZERO_1900 + days + (days < FALSE_LEAP_DAY));
    for (int i = 0; i < section->count; i++) {
        int shown = decimals_at(section, i);
        if (shown) {
            buffer_printf(out, ".%03d", moment.milliseconds);
            buffer_truncate(out, out->length - (size_t)(MAX_DECIMALS - shown));
            i += shown;
        } else {
            write_part(calendar, section, i, &moment, out);
        }
    }
    return true;
}

bool calendar_parse(const Calendar *calendar, const char *text, double *value) {
    enum { DAY_OF_1970 = 719163, DATE_BYTES = 10 };
    g_autofree char *full = g_strconcat(text, strlen(text) == DATE_BYTES ? "T00:00:00" : "", NULL);
    g_autoptr(GTimeZone) utc = g_time_zone_new_utc();
    g_autoptr(GDateTime) time = g_date_time_new_from_iso8601(full, utc);
    if (time)
        *value = (double)g_date_time_to_unix(time) / SECONDS_A_DAY + DAY_OF_1970 -
                 (calendar->is_1904 ? DAY_ZERO_1904 : DAY_ZERO_1900);
    return time != NULL;
}

void calendar_free(Calendar *calendar) {
    udat_close(calendar->names);
    calendar->names = NULL;
}
