/* Finds postal addresses, and the names of businesses that may have issued the document. */
#include <string.h>

#include "extraction/candidates/cues/cues.h"

static const char STREET[] =
    " street | st | road | rd | avenue | ave | lane | drive | way | boulevard | blvd | court |"
    " place | square | highway | route | parkway | box | suite | unit | floor | level | lot |"
    " plot | block | building |straße|strasse|str |weg |gasse |platz |allee | postfach | rue |"
    " quai | chemin | via | viale | piazza | calle | avenida | camino | rua |straat |laan |gatan |"
    "veien |vej | ul | jalan | jl ";
static const char NO_ADDRESS[] =
    " tel | telephone| telefon| phone| fax | mobile| email| mail | www| http| vat | gst | tax |"
    " reg | registration| iban | bic | invoice| receipt| bill |rechnung| factu| fattura| faktur|"
    " order| table | cashier| date| total| qty | page | thank| welcome| customer";
static const char TITLE[] = " credit| statement| agreement| contract| copy | original| dear |"
                            " hi | hello | subject|請求書|領収書";
static const char LEGAL_FORM[] =
    " ltd | limited | llc | llp | plc | inc | incorporated | corp | corporation | company | co |"
    " pty | pte | pvt | gmbh | mbh | ag | kg | ohg | ug | ek | sa | sas | sarl | srl | spa | sl |"
    " bv | nv | ab | as | a s | aps | oy | sro | sp | oo | ltda | lda | sdn | bhd | berhad |"
    " wll ";
static const char SELLER[] = " from | seller| vendor| supplier| issued by|verkäufer|ersteller|"
                             " vendeur| leverancier";
static const char CUSTOMER[] =
    " to | for | customer| client| buyer| attn| guest| consignee| an |"
    "kunde| käufer|empfänger|klant| kund | acheteur| spett| nabywca|御中";

enum { MAX_LINE_BYTES = 120, MAX_LINES = 7, LETTERHEAD_CELLS = 6 };

static bool is_short(const Cell *cell) {
    return cell->span.end - cell->span.start <= MAX_LINE_BYTES;
}

static bool has_byte(const Grid *grid, TextSpan span, char byte) {
    return memchr(grid->text + span.start, byte, span.end - span.start) != NULL;
}

static bool starts_small(const Grid *grid, TextSpan word) {
    return grid->text[word.start] >= 'a' && grid->text[word.start] <= 'z';
}

/* Whether a name may go on through this word. */
static bool is_in_name(const Grid *grid, TextSpan word) {
    return !has_byte(grid, word, ':') &&
           (grid->text[word.start] == '&' || grid_count_letters(grid, word) > 0 ||
            grid_count_digits(grid, word) > 0);
}

/* From the capitals before a legal form to its end; empty if the cell has none. */
static TextSpan legal_name(const Grid *grid, const Cell *cell) {
    TextSpan name = {0, 0};
    size_t start = cell->span.start;
    for (size_t at = start; is_short(cell) && at < cell->span.end;) {
        TextSpan word = grid_next_word(grid, cell->span, &at);
        Words words = grid_words(grid, word);
        bool is_form = words_have(&words, LEGAL_FORM) && grid->text[word.start] != '(' &&
                       word.end - word.start <= strlen("incorporated,") &&
                       grid_count_digits(grid, word) == 0 &&
                       (!starts_small(grid, word) || has_byte(grid, word, '.')) &&
                       start < word.start &&
                       grid_count_letters(grid, (TextSpan){start, word.start});
        if (is_form)
            name = (TextSpan){start, word.end};
        else if (name.end > 0 && word.end - word.start > 1)
            return grid->text[word.start] == '(' || grid->text[name.end - 1] == ',' ||
                           name.end + 1 < word.start || starts_small(grid, word)
                       ? name
                       : (TextSpan){0, 0};
        else if (name.end == 0 && (starts_small(grid, word) || !is_in_name(grid, word)))
            start = at + 1;
    }
    return name;
}

typedef struct {
    bool possible; /* as a line of an address */
    bool street;   /* it has a word such as "Road", and a number */
    bool house;    /* it has a short number where a house's stands */
    bool postcode;
    bool open; /* it ends in a comma or a postcode, which a town should follow */
} Line;

