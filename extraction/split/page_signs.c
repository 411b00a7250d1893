/* Goes over a page's lines, and notes titles, letterheads, totals and the like. */
#include "extraction/split/page_signs.h"

#include <stdio.h>

#include "extraction/split/figures.h"
#include "extraction/split/vocabulary.h"

enum {
    MAX_END_BYTES = 16 << 10, /* that are read at each end of a page */
    TOP_LINES = 6,            /* where an annex is named */
    HEAD_LINES = 14,          /* where a letterhead and most titles stand */
    OPENING_LINES = 30,       /* where a bill's title may stand, below the addresses */
    FOOT_LINES = 6,
    MAX_TITLE_WORDS = 7,
    MAX_SHORT_BYTES = 100, /* a longer cell is prose */
    MAX_TILL_COLUMNS = 64,
};

static const struct {
    Genre genre;
    const char *stems;
} TITLES[] = {
    {GENRE_STATEMENT, " statement |kontoauszug| relevé | estratto | extracto |afschrift|"
                      " remittance advice |zahlungsavis| ledger | reminder |mahnung |erinnerung |"
                      " open items | offene posten | aged | aging | ageing "},
    {GENRE_REPORT, " report |bericht | rapport | manual | minutes | register | journal | audit "},
    {GENRE_CONTRACT, " agreement | contract |vertrag |vereinbarung | contrat | contrato |"
                     " contratto |overeenkomst "},
    {GENRE_FORM, " purchase order | order confirmation | quotation | delivery note | packing slip |"
                 " lieferschein | angebot |auftragsbestätigung | devis | bon de livraison "},
};
static const char ANNEX[] = " annex| appendix | exhibit | schedule | attachment | enclosure |"
                            " addendum | anlage | anhang | anexo | allegato | bijlage | form of ";
static const char SUPPLEMENT[] =
    " terms and conditions | terms conditions | terms of | conditions of | general terms |"
    " general conditions |bedingungen | agb | conditions g| condiciones | condizioni |voorwaarden |"
    " timesheet | time sheet | itemised | itemized |nachweis | payment slip | remittance slip |"
    " zahlschein | zahlteil ";
static const char CONTACT[] = " tel | tel0| telephone | telefon| phone | fax | tél | www| http|"
                              " email | e mail | vat | gst | ust | ustid| tva | btw | abn | reg ";
static const char STREET[] = " street | st | road | rd | avenue | ave | lane | drive | suite |"
                             " box |straße |strasse |str |weg |platz | rue | via | calle |straat |"
                             " jalan | jln | floor ";
static const char LEGAL_FORM[] = " ltd | limited | inc | llc | llp | plc | corp| co | gmbh | ag |"
                                 " kg | bv | nv | sa | sarl | sas | srl | spa | ab | oy | pty |"
                                 " bhd ";
static const char TOTAL[] =
    " total| totaal|gesamt|summe | summa |rechnungsbetrag|endbetrag|zahlbetrag|factuurbedrag|"
    " amount due | balance due | amount payable | to pay | te betalen | att betala | zu zahlen |"
    " à payer | a pagar | razem | celkem | closing balance | ending balance | new balance |"
    " neuer kontostand | neuer saldo |合計|合计|請求金額";
static const char SUBTOTAL[] = " sub| zwischen| sous | page | seite| carried | forward |小計";
static const char TENDER[] = " cash | change | tender| visa | mastercard | card | bar | gegeben |"
                             " rückgeld | espèces | rendu | efectivo | contanti ";
static const char OPENING_BALANCE[] = " opening balance | beginning balance | previous balance |"
                                      " alter kontostand | alter saldo | ancien solde ";
static const char FORWARD[] =
    " continued | contd | cont d | continuation | brought forward |"
    " carried forward | carried over |bertrag | fortsetzung | à reporter |"
    " suma y sigue | riporto | vervolg ";
static const char SALUTATION[] = " dear | sehr geehrte| madame | monsieur | geachte | estimad|"
                                 " gentile | to whom it | ladies and gentlemen ";
static const char SIGN_OFF[] =
    " sincerely | yours | very truly | kind regards | best regards | regards | mit freundlichen |"
    " freundliche gr| cordialement | veuillez agr| met vriendelijke | atentamente | cordiali |"
    " in witness | by s | signature | signed | unterschrift";
static const char PREAMBLE[] = " between | entered into | is made | by and among | zwischen |"
                               " entre | tussen ";

typedef struct {
    const Cell *cells, *end;
    TextSpan span, amount;
    size_t index; /* among the lines with text */
} Line;

typedef struct {
    const Grid *grid;
    PageSigns *signs;
    bool has_contact, has_street, has_legal_form, has_item, has_tender, has_amount, awaits_total;
    size_t columns;
} Reading;

