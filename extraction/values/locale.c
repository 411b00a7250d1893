/* Checks a locale's name and asks ICU for its habits. */
#include "extraction/values/locale.h"

#include <stdio.h>
#include <string.h>
#include <unicode/ucurr.h>
#include <unicode/udat.h>
#include <unicode/uloc.h>
#include <unicode/unum.h>
#include <unicode/ures.h>
#include <unicode/ustring.h>

/* ICU would otherwise answer for any name at all, from a parent or from the process's locale. */
static bool has_own_data(const char *name) {
    UErrorCode status = U_ZERO_ERROR;
    ures_close(ures_open(NULL, name, &status));
    return status == U_ZERO_ERROR;
}

static bool is_country(const char *country) {
    for (const char *const *known = uloc_getISOCountries(); *known; known++)
        if (strcmp(*known, country) == 0)
            return true;
    return false;
}

/* Fills in the name, and that of the locale whose habits apply: English in France, of which ICU
 * knows nothing, has French dates rather than American ones. */
static bool parse_name(const char *given, char name[LOCALE_NAME_SIZE],
                       char habits[LOCALE_NAME_SIZE]) {
    char tag[LOCALE_NAME_SIZE];
    size_t length = strcspn(given, ".@");
    if (length == 0 || length >= sizeof tag)
        return false;
    for (size_t i = 0; i < length; i++)
        tag[i] = given[i] == '_' ? '-' : given[i];
    tag[length] = '\0';

    UErrorCode status = U_ZERO_ERROR;
    int32_t parsed = 0;
    char language[ULOC_LANG_CAPACITY] = "", country[ULOC_COUNTRY_CAPACITY] = "";
    uloc_forLanguageTag(tag, name, LOCALE_NAME_SIZE - 1, &parsed, &status);
    uloc_getLanguage(name, language, sizeof language, &status);
    uloc_getCountry(name, country, sizeof country, &status);
    if (U_FAILURE(status) || (size_t)parsed != length || !*language || !has_own_data(language))
        return false;
    if (has_own_data(name)) {
        memcpy(habits, name, LOCALE_NAME_SIZE);
        return true;
    }
    snprintf(tag, sizeof tag, "und_%s", country);
    uloc_addLikelySubtags(tag, habits, LOCALE_NAME_SIZE - 1, &status);
    return U_SUCCESS(status) && is_country(country);
}

static DateOrder date_order(const char *habits, UErrorCode *status) {
    UChar pattern[64] = {0};
    UDateFormat *format = udat_open(UDAT_NONE, UDAT_SHORT, habits, u"UTC", -1, NULL, 0, status);
    if (U_FAILURE(*status))
        return ORDER_UNKNOWN;
    udat_toPattern(format, false, pattern, 63, status);
    udat_close(format);
    UChar first = pattern[u_strcspn(pattern, u"dMy")];
    return first == u'd' ? DAY_FIRST : first == u'M' ? MONTH_FIRST : YEAR_FIRST;
}

static char decimal_mark(const char *habits, UErrorCode *status) {
    UChar mark[8] = {0};
    UNumberFormat *format = unum_open(UNUM_DECIMAL, NULL, 0, habits, NULL, status);
    if (U_FAILURE(*status))
        return 0;
    unum_getSymbol(format, UNUM_DECIMAL_SEPARATOR_SYMBOL, mark, 7, status);
    unum_close(format);
    return mark[0] == u',' ? ',' : '.';
}

bool locale_load(const char *name, Locale *locale, Error *error) {
    *locale = (Locale){.order = ORDER_UNKNOWN};
    if (!name)
        return true;
    char habits[LOCALE_NAME_SIZE] = "";
    if (!parse_name(name, locale->name, habits))
        return fail(error,
                    "unknown locale '%s'; give a language and a country, such as en-GB, en-US or "
                    "de-CH",
                    name);
    UErrorCode status = U_ZERO_ERROR;
    locale->order = date_order(habits, &status);
    locale->decimal_mark = decimal_mark(habits, &status);
    if (U_FAILURE(status))
        return fail(error, "cannot load the locale '%s' (%s); check that ICU's data is installed",
                    name, u_errorName(status));

    UChar currency[4];
    if (ucurr_forLocale(locale->name, currency, 4, &status) == 3 && U_SUCCESS(status))
        u_UCharsToChars(currency, locale->currency, 3);
    return true;
}
