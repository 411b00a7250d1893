/* Reads dates and numbers as people and spreadsheets write them. */
#include "cli/score/parse.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <unicode/uchar.h>
#include <unicode/udat.h>
#include <unicode/unum.h>
#include <unicode/ustring.h>

#include "base/utf8.h"
#include "cli/score/fold.h"
#include "extraction/extract.h"

enum { MAX_DATE_OR_NUMBER_BYTES = 64 };

/* Loads the month names, and gives the locale's date convention. */
static int load_months(const char *names[2][12], Arena *arena, const char *locale) {
    UErrorCode code = U_ZERO_ERROR;
    UDateFormat *format =
        must(udat_open(UDAT_NONE, UDAT_SHORT, locale, u"UTC", -1, NULL, 0, &code));
    UChar text[128] = {0};
    for (int form = 0; form < 2; form++) {
        for (int month = 0; month < 12; month++) {
            size_t size;
            code = U_ZERO_ERROR;
            int32_t length = udat_getSymbols(format, form ? UDAT_SHORT_MONTHS : UDAT_MONTHS, month,
                                             text, COUNT_OF(text) - 1, &code);
            char name[3 * COUNT_OF(text)] = "";
            u_strToUTF8(name, sizeof name, NULL, text, length, &code);
            names[form][month] = fold_text(arena, name, strlen(name), &size);
        }
    }
    udat_toPattern(format, false, text, COUNT_OF(text) - 1, &code);
    udat_close(format);
    return u_strcspn(text, u"d") < u_strcspn(text, u"M") ? CONVENTION_DAY_FIRST
                                                         : CONVENTION_MONTH_FIRST;
}

bool text_parser_open(TextParser *parser, Arena *arena, const char *locale, Error *error) {
    *parser = (TextParser){.date_convention = CONVENTION_UNKNOWN,
                           .number_convention = CONVENTION_UNKNOWN};
    ExtractJobOptions wanted = {.locale = locale};
    if (!extract_job_check(NULL, &wanted, error))
        return false;
    load_months(parser->months, arena, "en");
    int date_convention = load_months(parser->months + 2, arena, locale ? locale : "en");
    if (!locale)
        return true;
    UErrorCode code = U_ZERO_ERROR;
    UChar mark[8] = {0};
    UNumberFormat *format = must(unum_open(UNUM_DECIMAL, NULL, 0, locale, NULL, &code));
    unum_getSymbol(format, UNUM_DECIMAL_SEPARATOR_SYMBOL, mark, COUNT_OF(mark), &code);
    unum_close(format);
    parser->date_convention = date_convention;
    parser->number_convention = mark[0] == ',' ? CONVENTION_COMMA : CONVENTION_POINT;
    return true;
}

/* Dates. */

typedef struct {
    int value, digits; /* a month's name has no digits */
    char mark;         /* the first one between it and the part before it, or NUL */
} DatePart;

/* An ordinal's ending, "of", or the start of a weekday. */
static bool is_filler(const char *word, size_t length) {
    static const char *const fillers[] = {"st",       "nd",     "rd",       "th",
                                          "of",       "monday", "tuesday",  "wednesday",
                                          "thursday", "friday", "saturday", "sunday"};
    for (size_t i = 0; i < COUNT_OF(fillers); i++)
        if (strncmp(fillers[i], word, length) == 0 && (length >= 3 || !fillers[i][length]))
            return true;
    return false;
}

/* The number of the only month whose name starts with the word; else 0. */
static int find_month(const TextParser *parser, const char *word, size_t length) {
    int found = 0;
    for (size_t list = 0; length >= 3 && list < COUNT_OF(parser->months); list++) {
        for (int month = 1; month <= 12; month++) {
            if (strncmp(parser->months[list][month - 1], word, length) != 0)
                continue;
            if (found && found != month)
                return 0;
            found = month;
        }
    }
    return found;
}

/* Moves past the date's three parts. */
static bool split_date(const TextParser *parser, const char **at, DatePart parts[3]) {
    for (int count = 0; count < 3;) {
        const char *start = *at + strspn(*at, " ,./-");
        size_t digits = strspn(start, "0123456789"), letters = strcspn(start, " ,./-0123456789");
        const char *mark = *at + strspn(*at, " ");
        *at = start + digits + letters;
        int month = find_month(parser, start, letters);
        if (digits > 0 && digits <= 4)
            parts[count++] = (DatePart){(int)strtol(start, NULL, 10), (int)digits,
                                        (char)(mark < start ? *mark : 0)};
        else if (month)
            parts[count++] = (DatePart){.value = month};
        else if (!is_filler(start, letters))
            return false;
    }
    return true;
}