static size_t length_of(TextSpan span) {
    return span.end - span.start;
}

static bool is_bill_title(const Grid *grid, const Cell *cell, const Words *words) {
    Words last = words_last(words);
    return words_have(words, BILL_STEMS) && !words_have(words, MENTION_STEMS) &&
           grid_count_digits(grid, cell->span) == 0 &&
           !words_have(&last, " no | nr | n°| nº|num|nr | inv ") &&
           !strchr(":#", grid->text[cell->span.end - 1]);
}

/* As the last line of a paragraph is, however short. */
static bool is_prose(const Grid *grid, TextSpan span) {
    size_t small_words = 0;
    for (size_t at = span.start; at < span.end;) {
        TextSpan word = grid_next_word(grid, span, &at);
        small_words +=
            length_of(word) > 3 && grid->text[word.start] >= 'a' && grid->text[word.start] <= 'z';
    }
    return small_words > 1 || strchr(".,;", grid->text[span.end - 1]);
}

static void read_title(Reading *reading, const Line *line, const Cell *cell, const Words *words) {
    const Grid *grid = reading->grid;
    PageSigns *signs = reading->signs;
    char first = grid->text[cell->span.start];
    bool heads_table = line->end - line->cells >= 3 && grid_count_digits(grid, line->span) == 0;
    if (signs->title || heads_table || line->amount.end > 0 || (first >= 'a' && first <= 'z') ||
        words_count(words) > MAX_TITLE_WORDS)
        return;
    bool is_below_number = signs->number.value && signs->number_line < line->index;
    if (line->index < TOP_LINES && !is_below_number)
        signs->is_annex |= words_start_with(words, ANNEX) || words_have(words, SUPPLEMENT);
    /* "Contract no. 7" and "Purchase order: 12" are fields of another document. */
    bool is_field = memchr(grid->text + cell->span.start, ':', length_of(cell->span)) ||
                    words_have(words, " no | nr | number | ref| this | the | shall ");
    for (size_t i = 0; i < sizeof TITLES / sizeof *TITLES && !signs->title; i++)
        if (line->index < HEAD_LINES && !is_below_number &&
            (!is_field || TITLES[i].genre == GENRE_STATEMENT) &&
            words_have(words, TITLES[i].stems) && !is_prose(grid, cell->span))
            signs->title = TITLES[i].genre;
    if (!signs->title && is_bill_title(grid, cell, words))
        signs->title = GENRE_BILL;
}

static void read_letterhead(Reading *reading, const Cell *cell, const Words *words) {
    const Grid *grid = reading->grid;
    size_t digits = grid_count_digits(grid, cell->span);
    reading->has_contact |= (digits >= 6 && words_have(words, CONTACT)) ||
                            words_have(words, " www| http") ||
                            memchr(grid->text + cell->span.start, '@', length_of(cell->span));
    reading->has_street |= digits > 0 && words_have(words, STREET);
    reading->has_legal_form |= words_have(words, LEGAL_FORM);
    if (!*reading->signs->issuer.text && grid_count_letters(grid, cell->span) >= 3 &&
        !words_have(words, BILL_STEMS "| page | seite | copy | original | duplicate | kopie ")) {
        reading->signs->issuer = *words;
        snprintf(reading->signs->issuer_text, sizeof reading->signs->issuer_text, "%.*s",
                 (int)length_of(cell->span), grid->text + cell->span.start);
    }
}

static void read_opening(Reading *reading, const Line *line, const Words *whole) {
    const Grid *grid = reading->grid;
    PageSigns *signs = reading->signs;
    signs->has_preamble |= words_have(whole, PREAMBLE);
    signs->has_opening_balance |= words_have(whole, OPENING_BALANCE);
    signs->has_salutation |= words_start_with(whole, SALUTATION);
    reading->has_amount |= line->amount.end > 0;
    if (line->amount.end > 0)
        return;
    if (!signs->date.hash)
        signs->date = (Printed){figure_find_date(grid, line->span), line->index};
    if (!signs->account.hash && grid_count_digits(grid, line->span) >= 4 &&
        words_start_with(whole, " account | konto| iban ") && !words_have(whole, " page | seite "))
        signs->account = (Printed){figure_hash(grid, line->span), line->index};
    for (const Cell *cell = line->cells; cell < line->end; cell++) {
        if (length_of(cell->span) > MAX_SHORT_BYTES)
            continue;
        Words words = grid_words(grid, cell->span);
        read_title(reading, line, cell, &words);
        if (line->index < HEAD_LINES && !reading->has_amount) /* or else it is a footer */
            read_letterhead(reading, cell, &words);
    }
}

/* A total's amount is on its line, or alone on the next. Where a currency has no cents, any figure
 * that ends the line will do. */
