/* Finds currencies by their ISO codes, signs and names. */
#include <string.h>
#include <unicode/ucurr.h>
#include <unicode/uenum.h>
#include <unicode/ustring.h>

#include "extraction/values/finder.h"

enum {
    BY_AMOUNT = 1, /* counts only beside a number */
    IS_CODE = 2,   /* the same, unless it is in capitals */
    IS_WORD = 4,   /* has another meaning too, so it is doubtful, and needs its capital */
    CODE_STEP = 4, /* from one code in a list to the next */
};

#define DOLLARS "USD CAD AUD NZD SGD HKD TWD"
#define PESOS "MXN ARS CLP COP UYU"
#define CROWNS "SEK NOK DKK ISK"
#define RUPEES "INR PKR LKR NPR MUR"

/* ICU's signs are those of one locale at a time, where "$" has a single meaning. */
static const struct {
    const char *names, *codes;
    unsigned flags;
} SIGNS[] = {
    {"$", DOLLARS " " PESOS, 0},
    {"dollar|dollars", DOLLARS, 0},
    {"peso|pesos", PESOS " PHP", BY_AMOUNT},
    {"US$|U.S.$|$US|U$S|U.S. dollars|United States dollars|美元", "USD", 0},
    {"C$|CA$|CAN$|CDN$", "CAD", 0},
    {"A$|AU$", "AUD", 0},
    {"NZ$", "NZD", 0},
    {"S$|SG$", "SGD", 0},
    {"HK$", "HKD", 0},
    {"NT$", "TWD", 0},
    {"MX$|Mex$", "MXN", 0},
    {"R$|reais", "BRL", 0},
    {"€", "EUR", 0},
    {"£|￡|pounds sterling", "GBP", 0},
    {"¥|￥", "JPY CNY", 0},
    {"円|yen", "JPY", BY_AMOUNT},
    {"元", "CNY TWD", BY_AMOUNT},
    {"CN¥|RMB|renminbi|人民币", "CNY", 0},
    {"₩|￦", "KRW", 0},
    {"원", "KRW", BY_AMOUNT},
    {"₹", "INR", 0},
    {"₨|rupee|rupees", RUPEES, 0},
    {"Rs|Rs.", RUPEES, BY_AMOUNT},
    {"kr|kr.", CROWNS, BY_AMOUNT},
    {"kronor", "SEK", 0},
    {"kroner", "NOK DKK", 0},
    {"Fr.|SFr|SFr.|Franken", "CHF", BY_AMOUNT},
    {"zł", "PLN", 0},
    {"Kč", "CZK", BY_AMOUNT},
    {"Ft", "HUF", BY_AMOUNT | IS_WORD},
    {"lei", "RON", BY_AMOUNT},
    {"лв|лв.", "BGN", BY_AMOUNT},
    {"₽|руб|руб.", "RUB", 0},
    {"₴|грн", "UAH", 0},
    {"₺", "TRY", 0},
    {"TL", "TRY", BY_AMOUNT | IS_WORD},
    {"₪", "ILS", 0},
    {"RM|ringgit", "MYR", BY_AMOUNT},
    {"Rp|Rp.|rupiah", "IDR", BY_AMOUNT},
    {"฿|baht", "THB", 0},
    {"₫", "VND", 0},
    {"₱", "PHP", 0},
    {"₦", "NGN", 0},
    {"KSh", "KES", BY_AMOUNT},
    {"KD|K.D.|د.ك", "KWD", BY_AMOUNT},
    {"RO|R.O.", "OMR", BY_AMOUNT | IS_WORD},
    {"BD", "BHD", BY_AMOUNT | IS_WORD},
    {"JD", "JOD", BY_AMOUNT | IS_WORD},
    {"د.ب", "BHD", BY_AMOUNT},
    {"ر.ع", "OMR", BY_AMOUNT},
    {"R", "ZAR", BY_AMOUNT | IS_WORD},
};

static const char CODES_THAT_ARE_WORDS[] =
    "ALL AMD BAM BOB COP CUP GEL MAD MOP PEN PHP RON RUB SOS TOP TRY";

/* Currencies whose amounts are not written with two decimals. Yen and won are left out, since their
 * rates of exchange have three. */
static const char THREE_DECIMALS[] = "BHD JOD KWD LYD OMR TND";
static const char NO_DECIMALS[] = "CLP COP HUF IDR IQD IRR ISK PYG UGX VND XAF XOF";

static uint8_t decimals_of(const char *codes) {
    return strstr(THREE_DECIMALS, codes) ? 3 : strstr(NO_DECIMALS, codes) ? 0 : 2;
}

/* "Canadian dollar" and "Canadian dollars". */
static void add_names(Lexicon *currencies, const char *code, const char *language) {
    static const char *const PLURALS[] = {"one", "other"};
    UChar wide_code[4];
    u_charsToUChars(code, wide_code, 4);
    for (int i = 0; i < 2; i++) {
        UErrorCode status = U_ZERO_ERROR;
        int32_t length = 0;
        const UChar *name =
            ucurr_getPluralName(wide_code, language, NULL, PLURALS[i], &length, &status);
        if (U_SUCCESS(status))
            lexicon_add_utf16(currencies, name, length, code, 0);
    }
}