static int make_day(DatePart year, DatePart month, DatePart day) {
    if ((year.digits != 2 && year.digits != 4) || month.digits > 2 || day.digits < 1 ||
        day.digits > 2)
        return 0;
    /* Two digits are read as POSIX reads them. */
    int full = year.digits == 4 ? year.value : year.value + (year.value < 69 ? 2000 : 1900);
    bool leap = full % 4 == 0 && (full % 100 != 0 || full % 400 == 0);
    const int lengths[] = {31, 28 + leap, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    if (month.value < 1 || month.value > 12 || day.value < 1 ||
        day.value > lengths[month.value - 1])
        return 0;
    return full * 10000 + month.value * 100 + day.value;
}

static void read_day(const TextParser *parser, ParsedText *parsed) {
    const char *rest = parsed->folded;
    DatePart part[3];
    if (!split_date(parser, &rest, part))
        return;
    /* Other marks make a fraction, a list or a negative number: 1 1/16, 1,2,10. */
    bool all_digits = part[0].digits && part[1].digits && part[2].digits;
    if (all_digits && (part[0].mark == '-' || part[1].mark != part[2].mark || part[1].mark == ','))
        return;
    parsed->may_be_code =
        all_digits && part[0].digits < 4 && part[2].digits < 4 && part[1].mark != '/';
    const char *time = rest + strspn(rest, " ,.t");
    if (*time && !(isdigit((unsigned char)*time) && time[strspn(time, "0123456789")] == ':'))
        return;
    parsed->has_time = time[strspn(time, "0:.z")] != '\0';

    int *day = parsed->day;
    if (part[0].digits == 4) {
        day[0] = day[1] = make_day(part[0], part[1], part[2]);
    } else if (part[0].digits == 0) {
        day[0] = day[1] = make_day(part[2], part[0], part[1]);
    } else if (part[1].digits == 0 || parsed->folded[part[0].digits] == '.') {
        day[0] = day[1] = make_day(part[2], part[1], part[0]);
    } else {
        day[CONVENTION_DAY_FIRST] = make_day(part[2], part[1], part[0]);
        day[CONVENTION_MONTH_FIRST] = make_day(part[2], part[0], part[1]);
        parsed->day_shows_convention = !day[0] != !day[1];
    }
}

/* Numbers. */

/* Appends the digits before the decimal mark, and moves past them. Groups are of three digits, or
 * of two before the last, as in India. */
static bool read_whole_part(const char **at, char group_mark, Buffer *out) {
    for (bool first = true;; first = false) {
        size_t digits = strspn(*at, "0123456789");
        const char *end = *at + digits;
        bool more =
            (*end == group_mark || *end == ' ' || *end == '\'') && isdigit((unsigned char)end[1]);
        bool fits = first ? !more || (digits >= 1 && digits <= 3 && **at != '0')
                          : digits == 3 || (more && digits == 2);
        /* 007 is a code, not a number. */
        if (!fits || (first && digits > 1 && **at == '0'))
            return false;
        buffer_add(out, digits ? *at : "0", digits ? digits : 1);
        *at = end + more;
        if (!more)
            return true;
    }
}

/* `text` is without sign and currency. */
static const char *read_magnitude(Arena *arena, const char *text, bool negative, int convention) {
    Buffer out = {0};
    buffer_add_text(&out, negative ? "-" : "");
    bool valid = read_whole_part(&text, convention == CONVENTION_POINT ? ',' : '.', &out);
    bool has_one_digit = out.length == 1u + negative;
    bool has_fraction = *text == (convention == CONVENTION_POINT ? '.' : ',');
    if (has_fraction) {
        size_t digits = strspn(++text, "0123456789");
        buffer_printf(&out, ".%.*s0", (int)digits, text);
        text += digits;
    }
    if (*text == 'e') {
        size_t sign = text[1] == '+' || text[1] == '-',
               digits = strspn(text + 1 + sign, "0123456789");
        /* Scientific notation is 1.2E+06 or 1e-05. 12E5 and 1E5 are codes. */
        valid = valid && has_one_digit && (has_fraction || sign) && digits >= 1 && digits <= 3;
        buffer_add(&out, text, 1 + sign + digits);
        text += 1 + sign + digits;
    }
    const char *number = valid && !*text ? must_copy(arena, must_data(&out)) : NULL;
    buffer_free(&out);
    return number;
}

static void read_number(Arena *arena, ParsedText *parsed) {
    char plain[MAX_DATE_OR_NUMBER_BYTES + 1];
    size_t length = 0;
    for (size_t at = 0; at < parsed->folded_length;) {
        int32_t c = utf8_next(parsed->folded, parsed->folded_length, &at);
        /* 5¢ is not 5, and 18€50 is not 1850. */
        bool splits_digits = length > 0 && isdigit((unsigned char)plain[length - 1]) &&
                             strpbrk(parsed->folded + at, "0123456789");
        bool is_currency = u_charType(c) == U_CURRENCY_SYMBOL && c != u'¢' && !splits_digits;
        if (is_currency || (c == ' ' && length == 0))
            continue;
        if (c <= 0 || c > 0x7F)
            return;
        plain[length++] = (char)c;
    }
    while (length > 0 && plain[length - 1] == ' ')
        length--;
    if (length == 0)
        return;
    /* The dash of "45,-" stands for no cents. */
    if (length > 2 && plain[length - 1] == '-' && strchr(".,", plain[length - 2]))
        plain[length - 1] = '0';
    bool bracketed = plain[0] == '(' && plain[length - 1] == ')';
    bool leading = bracketed || plain[0] == '-' || plain[0] == '+';
    bool trailing = bracketed || (!leading && plain[length - 1] == '-');
    plain[length - trailing] = '\0';
    const char *digits = plain + leading + strspn(plain + leading, " ");
    if (!isdigit((unsigned char)digits[*digits == '.' || *digits == ',']))
        return;
    for (int convention = 0; convention < CONVENTIONS; convention++)
        parsed->number[convention] =
            read_magnitude(arena, digits, trailing || plain[0] == '-', convention);
}

ParsedText text_parse(const TextParser *parser, Arena *arena, const char *text, size_t length) {
    ParsedText parsed = {0};
    parsed.folded = fold_text(arena, text, length, &parsed.folded_length);
    parsed.words = words_read(arena, parsed.folded, parsed.folded_length);
    if (parsed.folded_length <= MAX_DATE_OR_NUMBER_BYTES && !memchr(text, 0, length)) {
        read_day(parser, &parsed);
        read_number(arena, &parsed);
    }
    return parsed;
}
