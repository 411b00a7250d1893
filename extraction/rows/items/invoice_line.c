/* Gives each run of words to the column whose name it stands under. */
#include "extraction/rows/items/invoice_line.h"

#include <string.h>

#include "base/ascii.h"

/* Words of a line that belong to one cell. */
typedef struct {
    Chunk chunk;
    Figure figure; /* none if it has much else */
    size_t letters;
    bool has_label;
} Run;

typedef struct {
    Run items[MAX_CHUNKS];
    size_t count;
} Runs;

static Chunk chunk_of(const Lexeme *first, const Lexeme *end) {
    return (Chunk){{first->start, end[-1].end}, first->left, end[-1].right};
}

/* As "A4" is, but not "3m" or "EUR12.00". */
static bool is_article_number(const char *text, const Lexeme *code) {
    size_t length = code->end - code->start;
    const char *word = text + code->start;
    return !is_digit(*word) && !memchr(word, '.', length) && !memchr(word, ',', length);
}

static Run run_of(const char *text, const Lexeme *first, const Lexeme *end) {
    enum { MAX_UNIT_WORDS = 2, MAX_UNIT_BYTES = 12 };
    Run run = {.chunk = chunk_of(first, end)};
    size_t words = 0;
    bool is_figure = true;
    for (const Lexeme *lexeme = first; lexeme < end; lexeme++) {
        bool is_word = lexeme->kind == LEXEME_WORD || lexeme->kind == LEXEME_LABEL;
        words += is_word;
        run.letters += is_word || lexeme->kind == LEXEME_CODE ? lexeme->end - lexeme->start : 0;
        run.has_label |= text[lexeme->end - 1] == ':';
        is_figure &=
            lexeme->kind != LEXEME_DATE && text[lexeme->start] != '%' &&
            (lexeme->kind != LEXEME_CODE || lexeme > first || !is_article_number(text, lexeme));
    }
    if (!is_figure || words > MAX_UNIT_WORDS)
        return run;
    /* A unit may have a digit, as "m2" does. */
    run.figure = figure_read(text, run.chunk.span);
    if (!has_figure(run.figure) && end - first == 2 && first->kind <= LEXEME_DECIMAL &&
        first[1].kind == LEXEME_CODE && run.letters <= MAX_UNIT_BYTES)
        run.figure = figure_read(text, (TextSpan){first->start, first->end});
    return run;
}

static size_t nearest_column(const InvoiceHeader *header, Chunk chunk) {
    size_t best = 0;
    for (size_t i = 1; i < header->count; i++)
        if (column_overlap(&header->columns[i], chunk) >
            column_overlap(&header->columns[best], chunk))
            best = i;
    return best;
}

/* Whether a new cell starts at `at`, although only one space comes before it: a description at the
 * very edge of its column, or a figure in a column of its own. */
static bool starts_cell(const InvoiceHeader *header, const char *text, const Lexeme *first,
                        const Lexeme *at, const Lexeme *end) {
    if (at->start == at[-1].end || strchr(":=", text[at[-1].end - 1]))
        return false;
    const InvoiceColumn *own = &header->columns[nearest_column(header, chunk_of(at, at + 1))];
    const InvoiceColumn *start =
        &header->columns[nearest_column(header, chunk_of(first, first + 1))];
    if (own == start || column_overlap(own, chunk_of(at, at + 1)) <= 0 ||
        column_overlap(start, chunk_of(first, at)) <= 0)
        return false;
    if (own->part == PART_TEXT)
        return at->left + 1U >= own->left && at->left <= own->left;
    if (start->part != PART_TEXT && at[-1].kind == LEXEME_WORD &&
        memchr(text + first->start, '%', at->start - first->start))
        return false;
    size_t words = 0;
    for (const Lexeme *rest = at; rest < end; rest++)
        words += rest->kind == LEXEME_WORD;
    return at->kind <= LEXEME_DECIMAL && words <= 1 &&
           column_overlap(own, chunk_of(first, at)) <= 0;
}

static void cut_runs(const InvoiceHeader *header, const char *text, const LineLexemes *line,
                     Runs *runs) {
    const Lexeme *first = line->items, *last = first + line->count;
    for (runs->count = 0; first < last && runs->count < MAX_CHUNKS;) {
        const Lexeme *gap = first + 1, *end = first + 1;
        while (gap < last && gap->kind != LEXEME_GAP)
            gap++;
        while (end < gap && !starts_cell(header, text, first, end, gap))
            end++;
        runs->items[runs->count++] = run_of(text, first, end);
        first = end + (end == gap && gap < last);
    }
}

/* Under the description's name; or else the longest words that are under no other. */
static const Run *find_text(const InvoiceHeader *header, const Runs *runs) {
    size_t column = header->parts[PART_TEXT];
    const Run *best = NULL;
    for (const Run *run = runs->items; run < runs->items + runs->count; run++) {
        size_t near = nearest_column(header, run->chunk);
        if (column != NO_CHUNK && run->letters > 0 &&
            column_overlap(&header->columns[column], run->chunk) > 0)
            return run;
        bool is_free = column == NO_CHUNK
                           ? header->columns[near].part == NO_PART
                           : column_overlap(&header->columns[near], run->chunk) <= 0 &&
                                 run->chunk.left < header->columns[column].left &&
                                 (near == column || header->columns[near].left < run->chunk.left);
        if (is_free && run->letters > (best ? best->letters : 0))
            best = run;
    }
    return best;
}