bool currencies_load(Lexicon *currencies, const Locale *locale) {
    for (size_t i = 0; i < sizeof SIGNS / sizeof *SIGNS; i++)
        lexicon_add_all(currencies, SIGNS[i].names, SIGNS[i].codes, SIGNS[i].flags);
    UErrorCode status = U_ZERO_ERROR;
    UEnumeration *codes = ucurr_openISOCurrencies(UCURR_COMMON | UCURR_NON_DEPRECATED, &status);
    for (const char *code; (code = uenum_next(codes, NULL, &status));) {
        bool is_word = strstr(CODES_THAT_ARE_WORDS, code) != NULL;
        lexicon_add(currencies, code, code, is_word ? IS_CODE | BY_AMOUNT | IS_WORD : IS_CODE);
        add_names(currencies, code, "en");
        if (*locale->name)
            add_names(currencies, code, locale->name);
    }
    uenum_close(codes);
    return lexicon_finish(currencies) && U_SUCCESS(status);
}

typedef struct {
    const Name *name;
    const Piece *first, *end;
} Mention;

static bool is_beside_number(const Mention *mention) {
    const Piece *before = mention->first - 1, *after = mention->end;
    before -= before->kind == PIECE_SPACE;
    after += after->kind == PIECE_SPACE;
    /* "45,- Kč", "RM -5.00", and a label such as "Total (RM): 5.00". */
    if (piece_is(before, '-') && before[-1].kind == PIECE_SYMBOL)
        before -= 2;
    if (!(mention->name->flags & IS_WORD))
        while (after < mention->end + 5 &&
               (after->kind == PIECE_SPACE || piece_is(after, '-') || piece_is(after, '(') ||
                piece_is(after, ')') || piece_is(after, ':')))
            after++;
    return before->kind == PIECE_DIGITS || after->kind == PIECE_DIGITS;
}

static bool is_in_capitals(const Piece *word) {
    for (uint32_t i = 0; i < word->bytes; i++)
        if (word->start[i] >= 'a' && word->start[i] <= 'z')
            return false;
    return true;
}

static bool counts_here(const Mention *mention) {
    unsigned flags = mention->name->flags;
    const Piece *word = mention->first;
    if ((flags & IS_WORD) && (word->first >= 'a' || ((flags & IS_CODE) && !is_in_capitals(word))))
        return false;
    bool needs_number = (flags & BY_AMOUNT) || ((flags & IS_CODE) && !is_in_capitals(word));
    return !needs_number || is_beside_number(mention);
}

static void collect_mentions(Search *search, Buffer *mentions) {
    for (Piece *piece = search->pieces; piece->kind != PIECE_EDGE;) {
        Mention mention = {.first = piece};
        if (piece->kind == PIECE_WORD || piece->kind == PIECE_SYMBOL)
            mention.name = lexicon_match(&search->reader->currencies, piece, &mention.end);
        if (!mention.name || !counts_here(&mention)) {
            piece++;
            continue;
        }
        buffer_add(mentions, &mention, sizeof mention);
        for (; piece < mention.end; piece++) {
            piece->currency = !(mention.name->flags & IS_WORD);
            piece->decimals = decimals_of(mention.name->codes);
        }
    }
}

/* Adds those of the codes that are also among `allowed`, or all if that is NULL. */
static void add_codes(Search *search, Readings *readings, const char *codes, const char *allowed,
                      bool likely) {
    for (size_t i = 0; i < strlen(codes); i += CODE_STEP) {
        char code[CODE_STEP] = {codes[i], codes[i + 1], codes[i + 2]};
        if (!allowed || strstr(allowed, code))
            readings_add(search, readings, code, likely);
    }
}

ValueList currencies_find(Search *search) {
    Buffer storage = {0}, named = {0}, values = {0};
    collect_mentions(search, &storage);
    const Mention *mentions = (const Mention *)storage.data;
    size_t count = storage.length / sizeof *mentions;

    /* A currency that the document names outright says more about its "$" than the locale does. */
    buffer_add_text(&named, " ");
    for (size_t i = 0; i < count && !named.failed; i++) {
        const Name *name = mentions[i].name;
        if (strlen(name->codes) < CODE_STEP && !(name->flags & IS_WORD) &&
            !strstr(named.data, name->codes))
            buffer_printf(&named, "%s ", name->codes);
    }
    for (size_t i = 0; i < count && !named.failed; i++) {
        const Name *name = mentions[i].name;
        Readings readings = {0};
        add_codes(search, &readings, name->codes, named.data, true);
        add_codes(search, &readings, name->codes, search->reader->locale.currency,
                  readings.count == 0);
        add_codes(search, &readings, name->codes, NULL, readings.count == 0);
        values_add(search, &values, (Value){.doubtful = (name->flags & IS_WORD) != 0}, &readings,
                   mentions[i].first, mentions[i].end);
    }
    search->failed |= storage.failed || named.failed;
    buffer_free(&storage);
    buffer_free(&named);
    return values_keep(search, &values);
}
