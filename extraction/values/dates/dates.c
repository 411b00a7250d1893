/* Finds a document's dates, and settles the order of day and month. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unicode/uscript.h>

#include "extraction/values/dates/date_forms.h"
#include "extraction/values/finder.h"

static bool has_script(const Piece *piece, UScriptCode script) {
    for (; piece->kind != PIECE_EDGE; piece++)
        if (piece->first >= 0x80 && uscript_hasScript(piece->first, script))
            return true;
    return false;
}

/* A Thai document's "68" is the Buddhist year 2568. */
static void count_in_buddhist_era(DateForm *date) {
    enum { YEARS_AHEAD = 2500 - 543 - 1900, LAST_SHORT_YEAR = 80 };
    for (int order = DAY_FIRST; date->short_year && order < ORDER_UNKNOWN; order++) {
        uint32_t day = date->days[order];
        if (day / 1000000 == 19 && day / 10000 % 100 < LAST_SHORT_YEAR)
            date->days[order] = real_day(day / 10000 + YEARS_AHEAD, day / 100 % 100, day % 100);
    }
}

static void collect_forms(Search *search, Buffer *forms) {
    const char *locale = search->reader->locale.name;
    bool minguo = strstr(locale, "_TW") || has_script(search->pieces, USCRIPT_HAN);
    bool thai = strstr(locale, "_TH") || has_script(search->pieces, USCRIPT_THAI);
    for (Piece *piece = search->pieces; piece->kind != PIECE_EDGE;) {
        DateForm date;
        if (!date_form_parse(&search->reader->months, piece, minguo, &date)) {
            piece++;
            continue;
        }
        if (thai)
            count_in_buddhist_era(&date);
        buffer_add(forms, &date, sizeof date);
        for (; piece < date.end; piece++)
            if (piece->kind == PIECE_DIGITS && !date.doubtful)
                piece->kind = PIECE_DATE;
    }
}

static int compare_days(const void *left, const void *right) {
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    return (a > b) - (a < b);
}

static bool contains_day(const Buffer *days, uint32_t day) {
    return days->data &&
           bsearch(&day, days->data, days->length / sizeof day, sizeof day, compare_days);
}

/* A date shows the order if only one order makes it a real day, or a day that the document also
 * spells out. A document that shows both orders has none. */
static DateOrder order_shown(Search *search, const DateForm *forms, size_t count) {
    Buffer spelled = {0};
    for (size_t i = 0; i < count; i++)
        if (!forms[i].days[DAY_FIRST] && !forms[i].days[MONTH_FIRST] && !forms[i].doubtful)
            buffer_add(&spelled, &forms[i].days[YEAR_FIRST], sizeof(uint32_t));
    if (spelled.data)
        qsort(spelled.data, spelled.length / sizeof(uint32_t), sizeof(uint32_t), compare_days);

    bool shown[ORDER_UNKNOWN] = {false};
    for (size_t i = 0; i < count; i++) {
        const uint32_t *days = forms[i].days;
        if (forms[i].doubtful || days[DAY_FIRST] == days[MONTH_FIRST])
            continue;
        if (days[YEAR_FIRST] && contains_day(&spelled, days[YEAR_FIRST]))
            shown[YEAR_FIRST] = true;
        else if (!days[DAY_FIRST] || !days[MONTH_FIRST])
            shown[days[DAY_FIRST] ? DAY_FIRST : MONTH_FIRST] = true;
        else
            for (int order = DAY_FIRST; order <= MONTH_FIRST; order++)
                shown[order] |= contains_day(&spelled, days[order]);
    }
    search->failed |= spelled.failed;
    buffer_free(&spelled);
    if (shown[DAY_FIRST] + shown[MONTH_FIRST] + shown[YEAR_FIRST] != 1)
        return ORDER_UNKNOWN;
    return shown[DAY_FIRST] ? DAY_FIRST : shown[MONTH_FIRST] ? MONTH_FIRST : YEAR_FIRST;
}

/* Those who write 12,50 and put dots in their dates all put the day first. */
static bool has_decimal_commas(const Piece *piece) {
    for (; piece->kind != PIECE_EDGE; piece++)
        if (piece->kind == PIECE_DIGITS && piece_is(piece + 1, ',') &&
            piece_is_digits(piece + 2, 2, 2) && piece[3].kind != PIECE_SYMBOL)
            return true;
    return false;
}

static const char *spell_day(Search *search, uint32_t day) {
    const char *text =
        arena_printf(search->arena, "%04u-%02u-%02u", day / 10000, day / 100 % 100, day % 100);
    search->failed |= !text;
    return text;
}

static void add_day(Search *search, Readings *readings, uint32_t day, bool likely) {
    const char *text = day ? spell_day(search, day) : NULL;
    if (text)
        readings_add(search, readings, text, likely);
}

static uint32_t day_in_order(const DateForm *date, DateOrder order) {
    return order == ORDER_UNKNOWN ? 0 : date->days[order];
}