/* A run between two names belongs to the left one, if the next run has the right one. */
static size_t column_of_run(const InvoiceHeader *header, const Runs *runs, const Run *run) {
    size_t nearest = nearest_column(header, run->chunk), left = nearest;
    if (run->chunk.right > header->columns[nearest].left || run + 1 == runs->items + runs->count ||
        nearest_column(header, run[1].chunk) != nearest)
        return nearest;
    for (size_t i = 0; i < header->count; i++)
        if (header->columns[i].right <= run->chunk.left &&
            (left == nearest || header->columns[i].right > header->columns[left].right))
            left = i;
    return left;
}

static void take_figure(InvoiceLine *line, Part part, const Run *run) {
    line->figures[part] = run->figure;
    line->rights[part] = run->chunk.right;
}

static bool multiplies(const InvoiceLine *line) {
    const Figure *figures = line->figures;
    return figures_multiply(figures[PART_QUANTITY], figures[PART_PRICE], figures[PART_AMOUNT]);
}

static bool has_decimals(const char *text, const Run *run) {
    TextSpan span = run->figure.span;
    return memchr(text + span.start, '.', span.end - span.start) ||
           memchr(text + span.start, ',', span.end - span.start);
}

/* The last figure with decimals is the amount. A first column without a part has the row's number.
 */
static void read_by_product(const InvoiceHeader *header, const char *text, const Runs *runs,
                            InvoiceLine *line) {
    const Run *end = runs->items + runs->count, *words = runs->items;
    bool is_price_first = header->columns[header->parts[PART_PRICE]].left <
                          header->columns[header->parts[PART_QUANTITY]].left;
    for (const Run *run = runs->items; run < end; run++)
        words = run->letters > words->letters ? run : words;
    const Run *start = runs->items + (header->columns->part == NO_PART), *amount = end - 1;
    while (amount > start && !has_decimals(text, amount))
        amount--;
    if (words->letters > 0 && amount->figure.value != 0) {
        for (const Run *second = amount - 1; second > start; second--) {
            for (const Run *first = second; first-- > start;) {
                InvoiceLine tried = {.text = words->chunk};
                take_figure(&tried, is_price_first ? PART_PRICE : PART_QUANTITY, first);
                take_figure(&tried, is_price_first ? PART_QUANTITY : PART_PRICE, second);
                take_figure(&tried, PART_AMOUNT, amount);
                if (first != words && second != words && !first->has_label && !second->has_label &&
                    multiplies(&tried)) {
                    *line = tried;
                    return;
                }
            }
        }
    }
}

/* A quantity or a price in a column with an unknown name is the figure that makes the amount. */
static void find_unnamed_factor(const InvoiceHeader *header, const Runs *runs, InvoiceLine *line) {
    Part part = header->parts[PART_QUANTITY] == NO_CHUNK ? PART_QUANTITY : PART_PRICE;
    for (const Run *run = runs->items + runs->count; run-- > runs->items;) {
        line->figures[part] = run->figure;
        if (header->columns[nearest_column(header, run->chunk)].part == NO_PART &&
            run->chunk.left > line->text.left && multiplies(line))
            return;
    }
    line->figures[part] = (Figure){0};
}

void invoice_line_read(const InvoiceHeader *header, const char *text, TextSpan span,
                       InvoiceLine *line) {
    LineLexemes lexemes;
    Runs runs;
    line_cut(text, span, &lexemes);
    cut_runs(header, text, &lexemes, &runs);
    const Run *words = find_text(header, &runs);
    memset(line, 0, sizeof *line);
    if (words)
        line->text = words->chunk;
    size_t names = 0, figures = 0;
    for (const Run *run = runs.items; run < runs.items + runs.count; run++) {
        figures += has_figure(run->figure);
        if (run == words)
            continue;
        size_t column = column_of_run(header, &runs, run);
        Part part = header->columns[column].part;
        names += run->letters > 0 && !run->has_label && part != NO_PART;
        line->cells[column] = run->chunk;
        if (!has_figure(run->figure) || part == PART_TEXT || part == NO_PART)
            continue;
        if (!run->has_label || part == PART_AMOUNT)
            take_figure(line, part, run);
        else if (part == PART_PRICE)
            line->labelled_price = run->figure;
    }
    line->names_columns = names >= 2 && figures == 0 && runs.count >= 3;
    bool is_whole = has_all_factors(header, line) && has_figure(line->figures[PART_AMOUNT]);
    bool names_factors =
        header->parts[PART_QUANTITY] != NO_CHUNK && header->parts[PART_PRICE] != NO_CHUNK;
    if (figures >= 3 && names_factors && !multiplies(line) && (!is_whole || !words))
        read_by_product(header, text, &runs, line);
    if (!names_factors)
        find_unnamed_factor(header, &runs, line);
    line->multiplies = multiplies(line);
}

bool has_all_factors(const InvoiceHeader *header, const InvoiceLine *line) {
    for (Part part = PART_QUANTITY; part <= PART_PRICE; part++)
        if (header->parts[part] != NO_CHUNK && !has_figure(line->figures[part]))
            return false;
    return true;
}

Figure amount_below(const InvoiceHeader *header, const char *text, size_t end, size_t *at) {
    enum { MAX_LINES_BELOW = 2 };
    size_t next = *at;
    for (size_t i = 0; i < MAX_LINES_BELOW && next < end; i++) {
        InvoiceLine line;
        TextSpan span = line_next(text, end, &next);
        invoice_line_read(header, text, span, &line);
        if (has_all_factors(header, &line) || count_printed(text, span) == 0)
            break;
        if (has_figure(line.figures[PART_AMOUNT])) {
            *at = next;
            return line.figures[PART_AMOUNT];
        }
    }
    return (Figure){0};
}
