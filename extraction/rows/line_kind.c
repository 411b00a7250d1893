/* Looks a line's words up in short lists. */
#include "extraction/rows/line_kind.h"

#include <ctype.h>
#include <string.h>
#include <unicode/uchar.h>

#include "extraction/values/pieces.h"

/* In lower case, and without the marks within a word. */
static const struct {
    LineKind kind;
    const char *words;
} HEADS[] = {
    {LINE_CARRIED,
     " carried brought forward forwarded bf cf bfwd cfwd balance übertrag uebertrag vortrag saldo "
     "kontostand anfangssaldo endsaldo reporter solde riporto "},
    {LINE_SUBTOTAL, " subtotal subtotals subttl subtot sub zwischensumme positionssumme soustotal "
                    "subtotaal subtotale delsumma nettobetrag 小計 小计 "},
    {LINE_TOTAL, " total totals totaal totale totalt summe gesamt gesamtbetrag gesamtsumme "
                 "rechnungsbetrag endbetrag summa razem celkem jumlah итого 合計 合计 "},
    {LINE_SETTLEMENT,
     " cash change changed tender tendered paid payment card visa mastercard amex debit credit tax "
     "vat gst mwst ust tva iva btw moms ppn service svc rounding bar gegeben rückgeld espèces "
     "rendu "
     "efectivo cambio contanti resto tunai bayar kembali kembalian "},
    {LINE_PAGE_NUMBER, " page seite pagina página sida side strona "},
};
static const char FILLERS[] =
    " grand net gross amount amt due payable to pay of for the this from on in at as next previous "
    "last opening closing starting ending beginning new old final running statement account report "
    "invoice order sales items item qty charge chg incl excl inc ex including excluding before "
    "after continued cr dr netto brutto von alter neuer de du à ancien nouveau ht ttc anterior "
    "usd eur gbp chf cad aud idr myr inr jpy sek nok dkk pln rp rm kr ";
/* Beside a date, other words of a sum may be the name of a payee. */
static const char SURE_SUMS[] =
    " carried brought forward forwarded bf cf bfwd cfwd opening closing starting ending beginning "
    "previous final übertrag uebertrag vortrag saldo kontostand anfangssaldo endsaldo solde "
    "riporto "
    "subtotal zwischensumme summe ";
static const char MONTHS[] = " jan feb mar apr may jun jul aug sep oct nov dec january february "
                             "march april june july august "
                             "september october november december ";

enum { MAX_WORD_BYTES = 32 };

/* Writes the word between spaces. False if it is too long for any list. */
static bool fold_word(const char *text, const Lexeme *word, char *folded) {
    size_t length = 0;
    if (word->end - word->start > MAX_WORD_BYTES)
        return false;
    folded[length++] = ' ';
    for (size_t at = word->start; at < word->end;) {
        UChar32 character = next_character(text, word->end, &at);
        if (u_isalpha(character))
            U8_APPEND_UNSAFE(folded, length, u_tolower(character));
    }
    memcpy(folded + length, " ", sizeof " ");
    return true;
}

static bool is_among(const char *text, const Lexeme *word, const char *words) {
    char folded[2 * MAX_WORD_BYTES + 3];
    return (word->kind == LEXEME_WORD || word->kind == LEXEME_LABEL) &&
           fold_word(text, word, folded) && strstr(words, folded);
}

size_t line_date_end(const char *text, const LineLexemes *line) {
    const Lexeme *at = line->items, *end = at + line->count;
    while (at < end && lexeme_is_punctuation(at))
        at++;
    if (at < end && at->kind == LEXEME_DATE)
        return at->end;
    if (end - at < 2 || !((at[0].kind == LEXEME_INTEGER && is_among(text, at + 1, MONTHS)) ||
                          (at[1].kind == LEXEME_INTEGER && is_among(text, at, MONTHS))))
        return 0;
    const Lexeme *year = at + 2 + (end - at > 2 && at[2].kind == LEXEME_MARK);
    return year < end && year->kind == LEXEME_INTEGER ? year->end : at[1].end;
}

