/* A name is a set of words, of which synonyms count as one. */
#include "extraction/rows/cells/names.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

/* Each list starts with the word that stands for the others; the first has words that say nothing.
 */
static const char *const SYNONYMS[] = {
    " - of the a name unit per s eur usd gbp chf ",
    " number # no nr num id nummer numero ",
    " quantity qty qté menge anzahl quantité cantidad aantal ",
    (" description details particulars narrative beschreibung bezeichnung buchungstext désignation "
     "libellé descripción descrizione omschrijving "),
    " price rate preis einzelpreis nettopreis prix precio prezzo prijs ",
    " amount amt betrag nettobetrag gesamtpreis montant importe importo bedrag ",
    " date datum buchungstag fecha data ",
    " reference ref ",
    " balance saldo solde ",
    " debit debits withdrawal withdrawals out soll débit ",
    " credit credits deposit deposits in haben crédit ",
};

enum { MAX_WORDS = 8, MAX_WORD_BYTES = 24 };

typedef struct {
    char words[MAX_WORDS][MAX_WORD_BYTES];
    size_t count;
    bool is_cut;
} WordSet;

static bool has(const WordSet *set, const char *word) {
    for (size_t i = 0; i < set->count; i++)
        if (strcmp(set->words[i], word) == 0)
            return true;
    return false;
}

static void add_word(WordSet *set, const char *word, size_t length) {
    char spaced[MAX_WORD_BYTES + 2] = " ";
    set->is_cut |= length >= MAX_WORD_BYTES || set->count == MAX_WORDS;
    if (set->is_cut)
        return;
    for (size_t i = 0; i < length; i++)
        spaced[i + 1] = (char)tolower((unsigned char)word[i]);
    spaced[length + 1] = ' ';
    const char *known = spaced;
    for (size_t i = 0; i < sizeof SYNONYMS / sizeof *SYNONYMS && known == spaced; i++)
        known = strstr(SYNONYMS[i], spaced) ? SYNONYMS[i] : known;
    char *own = set->words[set->count];
    *(char *)mempcpy(own, known + 1, strcspn(known + 1, " ")) = '\0';
    set->count += known != SYNONYMS[0] && !has(set, own);
}

static bool is_letter(char byte) {
    return isalpha((unsigned char)byte) || byte & 0x80;
}

/* A word ends at anything but a letter, and before a capital that follows a small letter. */
static WordSet words_of(const char *text, size_t start, size_t end) {
    WordSet set = {0};
    for (size_t at = start, length; at < end; at += length + (length == 0)) {
        length = text[at] == '#';
        while (text[at] != '#' && at + length < end && is_letter(text[at + length]) &&
               !(length > 0 && isupper((unsigned char)text[at + length]) &&
                 islower((unsigned char)text[at + length - 1])))
            length++;
        if (length > 0)
            add_word(&set, text + at, length);
    }
    return set;
}

NameMatch name_match(const char *key, const char *text, TextSpan words) {
    WordSet name = words_of(key, 0, strlen(key)), other = words_of(text, words.start, words.end);
    size_t length = words.end - words.start;
    if (name.count == 0)
        return length == strlen(key) && strncasecmp(key, text + words.start, length) == 0
                   ? NAME_SAME
                   : NAME_OTHER;
    for (size_t i = 0; i < name.count; i++)
        if (!has(&other, name.words[i]))
            return NAME_OTHER;
    return name.count == other.count && !other.is_cut ? NAME_SAME : NAME_WITHIN;
}

int money_direction(const char *text, TextSpan words) {
    WordSet set = words_of(text, words.start, words.end);
    bool is_out = has(&set, "debit") || has(&set, "expenses") || has(&set, "outgoing");
    return (has(&set, "credit") || has(&set, "incoming")) - is_out;
}

int negative_direction(const ItemField *field) {
    const char *text = field->description, *word = strcasestr(text, "negative");
    if (!word)
        return 0;
    const char *start = word, *positive = strcasestr(word, "positive");
    while (start > text && !strchr(",;.(", start[-1]))
        start--;
    size_t end = (size_t)(word - text) + strcspn(word, ",;.)");
    if (positive && (size_t)(positive - text) < end)
        return 0;
    return money_direction(text, (TextSpan){(size_t)(start - text), end});
}

static bool is_named_in(const char *text, const Lexeme *word, const char *about) {
    enum { MIN_LETTERS = 3 };
    size_t length = 0;
    while (word->start + length < word->end && is_letter(text[word->start + length]))
        length++;
    for (const char *at = about; length >= MIN_LETTERS && *at; at++)
        if ((at == about || !is_letter(at[-1]) || isupper((unsigned char)*at)) &&
            strncasecmp(at, text + word->start, length) == 0 && !islower((unsigned char)at[length]))
            return true;
    return false;
}

size_t count_label_words(const char *text, const Lexeme *lexemes, size_t at,
                         const ItemField *field) {
    enum { REACH = 6 };
    size_t count = 0;
    for (size_t i = at; i-- > 0 && at - i <= REACH;) {
        const Lexeme *word = &lexemes[i];
        if (word->kind == LEXEME_LINE_END || lexeme_has_digits(word))
            break;
        if (lexeme_is_punctuation(word))
            continue;
        if (!is_named_in(text, word, field->key) && !is_named_in(text, word, field->description))
            break;
        count++;
    }
    return count;
}

bool text_mentions(const char *text, const char *const *stems) {
    while (*stems && !strcasestr(text, *stems))
        stems++;
    return *stems;
}

FieldWish text_wish(const char *description) {
    static const char *const PARTS[] = {"without", "only",    "exclud", "short",
                                        "clean",   "part of", NULL};
    static const char *const CHANGES[] = {
        "includ",   "before",  "after",   "convert", "calculat", "comput",  "normali",
        "translat", "summar",  "english", "cents",   "thousand", "million", "fraction",
        "percent",  "abbrevi", "code",    "case",    "format",   "YY",      NULL};
    if (strcasestr(description, "as printed"))
        return strcasestr(description, PARTS[0]) ? WANTS_PART : WANTS_CELL;
    return text_mentions(description, CHANGES) ? WANTS_OTHER
           : text_mentions(description, PARTS) ? WANTS_PART
                                               : WANTS_CELL;
}
