/* Chooses a format's section for a value, and fills its placeholders with digits. */
#include "document/reader/office/number_format.h"

#include <glib.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    PRECISION = 15, /* the digits that a spreadsheet keeps */
    GENERAL_DECIMALS = 10,
    MAX_DENOMINATOR_DIGITS = 4,
    SYSTEM_LONG_DATE = 0xF800,
};

/* 0.DIGITS times ten to the power of `point`. Rounding is decimal, so 2.675 gives 2.68. */
typedef struct {
    char digits[PRECISION + 1];
    int point;
} Decimal;

static Decimal decimal_of(double magnitude) {
    char text[32];
    g_ascii_formatd(text, sizeof text, "%.14e", magnitude);
    Decimal number = {{text[0]}, (int)strtol(text + PRECISION + 2, NULL, 10) + 1};
    memcpy(number.digits + 1, text + 2, PRECISION - 1);
    return number;
}

/* Place 0 is that of units, and -1 that of tenths. */
static char digit_at(const Decimal *number, int place) {
    int index = number->point - 1 - place;
    return index >= 0 && index < PRECISION ? number->digits[index] : '0';
}

static bool is_zero(const Decimal *number) {
    return number->digits[0] == '0';
}

static int whole_digits(const Decimal *number) {
    return is_zero(number) ? 0 : MAX(number->point, 0);
}

static void round_half_up(Decimal *number, int decimals) {
    int kept = MAX(number->point + decimals, 0), at = kept - 1;
    if (kept >= PRECISION)
        return;
    bool carries = digit_at(number, -decimals - 1) >= '5';
    memset(number->digits + kept, '0', (size_t)(PRECISION - kept));
    for (; carries && at >= 0 && number->digits[at] == '9'; at--)
        number->digits[at] = '0';
    if (carries && at >= 0) {
        number->digits[at]++;
    } else if (carries) {
        number->digits[0] = '1';
        number->point++;
    }
}

/* The number of decimals up to the last that is not zero. */
static int significant_decimals(const Decimal *number, int most) {
    while (most > 0 && digit_at(number, -most) == '0')
        most--;
    return most;
}

static void write_general(double magnitude, Buffer *out) {
    if (magnitude >= 1e15 || (magnitude > 0 && magnitude < 1e-9)) {
        char text[32];
        buffer_add_text(out, g_ascii_formatd(text, sizeof text, "%.6G", magnitude));
        return;
    }
    Decimal number = decimal_of(magnitude);
    round_half_up(&number, GENERAL_DECIMALS);
    int decimals = significant_decimals(&number, GENERAL_DECIMALS);
    for (int place = MAX(whole_digits(&number), 1) - 1; place >= -decimals; place--) {
        buffer_add(out, ".", place == -1);
        buffer_add(out, &(char){digit_at(&number, place)}, 1);
    }
}

/* Tokens from `start` up to `end`. */
typedef struct {
    const Token *start, *end;
} Span;

static bool is_placeholder(const Token *token) {
    return token->kind == '0' || token->kind == '#' || token->kind == '?';
}

static int count_placeholders(Span span) {
    int count = 0;
    for (const Token *token = span.start; token < span.end; token++)
        count += is_placeholder(token);
    return count;
}

static const Token *find(Span span, char kind) {
    while (span.start < span.end && span.start->kind != kind)
        span.start++;
    return span.start;
}

static void write_literal(const Token *token, Buffer *out) {
    if (token->kind != ',')
        buffer_add(out, token->text, (size_t)token->length);
}

static bool has_grouping(Span span) {
    for (const Token *token = span.start + 1; token + 1 < span.end; token++)
        if (token->kind == ',' && is_placeholder(token - 1) && is_placeholder(token + 1))
            return true;
    return false;
}

/* The first placeholder takes all the digits that have none. */
static void write_whole(Span span, const Decimal *number, Buffer *out) {
    int places = count_placeholders(span), digits = whole_digits(number);
    int place = MAX(places, digits) - 1;
    bool is_grouped = has_grouping(span), is_padded = false;
    for (const Token *token = span.start; token < span.end; token++) {
        if (!is_placeholder(token)) {
            write_literal(token, out);
            continue;
        }
        is_padded |= token->kind == '0';
        for (places--; place >= places; place--) {
            if (place < digits || is_padded) {
                buffer_add(out, &(char){digit_at(number, place)}, 1);
                buffer_add(out, ",", is_grouped && place > 0 && place % 3 == 0);
            }
        }
    }
}

/* The span starts with its point. */
static void write_decimals(Span span, const Decimal *number, Buffer *out) {
    int shown = significant_decimals(number, count_placeholders(span)), place = 0;
    for (const Token *token = span.start; token < span.end; token++) {
        if (!is_placeholder(token))
            write_literal(token, out);
        else if (++place <= shown || token->kind == '0')
            buffer_add(out, &(char){digit_at(number, -place)}, 1);
    }
}

