/* Gathers the names of the months from ICU. */
#include <string.h>
#include <unicode/ures.h>
#include <unicode/ustring.h>

#include "extraction/values/finder.h"

/* Where two languages use a name differently, the earlier wins, and the locale wins over all. That
 * leaves Croatian, whose "listopad" is a month before the Polish and Czech one, to its locale. */
static const char *const LANGUAGES[] = {"en", "de", "de_AT", "fr", "es", "it", "pt", "nl", "sv",
                                        "da", "no", "fi",    "pl", "cs", "sk", "sl", "hu", "ro",
                                        "ca", "el", "tr",    "ru", "uk", "bg", "th"};

/* In use, but not in ICU. */
static const struct {
    const char *name;
    unsigned month;
} SPELLINGS[] = {{"Jaenner", 1}, {"Maerz", 3}, {"Mrz", 3}, {"Sept", 9}, {"setiembre", 9}};

/* Of "de gener" and "janv." only the name itself is wanted. "1月" is no name. */
static void add_name(Lexicon *months, const UChar *name, int32_t length, unsigned month) {
    if (length == 0 || u_strpbrk(name, u"0123456789"))
        return;
    if (name[length - 1] == u'.')
        length--;
    int32_t article = 0;
    if (u_strncmp(name, u"de ", 3) == 0)
        article = 3;
    else if (u_strncmp(name, u"d’", 2) == 0)
        article = 2;
    lexicon_add_utf16(months, name + article, length - article, NULL, month);
}

/* The resource bundles are read directly because a date formatter for each language would take ten
 * times as long to open. A list that a language lacks is passed over. */
static void add_language(Lexicon *months, const char *language) {
    static const char *const CONTEXTS[] = {"format", "stand-alone"};
    static const char *const WIDTHS[] = {"wide", "abbreviated"};
    UErrorCode opened = U_ZERO_ERROR;
    UResourceBundle *bundle = ures_open(NULL, language, &opened);
    UResourceBundle *calendars = ures_getByKey(bundle, "calendar", NULL, &opened);
    UResourceBundle *calendar = ures_getByKey(calendars, "gregorian", NULL, &opened);
    UResourceBundle *names = ures_getByKey(calendar, "monthNames", NULL, &opened);
    for (int form = 0; form < 4 && U_SUCCESS(opened); form++) {
        UErrorCode status = U_ZERO_ERROR;
        UResourceBundle *context = ures_getByKey(names, CONTEXTS[form / 2], NULL, &status);
        UResourceBundle *list = ures_getByKey(context, WIDTHS[form % 2], NULL, &status);
        for (int32_t month = 0; month < 12; month++) {
            int32_t length = 0;
            const UChar *name = ures_getStringByIndex(list, month, &length, &status);
            if (U_SUCCESS(status))
                add_name(months, name, length, (unsigned)month + 1);
        }
        ures_close(list);
        ures_close(context);
    }
    ures_close(names);
    ures_close(calendar);
    ures_close(calendars);
    ures_close(bundle);
}

bool months_load(Lexicon *months, const Locale *locale) {
    char name[LOCALE_NAME_SIZE];
    memcpy(name, locale->name, sizeof name);
    while (*name) {
        add_language(months, name);
        char *last_part = strrchr(name, '_');
        *(last_part ? last_part : name) = '\0';
    }
    for (size_t i = 0; i < sizeof LANGUAGES / sizeof *LANGUAGES; i++)
        add_language(months, LANGUAGES[i]);
    for (size_t i = 0; i < sizeof SPELLINGS / sizeof *SPELLINGS; i++)
        lexicon_add(months, SPELLINGS[i].name, NULL, SPELLINGS[i].month);
    return lexicon_finish(months);
}