static bool may_be_entry(const char *text, const LineLexemes *line) {
    for (size_t i = 0; i < line->count; i++)
        if (is_among(text, &line->items[i], SURE_SUMS))
            return false;
    return line_has(line, LEXEME_DECIMAL) && line_date_end(text, line) > 0;
}

static LineKind kind_of_words(const char *text, const LineLexemes *line, bool has_digits) {
    enum { COUNT = sizeof HEADS / sizeof *HEADS };
    size_t best = COUNT;
    bool has_page = false;
    for (const Lexeme *word = line->items; word < line->items + line->count; word++) {
        char folded[2 * MAX_WORD_BYTES + 3];
        has_digits |= lexeme_has_digits(word);
        if (word->kind != LEXEME_WORD && word->kind != LEXEME_LABEL)
            continue;
        if (!fold_word(text, word, folded))
            return LINE_OTHER;
        size_t head = 0;
        while (head < COUNT && !strstr(HEADS[head].words, folded))
            head++;
        if (head == COUNT && !strstr(FILLERS, folded) && !strstr(MONTHS, folded))
            return LINE_OTHER;
        has_page |= head < COUNT && HEADS[head].kind == LINE_PAGE_NUMBER;
        best = head < best ? head : best;
    }
    if (best == COUNT || !has_digits)
        return line->count == 0 ? LINE_BLANK : LINE_OTHER;
    return has_page && HEADS[best].kind == LINE_TOTAL ? LINE_CARRIED : HEADS[best].kind;
}

LineKind line_kind(const char *text, const LineLexemes *line) {
    LineKind kind = kind_of_words(text, line, false);
    bool is_doubtful = line_is_summary(kind) || kind == LINE_PAGE_NUMBER;
    return is_doubtful && may_be_entry(text, line) ? LINE_OTHER : kind;
}

bool line_may_sum(const char *text, const LineLexemes *line) {
    const Lexeme *first = line->items;
    while (first < line->items + line->count &&
           (lexeme_is_punctuation(first) || is_among(text, first, " the grand net gross running ")))
        first++;
    for (size_t i = 0; i < sizeof HEADS / sizeof *HEADS && first < line->items + line->count; i++)
        if (HEADS[i].kind >= LINE_SUBTOTAL && is_among(text, first, HEADS[i].words))
            return true;
    return line_is_summary(kind_of_words(text, line, false));
}

LineKind label_kind(const char *label, size_t length) {
    LineLexemes line;
    line_cut(label, (TextSpan){0, length}, &line);
    return kind_of_words(label, &line, true);
}

static bool has_word(const char *text, const char *const *stems) {
    for (; *stems; stems++)
        for (const char *at = text; (at = strcasestr(at, *stems)); at++)
            if (at == text || !isalpha((unsigned char)at[-1]))
                return true;
    return false;
}

bool text_compares_rows(const char *text) {
    static const char *const STEMS[] = {
        "the first",  "the last",    "top ",       "largest",      "smallest",      "highest",
        "lowest",     "most recent", "latest",     "newest",       "sorted",        "sort ",
        "ordered by", "ascending",   "descending", "alphabetical", "reverse order", "grouped",
        "aggregated", "summed",      NULL};
    return has_word(text, STEMS);
}

bool text_selects_rows(const char *text) {
    static const char *const STEMS[] = {
        "only",         "except", "at least", "at most", "more than", "less than",
        "greater than", "exceed", "whose",    "nur ",    NULL};
    return has_word(text, STEMS) || text_compares_rows(text);
}

bool text_wants_totals(const char *text) {
    static const char *const TOTALS[] = {"total", "subtotal", "balance", "every line", NULL};
    static const char *const DENIALS[] = {"not ", "no ",   "without", "exclud", "omit",
                                          "skip", "ignor", "leave",   NULL};
    return has_word(text, TOTALS) && !has_word(text, DENIALS);
}

bool text_asks_for_cents(const char *text) {
    static const char *const STEMS[] = {"cent ", "cent\"",  "cents", "centime",  "centavo",
                                        "pence", "pennies", "minor", "smallest", NULL};
    return has_word(text, STEMS) || strstr(text, "Cents");
}