static void read_total(Reading *reading, const Line *line, const Words *words) {
    const Grid *grid = reading->grid;
    TextSpan last = line->end[-1].span;
    bool is_total = length_of(last) <= MAX_SHORT_BYTES && words_have(words, TOTAL) &&
                    !words_have(words, SUBTOTAL);
    bool ends_in_figure = grid_count_digits(grid, (TextSpan){last.end - 1, last.end}) > 0;
    if (line->amount.end > 0 &&
        (is_total || (reading->awaits_total && grid_count_letters(grid, line->span) <= 3)))
        reading->signs->total = figure_hash(grid, line->amount);
    else if (is_total && ends_in_figure && words_count(words) <= 4 && !reading->signs->total)
        reading->signs->total = figure_hash(grid, line->span);
    reading->awaits_total = is_total && line->amount.end == 0;
    reading->has_item |= line->amount.end > 0 && !reading->signs->total;
    reading->has_tender |= reading->signs->total &&
                           (line->amount.end > 0 || words_count(words) <= 3) &&
                           words_have(words, TENDER);
}

static void read_line(Reading *reading, const Line *line) {
    const Grid *grid = reading->grid;
    PageSigns *signs = reading->signs;
    Words words = grid_words(grid, line->span);
    if (line->index < OPENING_LINES)
        read_opening(reading, line, &words);
    read_total(reading, line, &words);
    signs->is_signed |=
        words_start_with(&words, SIGN_OFF) || strncmp(grid->text + line->span.start, "By:", 3) == 0;
    bool is_in_foot = line->index + FOOT_LINES >= signs->lines && 2 * line->index >= signs->lines;
    if ((is_in_foot || line->index < OPENING_LINES) && words_count(&words) <= 12 &&
        words_have(&words, FORWARD) && !words_have(&words, " your continued "))
        *(is_in_foot ? &signs->is_continued : &signs->continues) = true;
    size_t columns = line->end[-1].right - line->cells->left;
    reading->columns = columns > reading->columns ? columns : reading->columns;
}

static bool is_separator(const Grid *grid, TextSpan all) {
    Words words = grid_words(grid, all);
    return grid_count_letters(grid, all) + grid_count_digits(grid, all) < 3 ||
           (words_count(&words) <= 4 &&
            words_have(&words, " separator | patch t | patcht | trennblatt | trennseite "));
}

static void read_grid(const Grid *grid, PageSigns *signs) {
    if (grid->cells == grid->end)
        return;
    TextSpan all = {grid->cells->span.start, grid->end[-1].span.end};
    if (is_separator(grid, all))
        return;
    signs->text = figure_hash(grid, all);
    signs->numbering = numbering_find(grid);
    signs->number = own_number_find(grid);
    for (const Cell *cell = grid->cells; cell < grid->end; cell++) {
        signs->lines += cell == grid->cells || cell[-1].line != cell->line;
        if (cell == signs->number.cell)
            signs->number_line = signs->lines - 1;
    }
    signs->number.cell = NULL;
    Reading reading = {grid, signs, .columns = 0};
    for (Line line = {.cells = grid->cells}; line.cells < grid->end; line.cells = line.end) {
        for (line.end = line.cells; line.end < grid->end && line.end->line == line.cells->line;)
            line.end++;
        line.span = (TextSpan){line.cells->span.start, line.end[-1].span.end};
        line.amount = (TextSpan){0, 0};
        for (const Cell *cell = line.end; line.amount.end == 0 && cell > line.cells;)
            line.amount = figure_find_amount(grid, (--cell)->span);
        read_line(&reading, &line);
        line.index++;
    }
    signs->has_letterhead = reading.has_contact + reading.has_street + reading.has_legal_form >= 2;
    signs->is_till_receipt = reading.has_item && reading.has_tender &&
                             reading.columns <= MAX_TILL_COLUMNS &&
                             (signs->title == GENRE_UNKNOWN || signs->title == GENRE_BILL);
}

bool page_signs_read(const char *text, size_t length, PageSigns *signs) {
    *signs = (PageSigns){0};
    Buffer copy = {0}, cells = {0}; /* the grid needs a NUL after its text */
    bool is_long = length > 2 * (size_t)MAX_END_BYTES;
    buffer_add(&copy, text, is_long ? MAX_END_BYTES : length);
    buffer_add_text(&copy, "\n");
    if (is_long)
        buffer_add(&copy, text + length - MAX_END_BYTES, MAX_END_BYTES);
    Grid grid;
    bool is_read = !copy.failed && grid_cut(copy.data, copy.length, &cells, &grid);
    if (is_read)
        read_grid(&grid, signs);
    buffer_free(&cells);
    buffer_free(&copy);
    return is_read;
}