/* Four to six digits, or the second half of a British or Canadian code. */
static bool is_postcode(const Grid *grid, TextSpan word) {
    const char *text = grid->text + word.start;
    const char *comma = memrchr(text, ',', word.end - word.start - 1);
    size_t length = (size_t)(grid->text + word.end - (comma ? comma + 1 : text));
    text = comma ? comma + 1 : text;
    length -= text[length - 1] == ',' || text[length - 1] == '.';
    size_t digits = strspn(text, "0123456789");
    return (digits == length && length >= 4 && length <= 6) ||
           (digits == 1 && length == 3 && text[1] >= 'A' && text[1] <= 'Z');
}

/* As an item on a bill is. */
static bool is_priced(const Grid *grid, const Values *values, const Cell *cell) {
    enum { CURRENCY_LETTERS = 3 };
    const Cell *next = cell + 1;
    return next < grid->end && next->line == cell->line && is_short(next) &&
           grid_count_letters(grid, next->span) <= CURRENCY_LETTERS &&
           grid_count_digits(grid, next->span) > 0 && !values_have_date(values, next->span);
}

static Line read_line(const Grid *grid, const Values *values, const Cell *cell, TextSpan span) {
    enum { MIN_LETTERS = 3, MAX_DIGITS = 12 };
    if (!is_short(cell))
        return (Line){0};
    Words words = grid_words(grid, span);
    size_t digits = grid_count_digits(grid, span);
    Line line = {.street = words_have(&words, STREET) && digits > 0};
    line.possible = grid_count_letters(grid, span) >= MIN_LETTERS && digits <= MAX_DIGITS &&
                    grid->text[span.start] != '(' && !has_byte(grid, span, ':') &&
                    !has_byte(grid, span, '@') && !words_have(&words, NO_ADDRESS) &&
                    !values_claim(values, span) && !is_priced(grid, values, cell) &&
                    (line.street || legal_name(grid, cell).end != span.end);
    for (size_t at = span.start, count = 0; at < span.end; count++) {
        TextSpan word = grid_next_word(grid, span, &at);
        bool postcode = is_postcode(grid, word);
        /* In "5100 Route 30" and "Lot 2811" it is the house's number. */
        line.postcode |= postcode && !(line.street && count <= 2 && !has_byte(grid, span, ','));
        bool comma = grid->text[word.end - 1] == ',';
        line.open = postcode || comma;
        line.house |= grid_count_digits(grid, word) > 0 && grid_count_letters(grid, word) <= 2 &&
                      word.end - word.start <= strlen("No.123,") &&
                      (count == 0 || comma || words_have(&words, " no "));
    }
    return line;
}

/* Less a label or a business's name before it. */
static TextSpan address_part(const Grid *grid, const Cell *cell) {
    TextSpan span = cell->span;
    const char *colon =
        is_short(cell) ? memchr(grid->text + span.start, ':', span.end - span.start) : NULL;
    size_t at = legal_name(grid, cell).end;
    if (colon) {
        Words label = grid_words(grid, (TextSpan){span.start, (size_t)(colon - grid->text)});
        at = words_have(&label, "dress|anschrift") ? (size_t)(colon + 1 - grid->text) : at;
    }
    TextSpan word = at > 0 ? grid_next_word(grid, span, &at) : span;
    return word.start < word.end ? (TextSpan){word.start, span.end} : span;
}

/* Returns the address's last cell, or NULL if none starts here. */
static const Cell *add_address(const Grid *grid, const Values *values, const Cell *cell,
                               Buffer *phrases) {
    TextSpan first = address_part(grid, cell);
    Line line = read_line(grid, values, cell, first);
    if (!line.possible || grid_count_digits(grid, first) == 0)
        return NULL;
    const Cell *cells[MAX_LINES];
    size_t count = 0, to_postcode = 0;
    bool street = line.street || (line.house && has_byte(grid, first, ','));
    bool house = line.house;
    while (line.possible && count < MAX_LINES) {
        /* After the postcode come only a town, a region and a country. */
        if (to_postcode > 1 && !line.postcode && grid_count_digits(grid, cell->span) > 0)
            break;
        cells[count++] = cell;
        to_postcode = line.postcode ? count + line.open : to_postcode;
        cell = grid_below(grid, cell);
        line = cell ? read_line(grid, values, cell, cell->span) : (Line){0};
    }
    if (!street && (house ? to_postcode == 0 : to_postcode != 2))
        return NULL;
    to_postcode = to_postcode < count ? to_postcode : count;
    for (size_t i = 0; i < count; i++) {
        bool last = i + 1 == count;
        unsigned cues = CUE_ADDRESS | (last ? CUE_WHOLE_ADDRESS : 0) |
                        (to_postcode && i + 1 >= to_postcode ? CUE_TO_POSTCODE : 0);
        add_phrase(phrases, (TextSpan){first.start, cells[i]->span.end}, cues);
    }
    return cells[count - 1];
}

