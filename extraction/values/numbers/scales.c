/* Finds the words that scale a number, and the headings that scale a table's figures. */
#include <string.h>
#include <unicode/uchar.h>
#include <unicode/ustring.h>

#include "extraction/values/finder.h"

/* A name's flags are its power of ten, and these. */
enum {
    EXPONENT_MASK = 15,
    BY_CURRENCY = 16, /* an abbreviation that has other meanings unless it follows a price */
    IS_WORD = 64,     /* also a name or a word, unless it has a currency, a dot, or one decimal */
    UNSURE = 32,      /* its power of ten differs between languages */
};

static const struct {
    const char *names;
    unsigned flags;
} SCALES[] = {
    {"thousand|thousands|Tausend|Tsd|milliers|migliaia|miles de|milhares|milers|duizend|"
     "duizenden|tusen|tusental|tusind|tuhat|tuhatta|tys|tysiąc|tysiące|tysięcy|tysiącach|tisíc|"
     "tisíce|tisících|tisoč|ezer|χιλιάδες|тыс|тысяч|тысячи|тысяча|тысячах|тис|тисяч|тисячі|хил|"
     "хиляди|ribu|千|천|TEUR|kEUR|TCHF|TSEK|kSEK|TDKK|TNOK|kUSD|TUSD|tkr",
     3},
    {"万|萬|만", 4},
    {"lakh|lakhs|lacs|十万", 5},
    {"million|millions|Millionen|mln|millón|millones|milione|milioni|milhão|milhões|"
     "miljoen|miljoenen|miljon|miljoner|millioner|miljoona|miljoonaa|milj|milion|miliony|milionów|"
     "milionach|milionů|milióny|miliónov|milijon|milijona|milijone|milijonov|millió|milioane|milió|"
     "milions|εκατομμύριο|εκατομμύρια|εκατ|milyon|млн|миллион|миллиона|миллионов|миллионах|мільйон|"
     "мільйони|мільйона|мільйонів|милион|милиона|милиони|juta|百万|百萬|백만|MEUR|MCHF|MSEK|MDKK|"
     "MNOK|MUSD|mkr",
     6},
    {"crore|crores|千万|千萬|천만", 7},
    {"億|亿|억", 8},
    {"billion|billions|bn|bln|Milliarde|Milliarden|Mrd|milliard|milliards|mld|mil millones|"
     "miliardo|miliardi|bilhão|bilhões|mil milhões|miljard|miljarder|milliarder|miljardi|"
     "miljardia|miliard|miliardy|miliarda|miliardów|miliarde|milijard|milijarda|milijarde|"
     "milijardi|mil milions|δισεκατομμύρια|δισ|milyar|млрд|миллиард|миллиарда|миллиардов|мільярд|"
     "мільярди|мільярда|мільярдів|милиард|милиарда|miliar|十億|十亿",
     9},
    {"trillion|trillions|Billionen|billón|billones|biljoen|trilyon|трлн|兆|万亿", 12},
    {"mille|mila|tis|mii", 3 | IS_WORD},
    {"lac", 5 | IS_WORD},
    {"Mio", 6 | IS_WORD},
    {"mia", 9 | IS_WORD},
    {"k", 3 | BY_CURRENCY},
    {"m|mn|mm", 6 | BY_CURRENCY},
    {"b|md|mds", 9 | BY_CURRENCY},
    {"tn", 12 | BY_CURRENCY},
    {"mil|bin", 3 | UNSURE},
};

bool scales_load(Lexicon *scales) {
    for (size_t i = 0; i < sizeof SCALES / sizeof *SCALES; i++)
        lexicon_add_all(scales, SCALES[i].names, NULL, SCALES[i].flags);
    return lexicon_finish(scales);
}

static const Piece *skip_space(const Piece *piece, int step) {
    return piece->kind == PIECE_SPACE ? piece + step : piece;
}

static bool is_rupees(const Piece *currency) {
    currency -= piece_is(currency, '.');
    return piece_is(currency, U'₹') || piece_is(currency, U'₨') ||
           piece_is_word(currency, " rs inr ");
}