/* The power of ten by which percent signs, and commas after the last digits, scale the value. */
static int scale_of(Span span) {
    int power = 0;
    for (const Token *token = span.start; token < span.end; token++) {
        const Token *after = token + 1;
        while (is_placeholder(token) && after < span.end && after->kind == ',')
            after++;
        if (after == span.end || !is_placeholder(after))
            power -= 3 * (int)(after - token - 1);
        power += token->kind == '%' ? 2 : 0;
    }
    return power;
}

/* Leaves `digits` before the point, or up to that many if exponents are multiples of it. */
static int take_exponent(Decimal *number, int digits, bool is_engineering) {
    int exponent = is_zero(number) ? 0 : number->point - digits;
    if (is_engineering && !is_zero(number))
        exponent = (int)floor((number->point - 1.0) / digits) * digits;
    number->point -= exponent;
    return exponent;
}

/* Each of these returns whether what it wrote is other than zero. */

static bool write_digits(Span span, double magnitude, Buffer *out) {
    const Token *mark = find(span, TOKEN_EXPONENT), *point = find((Span){span.start, mark}, '.');
    Span whole = {span.start, point}, decimals = {point, mark};
    int places = count_placeholders(whole), exponent = 0;
    bool is_engineering = places > 1 && find(whole, '#') < point;
    Decimal number = decimal_of(magnitude);
    number.point += scale_of(span);
    /* The second pass follows a rounding that carried into a new digit. */
    for (int pass = 0; pass < 2; pass++) {
        number.point += exponent;
        exponent = mark < span.end ? take_exponent(&number, places, is_engineering) : 0;
        round_half_up(&number, count_placeholders(decimals));
    }
    write_whole(whole, &number, out);
    for (int place = whole_digits(&number) - 1; places == 0 && point < mark && place >= 0; place--)
        buffer_add(out, &(char){digit_at(&number, place)}, 1);
    write_decimals(decimals, &number, out);
    if (mark < span.end) {
        Decimal power = decimal_of(abs(exponent));
        buffer_printf(out, "E%s", exponent < 0 ? "-" : mark->text[1] == '+' ? "+" : "");
        write_whole((Span){mark + 1, span.end}, &power, out);
    }
    return !is_zero(&number);
}

static long best_denominator(double fraction, int digits) {
    long best = 1, end = lround(pow(10, MIN(digits, MAX_DENOMINATOR_DIGITS)));
    double least = fabs(fraction - round(fraction));
    for (long denominator = 2; denominator < end && least > 0; denominator++) {
        double error = fabs(fraction - round(fraction * denominator) / denominator);
        if (error < least) {
            least = error;
            best = denominator;
        }
    }
    return best;
}

/* As in "# ?/?", "?/8" and "# ??/100". A placeholder stands before the slash. */
static bool write_fraction(Span span, const Token *slash, double magnitude, Buffer *out) {
    Span before = {span.start, slash}, after = {slash + 1, span.end};
    while (before.end > span.start && is_placeholder(before.end - 1))
        before.end--;
    long denominator = 0;
    for (; after.start < span.end && after.start->length == 1 && after.start - slash <= PRECISION &&
           (is_placeholder(after.start) || g_ascii_isdigit(*after.start->text));
         after.start++)
        denominator = 10 * denominator + MAX(g_ascii_digit_value(*after.start->text), 0);
    if (denominator == 0)
        denominator = best_denominator(fmod(magnitude, 1), (int)(after.start - slash - 1));
    double parts = round(magnitude * denominator);
    double whole = count_placeholders(before) ? floor(parts / denominator) : 0;
    Decimal number = decimal_of(whole);
    write_whole(before, &number, out);
    if (parts > whole * denominator || count_placeholders(before) == 0)
        buffer_printf(out, "%.0f/%ld", parts - whole * denominator, denominator);
    else if (whole == 0 && find(before, '0') == before.end)
        buffer_add_text(out, "0");
    for (; after.start < after.end; after.start++)
        write_literal(after.start, out);
    return parts > 0;
}

static bool write_magnitude(const Section *section, double magnitude, Buffer *out) {
    Span span = {section->tokens, section->tokens + section->count};
    const Token *slash = find(span, '/');
    if (section->is_text || find(span, TOKEN_GENERAL) < span.end) {
        for (const Token *token = span.start; token < span.end; token++)
            if (token->kind == TOKEN_GENERAL || token->kind == '@')
                write_general(magnitude, out);
            else
                write_literal(token, out);
        return magnitude > 0;
    }
    if (slash > span.start && slash < span.end && is_placeholder(slash - 1) && magnitude < 1e15)
        return write_fraction(span, slash, magnitude, out);
    return write_digits(span, magnitude, out) && count_placeholders(span) > 0;
}

static bool meets_condition(const Section *section, double value) {
    return strchr(section->comparison, value < section->bound   ? '<'
                                       : value > section->bound ? '>'
                                                                : '=') != NULL;
}