void find_addresses(const Grid *grid, const Values *values, Buffer *phrases) {
    const Cell *last = NULL;
    for (const Cell *cell = grid->cells; cell < grid->end; cell++) {
        bool within = last && cell <= last && cell->left < last->right && last->left < cell->right;
        const Cell *end = within ? NULL : add_address(grid, values, cell, phrases);
        last = end ? end : last;
    }
}

/* A name without a legal form: the start of a cell that is neither a title nor a figure. */
static TextSpan plain_name(const Grid *grid, const Values *values, const Cell *cell) {
    TextSpan name = {cell->span.start, cell->span.start};
    for (size_t at = name.start; is_short(cell) && at < cell->span.end;) {
        TextSpan word = grid_next_word(grid, cell->span, &at);
        if (has_byte(grid, word, ':'))
            name = (TextSpan){at + 1, at + 1};
        else if (!is_in_name(grid, word) || grid->text[word.start] == '(')
            break;
        else
            name.end = word.end;
        if (grid->text[word.end - 1] == ',')
            break;
    }
    if (name.start >= name.end)
        return (TextSpan){0, 0};
    Words words = grid_words(grid, name);
    bool possible = grid_count_letters(grid, name) > 2 && grid_count_digits(grid, name) == 0 &&
                    !has_byte(grid, name, '@') && !words_have(&words, NO_ADDRESS) &&
                    !words_have(&words, TITLE) && !words_have(&words, SELLER) &&
                    !words_have(&words, CUSTOMER) && !values_claim(values, name);
    return possible ? name : (TextSpan){0, 0};
}

/* Whether the words before the name, or a heading just above it, have one of the stems. */
static bool is_introduced(const Grid *grid, const Cell *cell, TextSpan name, const char *stems) {
    enum { MAX_LINES_UP = 3, MAX_HEADING_BYTES = 32 };
    Label label = grid_label(grid, name);
    if (words_have(&label.before, stems))
        return true;
    /* In a form, the heading stands above the labels. */
    bool in_form = cell > grid->cells && cell[-1].line == cell->line &&
                   grid->text[cell[-1].span.end - 1] == ':';
    cell -= in_form;
    if (in_form && !words_have(&label.before, " name | nom | naam | nombre "))
        return false;
    for (int up = 0; up < (in_form ? MAX_LINES_UP : 1) && (cell = grid_above(grid, cell)); up++) {
        Words words = grid_words(grid, cell->span);
        bool colon = grid->text[cell->span.end - 1] == ':';
        if (cell->span.end - cell->span.start <= MAX_HEADING_BYTES && words_have(&words, stems) &&
            (colon || !has_byte(grid, cell->span, ':')))
            return true;
    }
    return false;
}

static bool heads_address(const Grid *grid, const Values *values, const Cell *cell) {
    const Cell *below = grid_below(grid, cell);
    Line line = below ? read_line(grid, values, below, below->span) : (Line){0};
    return line.possible && (line.street || line.house);
}

void find_issuers(const Grid *grid, const Values *values, Buffer *phrases) {
    size_t first = phrases->length;
    bool labelled = false;
    for (const Cell *cell = grid->cells; cell < grid->end; cell++) {
        TextSpan name = legal_name(grid, cell);
        unsigned cues = name.end ? CUE_NAME | CUE_LEGAL_FORM : CUE_NAME;
        name = name.end ? name : plain_name(grid, values, cell);
        if (name.end == 0 || is_introduced(grid, cell, name, CUSTOMER))
            continue;
        bool is_seller = is_introduced(grid, cell, name, SELLER);
        bool is_letterhead = phrases->length == first && cell - grid->cells < LETTERHEAD_CELLS &&
                             name.start == cell->span.start;
        if (cues & CUE_LEGAL_FORM || is_seller || is_letterhead ||
            heads_address(grid, values, cell)) {
            add_phrase(phrases, name, cues | (is_seller ? CUE_ISSUER : 0));
            labelled |= is_seller;
        }
    }
    if (!labelled && phrases->length > first)
        ((Phrase *)(void *)(phrases->data + first))->cues |= CUE_ISSUER;
}