/* Where a decimal comma is written, "billion" and "trillion" may be on the long scale. */
static bool may_be_long_scale(const Piece *word, Digits digits) {
    return digits_fit(digits, ',') && !digits_fit(digits, '.') &&
           piece_is_word(word, " billion billions trillion trillions ");
}

/* As in "100 Thousand Oaks Blvd". German has capitals in "3 Millionen Aktien" too. */
static bool may_start_name(const Piece *word, const Piece *end) {
    const Piece *next = skip_space(end, 1);
    return word->kind == PIECE_WORD && u_isupper(word->first) && piece_is_one_space(end) &&
           next->kind == PIECE_WORD &&
           !piece_is_word(word, " tausend tsd millionen milliarde milliarden mrd ");
}

/* As in "mille-feuille" and the "千克" of kilograms. A counter may follow, as in "3万人". */
static bool is_within_word(const Piece *end) {
    static const UChar COUNTERS[] = u"円元圆원人株件个個股台本名명주개건";
    if (piece_is(end, '-') && end[1].kind == PIECE_WORD)
        return end[-1].kind == PIECE_WORD && !piece_is_word(end + 1, " dollar euro pound ");
    return end[-1].kind == PIECE_SYMBOL && end->kind == PIECE_SYMBOL && !end->currency &&
           u_isalpha(end->first) && !u_strchr32(COUNTERS, end->first);
}

static const Name *match_scale(const Search *search, const Piece *word, const Piece **end) {
    return word->kind == PIECE_WORD || word->kind == PIECE_SYMBOL
               ? lexicon_match(&search->reader->scales, word, end)
               : NULL;
}

ScaleWord scale_word_after(const Search *search, Digits digits, bool cents) {
    enum { MAX_CRORE_DIGITS = 4 };
    const Piece *word = digits.end + piece_is_one_space(digits.end);
    const Piece *before = skip_space(digits.first - 1, -1);
    ScaleWord scale = {.end = word + 1};
    /* On a bank statement, where amounts are long or have two decimals, "Cr" is a credit. */
    if (before->currency && is_rupees(before) && piece_is_word(word, " cr ")) {
        scale.is_unsure = cents || digits.first->characters >= MAX_CRORE_DIGITS ||
                          piece_is(digits.first + 1, ',');
        scale.exponent = scale.is_unsure ? 0 : 7;
        return scale;
    }
    const Name *name = match_scale(search, word, &scale.end);
    if (!name)
        return scale;
    /* "1.2 lakh crore", "3千億" */
    const Piece *second_end;
    const Name *second =
        match_scale(search, scale.end + piece_is_one_space(scale.end), &second_end);
    bool is_compound = second && second->flags <= 9 && name->flags < second->flags;
    scale.end = is_compound ? second_end : scale.end;
    bool is_priced =
        before->currency || skip_space(scale.end + piece_is(scale.end, '.'), 1)->currency;
    bool is_whole = digits.end == digits.first + 1;
    bool is_name = (is_whole && (may_start_name(word, scale.end) || word->first == U'兆')) ||
                   (name->flags & IS_WORD && (is_whole || cents) && !piece_is(scale.end, '.'));
    if (is_within_word(scale.end) || (is_name && !is_priced))
        return scale;
    bool is_sure = !(name->flags & UNSURE) && !may_be_long_scale(word, digits);
    if (name->flags & BY_CURRENCY) {
        /* "$5m" and "5 M€", but not "5 m" or a tax class as in "$4.99B". */
        bool has_currency_after = scale.end->currency && scale.end[1].kind != PIECE_DIGITS;
        if (!before->currency && !has_currency_after)
            return scale;
        is_sure =
            has_currency_after || (word == digits.end && !cents) || piece_is_word(word, " mn tn ");
        if (!is_sure && cents && word != digits.end)
            return scale;
    }
    scale.exponent =
        is_sure ? (int)(name->flags & EXPONENT_MASK) + (is_compound ? (int)second->flags : 0) : 0;
    scale.is_unsure = !is_sure;
    /* The dot of "1,2 Mio. €" is the word's own. */
    scale.end += piece_is(scale.end, '.') && skip_space(scale.end + 1, 1)->currency;
    return scale;
}

static bool ends_cell(const Piece *piece) {
    return piece->kind == PIECE_EDGE || piece->kind == PIECE_BREAK || piece_is(piece, '|') ||
           (piece->kind == PIECE_SPACE && piece->characters > 1);
}

