/* Takes a line apart from its ends. */
#include "extraction/rows/columns/line_items.h"

#include <string.h>

typedef enum { PART_TEXT, PART_QUANTITY, PART_PRICE, PART_AMOUNT, PARTS } Part;

typedef struct {
    TextSpan parts[PARTS]; /* empty where the line lacks one */
    long long amount;      /* its digits as a whole number, with its sign */
    bool has_times;        /* as in "2 x 3.50" */
} LineItem;

static bool is_called(const ItemField *field, const char *name) {
    return name_match(name, field->key, (TextSpan){0, strlen(field->key)}) != NAME_OTHER;
}

static Part part_of(const ItemField *field) {
    if (!(field->types & TYPE_INTEGER))
        return is_called(field, "description") || strcmp(field->key, "name") == 0 ||
                       strcmp(field->key, "item") == 0 || strcmp(field->key, "product") == 0
                   ? PART_TEXT
                   : PARTS;
    if (is_called(field, "tax") || is_called(field, "vat") || is_called(field, "discount"))
        return PARTS;
    if (is_called(field, "amount") || is_called(field, "total"))
        return PART_AMOUNT;
    return is_called(field, "quantity") ? PART_QUANTITY
           : is_called(field, "price")  ? PART_PRICE
                                        : PARTS;
}

static size_t count_parts(const GrammarList *list, Part part) {
    size_t count = 0;
    for (size_t i = 0; i < count_fields(list); i++)
        count += part_of(&list->fields[i]) == part;
    return count;
}

bool is_line_item_list(const GrammarList *list) {
    return count_parts(list, PART_TEXT) == 1 && count_parts(list, PART_AMOUNT) == 1 &&
           count_parts(list, PART_PRICE) <= 1 && count_parts(list, PART_QUANTITY) <= 1;
}

static TextSpan span_of(const Lexeme *lexeme) {
    return (TextSpan){lexeme->start, lexeme->end};
}

static bool is_times(const char *text, const Lexeme *lexeme) {
    return lexeme->end - lexeme->start == 1 && strchr("xX@*", text[lexeme->start]);
}

/* "2", "2x" or "x2". */
static bool is_quantity(const char *text, const Lexeme *lexeme) {
    const char *word = text + lexeme->start;
    size_t length = lexeme->end - lexeme->start, times = (*word | ' ') == 'x';
    size_t digits = strspn(word + times, "0123456789");
    times += !times && (word[digits] | ' ') == 'x';
    return lexeme_has_digits(lexeme) && digits <= 3 && digits + times == length;
}

/* Steps back over marks, gaps and a currency. */
static size_t skip_back(const Analysis *analysis, const LineLexemes *line, size_t end,
                        LineItem *item) {
    ValueList currencies = analysis->values.currencies;
    for (; end > 0; end--) {
        const Lexeme *lexeme = &line->items[end - 1];
        size_t at = values_from(currencies, lexeme->start);
        bool is_currency = at < currencies.count &&
                           currencies.items[at].span.start == lexeme->start &&
                           !lexeme_has_digits(lexeme) && !currencies.items[at].doubtful;
        bool is_attached = end > 1 && lexeme[-1].end == lexeme->start && !is_currency;
        item->has_times |= is_times(analysis->text, lexeme);
        if (!is_currency && !is_times(analysis->text, lexeme) &&
            !(lexeme_is_punctuation(lexeme) && (lexeme->kind != LEXEME_MARK || !is_attached)))
            break;
    }
    return end;
}

static long long digits_of(const char *text, TextSpan span, size_t after) {
    enum { MAX_DIGITS = 15 };
    long long value = 0;
    for (size_t at = span.start; at < span.end && at - span.start < MAX_DIGITS; at++)
        value = text[at] >= '0' && text[at] <= '9' ? 10 * value + (text[at] - '0') : value;
    return memchr(text + after, '-', span.start - after) || text[span.end] == '-' ? -value : value;
}

/* False unless the line ends in an amount. Up to two letters may follow it, as a tax code does. */
static bool read_line(const Analysis *analysis, const LineLexemes *line, LineItem *item) {
    const char *text = analysis->text;
    const Lexeme *all = line->items;
    size_t first = 0, end = line->count;
    *item = (LineItem){0};
    while (end > 0 && !lexeme_has_digits(&all[end - 1]) && line->count - end < 3 &&
           (lexeme_is_punctuation(&all[end - 1]) || all[end - 1].end - all[end - 1].start <= 2))
        end--;
    if (end < 2 || all[end - 1].kind > LEXEME_DECIMAL || text[all[end - 1].end] == '%')
        return false;
    item->parts[PART_AMOUNT] = span_of(&all[--end]);
    end = skip_back(analysis, line, end, item);
    item->amount =
        digits_of(text, item->parts[PART_AMOUNT], end > 0 ? all[end - 1].end : all->start);
    if (end > 0 && all[end - 1].kind == LEXEME_DECIMAL) {
        item->parts[PART_PRICE] = span_of(&all[--end]);
        item->has_times = false;
        end = skip_back(analysis, line, end, item);
    }
    if (end > 0 && is_quantity(text, all)) {
        item->parts[PART_QUANTITY] = span_of(&all[first++]);
        while (first < end && (all[first].kind == LEXEME_GAP || is_times(text, &all[first])))
            first++;
    } else if (end > 0 && is_quantity(text, &all[end - 1])) {
        item->parts[PART_QUANTITY] = span_of(&all[--end]);
        end = skip_back(analysis, line, end, &(LineItem){0});
    }
    if (first < end)
        item->parts[PART_TEXT] = (TextSpan){all[first].start, all[end - 1].end};
    /* A lone "2 x 3.50" explains the amount of another line. */
    return first < end || !item->has_times || item->parts[PART_PRICE].end > 0;
}

