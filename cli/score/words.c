/* Gives each character of a text its role, then compares two texts letter by letter. The gaps
 * between letters, which hold the spaces and the punctuation, are compared apart. */
#include "cli/score/words.h"

#include <string.h>
#include <unicode/uchar.h>
#include <xxhash.h>

#include "base/utf8.h"

/* A NUL in a text is a letter, so the place before and after the text has a code of its own. */
enum { EDGE = -1, MIN_PHONE_DIGITS = 6 };

/* The characters from `start` up to `end`. */
typedef struct {
    size_t start, end;
} Gap;

static bool is_among(int32_t c, const char *set) {
    return c > 0 && c < 0x80 && strchr(set, c);
}

/* Takes `at - 1` at the start of the text too. */
static int32_t code_at(const Words *words, size_t at) {
    return at < words->count ? words->characters[at].code : EDGE;
}

static bool is_bracket(int32_t c) {
    int8_t type = u_charType(c);
    return type == U_START_PUNCTUATION || type == U_END_PUNCTUATION;
}

/* Marks that end a word even without a space after them. */
static bool is_separator(int32_t c) {
    return is_among(c, ",;") || c == u'¡' || c == u'¿' ||
           (c >= 0x80 && u_hasBinaryProperty(c, UCHAR_TERMINAL_PUNCTUATION));
}

static Gap gap_from(const Words *words, size_t start) {
    Gap gap = {start, start};
    while (gap.end < words->count && words->characters[gap.end].role != ROLE_LETTER)
        gap.end++;
    return gap;
}

/* Roles. Every mark is needed until a rule finds it optional. */

/* Five or six digits and then a name, as in "Jalan 5,51200 Kuala Lumpur". The name needs four
 * letters, which excludes units and currency codes. */
static bool starts_postcode(const Words *words, size_t start) {
    size_t at = start;
    while (u_isdigit(code_at(words, at)))
        at++;
    bool fits = (at - start == 5 || at - start == 6) && code_at(words, at) == ' ';
    for (size_t i = 1; fits && i <= 4; i++)
        fits = u_isalpha(code_at(words, at + i));
    return fits;
}

/* `splits_words` says that the gap is not inside a word, as that of "INV-001" is. */
static Role role_of_mark(const Words *words, Gap gap, size_t at, bool splits_words) {
    int32_t c = code_at(words, at), before = code_at(words, at - 1), after = code_at(words, at + 1);
    int32_t left = code_at(words, gap.start - 1), right = code_at(words, gap.end);
    bool optional = false;
    if (is_among(c, ".,") && u_isdigit(after) && !u_isalpha(before) && before != ')' &&
        !(before == '.' && u_isalpha(left))) {
        if (c == '.' || !starts_postcode(words, at + 1))
            return ROLE_NUMBER_MARK;
        optional = !u_isdigit(before);
    } else if (is_separator(c)) {
        optional = !u_isdigit(before) || !u_isdigit(after);
    } else if (c == '-') {
        bool means_no_cents =
            is_among(before, ".,") && at == gap.start + 1 && u_isdigit(left) && !u_isdigit(right);
        optional = means_no_cents ||
                   (before == ' ' && after == ' ' && u_isalpha(left) && u_isalpha(right));
    } else if (is_among(c, ".:!?")) {
        bool is_prefix = at + 1 == gap.end && after != EDGE;
        bool is_operator = u_isdigit(left) && (c == ':' ? u_isdigit(right) : c != '.');
        optional = splits_words && !is_prefix && !is_operator;
    }
    return optional ? ROLE_OPTIONAL_MARK : ROLE_NEEDED_MARK;
}

static void classify_gap(const Words *words, Character *text, Gap gap) {
    bool splits_words = gap.start == 0 || gap.end == words->count;
    for (size_t at = gap.start; at < gap.end; at++)
        splits_words |= text[at].role == ROLE_SPACE || is_separator(text[at].code);
    for (size_t at = gap.start; at < gap.end; at++)
        if (text[at].role != ROLE_SPACE)
            text[at].role = role_of_mark(words, gap, at, splits_words);
}

/* As in "(555) 123-4567". */
static bool is_area_code(const Words *words, size_t open, size_t close) {
    for (size_t at = open + 1; at < close; at++)
        if (!u_isdigit(code_at(words, at)))
            return false;
    size_t digits = 0;
    int32_t c;
    for (size_t at = close + 1; u_isdigit(c = code_at(words, at)) || is_among(c, " -"); at++)
        digits += u_isdigit(c) != 0;
    return digits >= MIN_PHONE_DIGITS;
}

static bool holds_only_words(const Words *words, size_t open, size_t close) {
    for (size_t at = open + 1; at < close; at++) {
        const Character *c = &words->characters[at];
        if (c->role == ROLE_LETTER && !(U_GET_GC_MASK(c->code) & (U_GC_L_MASK | U_GC_M_MASK)))
            return false;
    }
    return true;
}

/* Brackets are optional as a pair around words. Around a number they may be its minus. */
static void classify_brackets(const Words *words, Character *text) {
    size_t open = SIZE_MAX;
    for (size_t at = 0; at < words->count; at++) {
        if (!is_bracket(text[at].code))
            continue;
        if (open != SIZE_MAX && text[at].code == u_getBidiPairedBracket(text[open].code) &&
            !u_isalnum(code_at(words, open - 1)) &&
            (holds_only_words(words, open, at) || is_area_code(words, open, at)))
            text[open].role = text[at].role = ROLE_OPTIONAL_MARK;
        open = u_charType(text[at].code) == U_START_PUNCTUATION ? at : SIZE_MAX;
    }
}