/* Sections are for positive numbers, negative ones and zero, unless they have conditions. One that
 * is only for negative numbers brings its own sign. */
static const Section *section_for(const FormatCode *code, double value, bool *needs_sign) {
    const Section *sections = code->sections;
    int count = MIN(code->count - (code->count > 1 && sections[code->count - 1].is_text), 3);
    int chosen = value < 0 && count > 1 ? 1 : value == 0 && count > 2 ? 2 : 0;
    *needs_sign = value < 0 && chosen == 0;
    if (!*sections[0].comparison && (count < 2 || !*sections[1].comparison))
        return &sections[chosen];
    for (chosen = 0; chosen < count - 1; chosen++)
        if (*sections[chosen].comparison ? meets_condition(&sections[chosen], value)
            : chosen == 0                ? value > 0
                                         : value < 0)
            break;
    const Section *section = &sections[chosen];
    bool is_negative_only = *section->comparison
                                ? section->comparison[0] == '<' && section->bound <= 0
                                : chosen == 1 && count == 3;
    *needs_sign = value < 0 && !is_negative_only;
    return section;
}

bool number_lacks_sign(const char *shown) {
    return strpbrk(shown, "123456789") && g_utf8_validate(shown, -1, NULL) &&
           g_regex_match_simple("^([\\d.,'’%\\s\\p{Zs}\\p{Sc}]|\\b[A-Z]{3}\\b)*$", shown, 0, 0);
}

void number_format_write(Calendar *calendar, const char *code_text, double value, Buffer *out) {
    FormatCode code;
    bool needs_sign;
    if (!isfinite(value)) {
        buffer_add_text(out, "#NUM!");
        return;
    }
    format_code_parse(code_text, &code);
    const Section *section = section_for(&code, value, &needs_sign);
    if (section->locale == SYSTEM_LONG_DATE && section->is_date) {
        number_format_write(calendar, "dddd, d mmmm yyyy", value, out);
    } else if (!section->is_date) {
        Buffer shown = {0};
        if (write_magnitude(section, fabs(value), &shown) &&
            (needs_sign ||
             (value < 0 && section->has_colour && shown.length && number_lacks_sign(shown.data))))
            buffer_add_text(out, "-");
        buffer_add_text(out, shown.length ? g_strchug(shown.data) : "");
        out->failed |= shown.failed;
        buffer_free(&shown);
    } else if (!calendar_write(calendar, section, value, out)) {
        number_format_write(calendar, "General", value, out);
    }
}

void number_format_write_text(const char *code_text, const char *value, Buffer *out) {
    FormatCode code;
    format_code_parse(code_text, &code);
    const Section *section = &code.sections[code.count - 1];
    if (!section->is_text && code.count < MAX_SECTIONS) {
        buffer_add_text(out, value);
        return;
    }
    for (const Token *token = section->tokens; token < section->tokens + section->count; token++)
        if (token->kind == '@' || token->kind == TOKEN_GENERAL)
            buffer_add_text(out, value);
        else
            buffer_add(out, token->text, (size_t)token->length);
}

const char *number_format_builtin(long id) {
    /* Currency formats take their symbol from the reader's country, and so have none here. */
    static const char *const CODES[] = {
        [1] = "0",
        [2] = "0.00",
        [3] = "#,##0",
        [4] = "#,##0.00",
        [5] = "#,##0",
        [6] = "#,##0",
        [7] = "#,##0.00",
        [8] = "#,##0.00",
        [9] = "0%",
        [10] = "0.00%",
        [11] = "0.00E+00",
        [12] = "# ?/?",
        [13] = "# ?\?/??",
        [15] = "d-mmm-yy",
        [16] = "d-mmm",
        [17] = "mmm-yy",
        [18] = "h:mm AM/PM",
        [19] = "h:mm:ss AM/PM",
        [20] = "h:mm",
        [21] = "h:mm:ss",
        [22] = "yyyy-mm-dd h:mm",
        [32] = "h:mm",
        [33] = "h:mm:ss",
        [37] = "#,##0;(#,##0)",
        [38] = "#,##0;(#,##0)",
        [39] = "#,##0.00;(#,##0.00)",
        [40] = "#,##0.00;(#,##0.00)",
        [41] = "#,##0;(#,##0);-",
        [42] = "#,##0;(#,##0);-",
        [43] = "#,##0.00;(#,##0.00);-",
        [44] = "#,##0.00;(#,##0.00);-",
        [45] = "mm:ss",
        [46] = "[h]:mm:ss",
        [47] = "mm:ss.0",
        [48] = "##0.0E+0",
        [49] = "@",
    };
    if (id >= 0 && id < (long)G_N_ELEMENTS(CODES) && CODES[id])
        return CODES[id];
    bool is_date = id == 14 || (id >= 27 && id <= 36) || (id >= 50 && id <= 58);
    return is_date ? "yyyy-mm-dd" : "General";
}