/* "in thousands of dollars" heads a table, and "in thousands of homes" does not. */
static bool ends_heading(const Piece *end) {
    enum { MAX_PIECES = 6 };
    for (const Piece *piece = end; piece < end + MAX_PIECES; piece++) {
        if (piece->currency || ends_cell(piece) || piece_is(piece, ')') || piece_is(piece, ']') ||
            piece_is(piece, ',') || piece_is(piece, ':') || piece_is_word(piece, " except euros "))
            return true;
        if (piece->kind == PIECE_WORD && !piece_is_word(piece, " of de d di s "))
            break;
    }
    return false;
}

/* The power of ten of a heading such as "(in thousands)", "€ million", "£m" or "$'000", or 0. */
static int heading_exponent(const Search *search, const Piece *piece) {
    const Piece *before = skip_space(piece - 1 - piece_is(piece - 1, '\''), -1), *end = piece + 1;
    const Piece *further = before;
    while (further > piece - PIECE_MARGIN / 2 &&
           (further->currency || further->kind == PIECE_SPACE))
        further--;
    bool is_led = before->currency || piece_is(before, '(') ||
                  piece_is_word(before, " in en em i w v в у ") ||
                  (piece_is(before, ':') && piece_is(before - 1, U'位'));
    if (!is_led || (before->currency && further->kind == PIECE_DIGITS))
        return 0;
    if (piece_is_digits(piece, 3, 3) && piece->value == 0)
        return ends_heading(end) && skip_space(end + 1, 1)->kind != PIECE_DIGITS ? 3 : 0;
    const Name *name = match_scale(search, piece, &end);
    if (!name || name->flags & UNSURE || !ends_heading(end) ||
        (name->flags & BY_CURRENCY && !piece[-1].currency && !end->currency) ||
        (name->flags & IS_WORD && piece_is(before, '(') && piece_is(end, ')')))
        return 0;
    return (int)(name->flags & EXPONENT_MASK);
}

void scales_mark_tables(Search *search) {
    enum { MAX_TABLE_LINES = 100 };
    int exponent = 0, lines = 0;
    bool is_ratio = false; /* the line gives an amount per share or per unit */
    bool in_section = false;
    for (Piece *piece = search->pieces; piece->kind != PIECE_EDGE; piece++) {
        int heading = heading_exponent(search, piece);
        if (heading > 0) {
            exponent = heading;
            lines = 0;
        } else if (piece->kind == PIECE_BREAK) {
            /* Indented rows belong to a line such as "Earnings per share:". */
            in_section = is_ratio && (in_section || piece_is(skip_space(piece - 1, -1), ':'));
            is_ratio = in_section && piece[1].kind == PIECE_SPACE;
            if (++lines > MAX_TABLE_LINES || memchr(piece->start, '\f', piece->bytes))
                exponent = 0;
        } else if (exponent > 0) {
            is_ratio |= piece_is_word(
                            piece, " per eps je par por ratio number page employees headcount ") ||
                        (piece_is(piece, '%') && skip_space(piece - 1, -1)->kind != PIECE_DIGITS);
            piece->table_exponent = (uint8_t)(is_ratio ? 0 : exponent);
        }
    }
}

/* Past the currency and the spaces on one side of a figure, whether its cell ends there. */
static bool is_cell_edge(const Piece *piece, int step) {
    for (int i = 0; i < PIECE_MARGIN / 4 && (piece->currency || piece_is_one_space(piece)); i++)
        piece += step;
    return ends_cell(piece);
}

int scale_of_table(Digits digits, const Surroundings *around) {
    enum { FIRST_YEAR = 1900, LAST_YEAR = 2100 };
    const Piece *first = digits.first;
    bool is_year = digits.end == first + 1 && first->value >= FIRST_YEAR &&
                   first->value <= LAST_YEAR && !around->priced;
    bool is_figure = !is_year && !around->percent && !around->in_code &&
                     skip_space(around->first - 1, -1)->kind != PIECE_BREAK &&
                     is_cell_edge(around->first - 1, -1) && is_cell_edge(around->end, 1);
    return is_figure ? first->table_exponent : 0;
}