/* A line of numbers alone takes the line above for its text. */
static bool read_item(const Analysis *analysis, TextSpan span, size_t floor, LineItem *item) {
    LineLexemes line;
    line_cut(analysis->text, span, &line);
    if (line_kind(analysis->text, &line) != LINE_OTHER || !read_line(analysis, &line, item))
        return false;
    if (item->parts[PART_TEXT].end > 0)
        return true;
    size_t above = line_above(analysis->text, span.start, 1);
    line_cut(analysis->text, line_around(analysis->text, analysis->length, above), &line);
    if (above < floor || above == span.start || line.count == 0 ||
        line.items[line.count - 1].kind == LEXEME_DECIMAL)
        return false;
    item->parts[PART_TEXT] = (TextSpan){line.items->start, line.items[line.count - 1].end};
    return true;
}

static Row row_of(const Analysis *analysis, TextSpan line, const LineItem *item) {
    size_t start =
        line_around(analysis->text, analysis->length, item->parts[PART_TEXT].start).start;
    return (Row){{start, line.end}, line.start, .core_end = line.end};
}

/* Items from the start of one line to the end of another. */
typedef struct {
    TextSpan adding_up; /* to the total: of such runs, the one that starts highest */
    TextSpan counted;   /* with a quantity, just above the total */
} Runs;

/* A charge or a subtotal of another name may stand between the items and their total. */
static Runs find_runs(const Analysis *analysis, size_t body, size_t end, long long total) {
    enum { MAX_OTHER_LINES = 3, MAX_ENDS = 4 };
    Runs runs = {{0}, {end, end}};
    struct {
        size_t end;
        long long sum;
    } tries[MAX_ENDS] = {0};
    size_t count = 0;
    for (size_t at = end, others = 0, uncounted = 0; at > body && others <= MAX_OTHER_LINES;) {
        size_t below = at;
        at = line_above(analysis->text, at, 1);
        LineItem item;
        bool is_item =
            at >= body && read_item(analysis, line_around(analysis->text, end, at), body, &item);
        bool is_counted = is_item && item.parts[PART_QUANTITY].end > 0;
        others = is_item ? 0 : others + 1;
        uncounted = is_counted && uncounted <= MAX_OTHER_LINES ? 0 : uncounted + 1;
        runs.counted.start = uncounted == 0 ? at : runs.counted.start;
        if (is_item && count < MAX_ENDS)
            tries[count].end = count > 0 ? below : end, count++;
        for (size_t i = count; is_item && i-- > 0;)
            if ((tries[i].sum += item.amount) == total)
                runs.adding_up = (TextSpan){at, tries[i].end};
    }
    return runs;
}

void line_items_find(const Analysis *analysis, size_t body, bool takes_all, Buffer *rows) {
    Runs runs = {{body, takes_all ? analysis->length : 0}, {0}};
    for (size_t at = body; at < analysis->length && !takes_all;) {
        TextSpan span = line_next(analysis->text, analysis->length, &at);
        LineLexemes line;
        LineItem total;
        line_cut(analysis->text, span, &line);
        if (line_kind(analysis->text, &line) >= LINE_SUBTOTAL &&
            read_line(analysis, &line, &total)) {
            runs = find_runs(analysis, body, span.start, total.amount);
            break;
        }
    }
    /* A run that leaves out items with a quantity adds up by chance. */
    bool adds_up =
        runs.adding_up.end > 0 && (takes_all || runs.adding_up.start <= runs.counted.start);
    TextSpan run = adds_up ? runs.adding_up : runs.counted;
    for (size_t at = run.start, end = run.end; at < end;) {
        TextSpan line = line_next(analysis->text, end, &at);
        LineItem item;
        Row *last = count_rows(rows) > 0 ? &rows_of(rows)[count_rows(rows) - 1] : NULL;
        if (!read_item(analysis, line, last ? last->core_end : body, &item) ||
            (!adds_up && item.parts[PART_QUANTITY].end == 0)) {
            if (last)
                last->span.end = line.end;
            continue;
        }
        Row row = row_of(analysis, line, &item);
        if (last && last->span.end > row.span.start)
            last->span.end = row.span.start - 1;
        buffer_add(rows, &row, sizeof row);
    }
}

void line_item_cells(const GrammarList *list, const Analysis *analysis, Row row, NamedCell *cells) {
    LineItem item;
    if (!read_item(analysis, line_around(analysis->text, analysis->length, row.key), row.span.start,
                   &item))
        return;
    for (size_t i = 0; i < count_fields(list); i++) {
        Part part = part_of(&list->fields[i]);
        if (part != PARTS && item.parts[part].end > 0)
            cells[i] = (NamedCell){CELL_PRESENT, item.parts[part], NAME_SAME, 0};
        else if (part == PART_PRICE && item.parts[PART_QUANTITY].end > 0)
            cells[i] = (NamedCell){CELL_ABSENT, {0}, NAME_SAME, 0};
    }
}