/* A folder for one locale may hold a document from another. So where the locale and the order that
 * the document shows disagree, the date stays ambiguous. `usual` counts only if neither decides. */
static Readings read_date(Search *search, const DateForm *date, DateOrder shown, DateOrder usual) {
    Readings readings = {0};
    DateOrder local = search->reader->locale.order;
    add_day(search, &readings, day_in_order(date, local), true);
    /* "25/03/04" shows the day to be first only where the year is not expected there. */
    if (local != YEAR_FIRST || readings.count == 0)
        add_day(search, &readings, day_in_order(date, shown), true);
    if (readings.count == 0)
        add_day(search, &readings, day_in_order(date, usual), true);
    bool open = readings.count == 0;
    add_day(search, &readings, date->days[DAY_FIRST], open);
    add_day(search, &readings, date->days[MONTH_FIRST], open);
    /* A year of two digits seldom comes first. */
    add_day(search, &readings, date->days[YEAR_FIRST], readings.count == 0);
    return readings;
}

static uint32_t day_of(const char *reading) {
    uint32_t day = 0;
    for (; *reading; reading++)
        day = *reading == '-' ? day : day * 10 + (uint32_t)(*reading - '0');
    return day;
}

/* "Due date: 15 January", but not "past due" or "due to rain". */
static bool is_labelled_due(const Piece *first) {
    enum { MAX_LABEL_PIECES = 8 };
    const Piece *piece = first - 1;
    while (piece > first - MAX_LABEL_PIECES &&
           (piece->kind == PIECE_SPACE || piece_is(piece, ':') ||
            piece_is_word(piece, " date on by am bis le el il ")))
        piece--;
    return piece_is_word(piece, " due payable fallig zahlbar echeance vencimiento scadenza "
                                "vencimento vervaldatum forfallodatum ") &&
           !piece_is_word(piece - 2, " past was were war ");
}

/* A date without a year is the one nearest to the document's dated heading, or for a due date the
 * next. Where the nearest is months away, the one on the other side is likely too. */
static Readings read_yearless(Search *search, const DateForm *date, uint32_t heading,
                              Value *value) {
    enum { NEAR_MONTHS = 3 };
    Readings readings = {0};
    uint32_t month = date->days[YEAR_FIRST] / 100 % 100, day = date->days[YEAR_FIRST] % 100;
    uint32_t year = heading / 10000 + (month * 100 + day < heading % 10000);
    uint32_t next = real_day(year, month, day), last = real_day(year - 1, month, day);
    uint32_t ahead = year * 12 + month - (heading / 10000 * 12 + heading / 100 % 100);
    bool is_due = is_labelled_due(date->first) && ahead < 12 - NEAR_MONTHS;
    bool is_open = !is_due && ahead > NEAR_MONTHS && ahead < 12 - NEAR_MONTHS;
    bool forward = is_due || ahead < 6;
    add_day(search, &readings, forward ? next : last, true);
    add_day(search, &readings, forward ? last : next, is_open || readings.count == 0);
    if (is_due && next && last && ahead <= NEAR_MONTHS && year > heading / 10000)
        value->misread = spell_day(search, last);
    return readings;
}

ValueList dates_find(Search *search) {
    Buffer storage = {0}, values = {0};
    collect_forms(search, &storage);
    const DateForm *forms = (const DateForm *)storage.data;
    size_t count = storage.length / sizeof *forms;

    DateOrder shown = order_shown(search, forms, count);
    shown = shown == ORDER_UNKNOWN && search->whole ? search->whole->order : shown;
    search->shown.order = shown;
    DateOrder with_dots = has_decimal_commas(search->pieces) ? DAY_FIRST : ORDER_UNKNOWN;
    uint32_t heading = 0; /* the last full date, or before that the first */
    for (size_t i = 0; i < count && !heading; i++) {
        Readings first =
            forms[i].doubtful ? (Readings){0} : read_date(search, &forms[i], shown, ORDER_UNKNOWN);
        heading = first.count > 0 ? day_of(first.texts[0]) : 0;
    }
    uint32_t issued = heading;
    for (const DateForm *date = forms; count > 0; date++, count--) {
        Value value = {.doubtful = date->doubtful};
        Readings readings = {0};
        if (!date->no_year)
            readings = read_date(search, date, shown, date->dotted ? with_dots : ORDER_UNKNOWN);
        else if (heading)
            readings = read_yearless(search, date, is_labelled_due(date->first) ? issued : heading,
                                     &value);
        if (readings.count == 0)
            continue;
        uint32_t day = day_of(readings.texts[0]);
        heading = date->doubtful ? heading : day;
        if (date->era_year)
            value.misread = spell_day(search, date->era_year * 10000 + day % 10000);
        values_add(search, &values, value, &readings, date->first, date->end);
    }
    search->failed |= storage.failed;
    buffer_free(&storage);
    return values_keep(search, &values);
}