/* Quotes are optional as a pair. One alone is an apostrophe, or a unit as in 5". */
static void classify_quotes(const Words *words, Character *text, int32_t quote) {
    size_t open = SIZE_MAX;
    for (size_t at = 0; at < words->count; at++) {
        if (text[at].code != quote)
            continue;
        if (open != SIZE_MAX && !u_isalnum(code_at(words, at + 1))) {
            text[open].role = text[at].role = ROLE_OPTIONAL_MARK;
            open = SIZE_MAX;
        } else if (at == 0 || text[at - 1].role == ROLE_SPACE || is_bracket(text[at - 1].code)) {
            open = at;
        }
    }
}

Words words_read(Arena *arena, const char *folded, size_t length) {
    Character *text = must_alloc(arena, utf8_count(folded, length), sizeof *text);
    Words words = {text, 0};
    for (size_t at = 0; at < length;) {
        int32_t c = utf8_next(folded, length, &at);
        bool is_mark = is_among(c, ".:!?-'\"") || is_separator(c) || is_bracket(c);
        text[words.count++] = (Character){c, c == ' '  ? ROLE_SPACE
                                             : is_mark ? ROLE_NEEDED_MARK
                                                       : ROLE_LETTER};
    }
    for (size_t at = 0; at < words.count;) {
        Gap gap = gap_from(&words, at);
        classify_gap(&words, text, gap);
        at = gap.end + 1;
    }
    classify_brackets(&words, text);
    classify_quotes(&words, text, '"');
    classify_quotes(&words, text, '\'');
    return words;
}

/* Comparison. */

static int32_t next_mark(const Words *words, Gap *gap, Role least) {
    while (gap->start < gap->end) {
        const Character *c = &words->characters[gap->start++];
        if (c->role >= least)
            return c->code;
    }
    return EDGE;
}

/* Compares the marks whose role is `least` or a later one. */
static bool same_marks(const Words *a, Gap a_gap, const Words *b, Gap b_gap, Role least) {
    for (int32_t mark = 0; mark != EDGE;)
        if ((mark = next_mark(a, &a_gap, least)) != next_mark(b, &b_gap, least))
            return false;
    return true;
}

static bool same_gaps(const Words *a, Gap a_gap, const Words *b, Gap b_gap) {
    int32_t left = code_at(a, a_gap.start - 1), right = code_at(a, a_gap.end);
    bool a_joins = a_gap.start == a_gap.end, b_joins = b_gap.start == b_gap.end;
    if (a_joins && b_joins)
        return true;
    if ((a_joins != b_joins && u_isdigit(left) && u_isdigit(right)) ||
        !same_marks(a, a_gap, b, b_gap, ROLE_NUMBER_MARK))
        return false;
    bool has_letters = left != EDGE || right != EDGE;
    return same_marks(a, a_gap, b, b_gap, ROLE_OPTIONAL_MARK) ||
           (has_letters && same_marks(a, a_gap, b, b_gap, ROLE_NEEDED_MARK));
}

/* A plus or minus before a number, by its spacing. */
typedef enum {
    SIGN_END,
    SIGN_UNARY,  /* 5 -3 */
    SIGN_BINARY, /* 5 - 3, 5-3 */
    SIGN_EITHER, /* EUR-3, or at the start of the text */
} SignUse;

static bool starts_number(const Words *words, size_t at) {
    int32_t c;
    while (is_among(c = code_at(words, at), " .,") || u_charType(c) == U_CURRENCY_SYMBOL)
        at++;
    return u_isdigit(c);
}

/* Finds the next such sign from `*at` on, and moves past it. */
static SignUse next_sign(const Words *words, size_t *at) {
    while (*at < words->count) {
        size_t sign = (*at)++;
        if (!is_among(code_at(words, sign), "+-") ||
            words->characters[sign].role == ROLE_OPTIONAL_MARK || !starts_number(words, *at))
            continue;
        size_t start = sign;
        while (code_at(words, start - 1) == ' ')
            start--;
        if (start > 0 && start < sign)
            return code_at(words, *at) == ' ' ? SIGN_BINARY : SIGN_UNARY;
        return u_isdigit(code_at(words, start - 1)) ? SIGN_BINARY : SIGN_EITHER;
    }
    return SIGN_END;
}

static bool same_signs(const Words *a, const Words *b) {
    for (size_t a_at = 0, b_at = 0;;) {
        SignUse a_use = next_sign(a, &a_at), b_use = next_sign(b, &b_at);
        if (a_use == SIGN_END || b_use == SIGN_END)
            return true;
        if (a_use != b_use && a_use != SIGN_EITHER && b_use != SIGN_EITHER)
            return false;
    }
}

bool words_same(const Words *a, const Words *b) {
    for (size_t a_at = 0, b_at = 0;;) {
        Gap a_gap = gap_from(a, a_at), b_gap = gap_from(b, b_at);
        if (code_at(a, a_gap.end) != code_at(b, b_gap.end) || !same_gaps(a, a_gap, b, b_gap))
            return false;
        if (a_gap.end == a->count)
            return same_signs(a, b);
        a_at = a_gap.end + 1;
        b_at = b_gap.end + 1;
    }
}

uint64_t words_hash(const Words *words, bool with_marks) {
    uint64_t hash = 0;
    for (const Character *c = words->characters; c < words->characters + words->count; c++)
        if (c->role == ROLE_LETTER || (with_marks && c->role >= ROLE_NEEDED_MARK))
            hash = XXH64(&c->code, sizeof c->code, hash);
    return hash;
}
