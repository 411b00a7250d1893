/* Stacks the words of neighbouring lines on those of the line that names most. */
#include "extraction/rows/items/invoice_header.h"

#include <stdio.h>
#include <string.h>

#include "base/ascii.h"

enum { MAX_LINES_AROUND = 3 };

static bool is_rate(const char *digits) {
    size_t length = 0;
    while (length < strlen("20,00 ") &&
           (is_digit(digits[length]) || (digits[length] && strchr("., ", digits[length]))))
        length++;
    return digits[length] == '%';
}

/* Whether a new name starts at the word, as in "Qty Price", but not in "Total price". */
static bool starts_name(const char *text, Chunk chunk, const Lexeme *word) {
    ColumnName before = column_name(text, (TextSpan){chunk.span.start, word->start});
    Part own = column_name(text, (TextSpan){word->start, word->end}).part;
    if (before.is_position)
        return own != NO_PART;
    if (before.part == NO_PART || before.is_vague || before.part == own)
        return false;
    if (before.part > PART_QUANTITY)
        return before.part == PART_PRICE && own == PART_QUANTITY;
    return column_name(text, (TextSpan){word->start, chunk.span.end}).part != NO_PART;
}

/* Parts names that stand only one space apart. */
static void part_names(const char *text, const LineLexemes *line, Chunks *chunks) {
    Chunk *chunk = chunks->items;
    for (const Lexeme *word = line->items + 1;
         word < line->items + line->count && chunks->count < MAX_CHUNKS; word++) {
        while (chunk + 1 < chunks->items + chunks->count && word->start >= chunk->span.end)
            chunk++;
        if (word->kind != LEXEME_WORD || word->start <= chunk->span.start ||
            word->start >= chunk->span.end || word[-1].end == word->start ||
            !starts_name(text, *chunk, word))
            continue;
        memmove(chunk + 1, chunk,
                (size_t)(chunks->items + chunks->count++ - chunk) * sizeof *chunk);
        chunk->span.end = word[-1].end, chunk->right = word[-1].right;
        chunk[1].span.start = word->start, chunk[1].left = word->left;
    }
}

/* False if the line is blank, or has figures or delimiters. */
static bool cut_names(const char *text, TextSpan span, Chunks *chunks) {
    enum { MAX_NAME_LINE_BYTES = 600 };
    if (span.end - span.start > MAX_NAME_LINE_BYTES)
        return false;
    for (size_t at = span.start; at < span.end; at++)
        if ((is_digit(text[at]) && !is_rate(text + at)) || text[at] == '|' || text[at] == '\t')
            return false;
    LineLexemes line;
    line_cut(text, span, &line);
    chunks_cut(&line, BY_GAPS, chunks);
    if (chunks->count > 1)
        part_names(text, &line, chunks);
    return line_has(&line, LEXEME_WORD) || line_has(&line, LEXEME_LABEL);
}

static size_t count_parts(const char *text, const Chunks *chunks) {
    unsigned parts = 0;
    for (size_t i = 0; i < chunks->count; i++)
        parts |= 1U << column_name(text, chunks->items[i].span).part;
    return (size_t)__builtin_popcount(parts & ~(1U << NO_PART));
}

/* The one column that the chunk stands in, `count` if there is none, or NO_CHUNK if several. */
static size_t column_under(const InvoiceHeader *header, Chunk chunk) {
    size_t found = header->count;
    for (size_t i = 0; i < header->count && found != NO_CHUNK; i++)
        if (column_overlap(&header->columns[i], chunk) > 0)
            found = found == header->count ? i : NO_CHUNK;
    return found;
}

/* False if the line is no part of the header, since its words run across columns. */
static bool add_names(InvoiceHeader *header, const char *text, const Chunks *chunks,
                      bool is_above) {
    for (size_t i = 0; i < chunks->count; i++)
        if (column_under(header, chunks->items[i]) == NO_CHUNK)
            return false;
    for (const Chunk *chunk = chunks->items; chunk < chunks->items + chunks->count; chunk++) {
        size_t index = column_under(header, *chunk);
        if (index == NO_CHUNK)
            continue;
        InvoiceColumn *column = &header->columns[index];
        if (index == header->count)
            header->count++, *column = (InvoiceColumn){.left = chunk->left, .right = chunk->right};
        char name[MAX_NAME_BYTES];
        if (snprintf(name, sizeof name, "%s %.*s %s", is_above ? "" : column->name,
                     (int)(chunk->span.end - chunk->span.start), text + chunk->span.start,
                     is_above ? column->name : "") < (int)sizeof name)
            memcpy(column->name, name, sizeof name);
        column->starts_above |= is_above;
        column->left = chunk->left < column->left ? chunk->left : column->left;
        column->right = chunk->right > column->right ? chunk->right : column->right;
    }
    return true;
}

static ColumnName name_of(const InvoiceColumn *column) {
    return column_name(column->name, (TextSpan){0, strlen(column->name)});
}

/* Whether the line starts among the descriptions, or has nothing else. */
static bool has_text(const InvoiceHeader *header, const Chunks *chunks) {
    for (size_t i = 0; i < chunks->count; i++) {
        size_t index = column_under(header, chunks->items[i]);
        if (index < header->count
                ? name_of(&header->columns[index]).part == PART_TEXT
                : chunks->count == 1 && chunks->items->left < header->columns[1].left)
            return true;
    }
    return false;
}

/* Words under the description's name are an item's, unless as many stand above it, or they have a
 * name beside them. */
static void add_lines_around(InvoiceHeader *header, const char *text, size_t length) {
    Chunks chunks;
    size_t above = 0;

    for (; above < MAX_LINES_AROUND && header->span.start > 0; above++) {
        size_t end = header->span.start - 1;
        end -= end > 0 && text[end] == '\n' && text[end - 1] == '\r';
        TextSpan line = line_around(text, length, end);
        if (!cut_names(text, line, &chunks) || !add_names(header, text, &chunks, true))
            break;

        header->span.start = line.start;
    }
    bool has_text_above = false;
    for (size_t i = 0; i < header->count && above > 1; i++)
        has_text_above |=
            header->columns[i].starts_above && name_of(&header->columns[i]).part == PART_TEXT;
    size_t at = header->span.end;
    line_next(text, length, &at);
    for (size_t below = 0; below < MAX_LINES_AROUND && at < length; below++) {
        TextSpan line = line_next(text, length, &at);
        if (!cut_names(text, line, &chunks) ||
            (chunks.count == 1 && has_text(header, &chunks) &&
             !(has_text_above && below < above)) ||
            !add_names(header, text, &chunks, false))
            break;
        header->span.end = line.end;
    }
}

/* A clear name counts most, then the tax basis that the field asks for, then its very name. */
static void choose_column(InvoiceHeader *header, Part part, const ItemField *field) {
    TaxBasis wanted = field ? field_basis(field) : TAX_UNSTATED;
    InvoiceColumn *best = NULL;
    int most = 0;
    bool has_rival = false;
    for (InvoiceColumn *column = header->columns; column < header->columns + header->count;
         column++) {
        ColumnName name = name_of(column);
        if (name.part != part || column->part != NO_PART)
            continue;
        int merit = 8 - 3 * name.is_vague;
        if (wanted != TAX_UNSTATED && name.basis != TAX_UNSTATED)
            merit += name.basis == wanted ? 4 : -4;
        merit += field && name_match(field->key, column->name,
                                     (TextSpan){0, strlen(column->name)}) == NAME_SAME;
        has_rival = merit == most || (has_rival && merit < most);
        if (merit >= most)
            most = merit, best = column;
        column->basis = name.basis;
    }
    header->parts[part] = best ? (size_t)(best - header->columns) : NO_CHUNK;
    if (best)
        best->part = part, best->has_rival = has_rival;
}

/* Where no column is called an amount, the last price is one, unless the quantity and other columns
 * follow it. */
static void take_last_price(InvoiceHeader *header) {
    InvoiceColumn *last = NULL;
    for (InvoiceColumn *column = header->columns; column < header->columns + header->count;
         column++)
        if (name_of(column).part == PART_PRICE && (!last || column->left > last->left))
            last = column;
    if (!last)
        return;
    bool has_quantity = false, has_unknown = false;
    for (const InvoiceColumn *column = header->columns; column < header->columns + header->count;
         column++) {
        has_quantity |= column->left > last->left && name_of(column).part == PART_QUANTITY;
        has_unknown |= column->left > last->left && name_of(column).part == NO_PART;
    }
    if (has_quantity && has_unknown)
        return;
    last->part = PART_AMOUNT;
    last->basis = name_of(last).basis;
    header->parts[PART_AMOUNT] = (size_t)(last - header->columns);
}

bool invoice_header_read(const GrammarList *list, const char *text, size_t length, TextSpan line,
                         InvoiceHeader *header) {
    Chunks chunks;
    if (!cut_names(text, line, &chunks) || chunks.count < 3 || count_parts(text, &chunks) < 2)
        return false;
    header->count = 0;
    header->span = line;
    add_names(header, text, &chunks, false);
    add_lines_around(header, text, length);
    for (size_t i = 0; i < header->count; i++)
        header->columns[i].part = NO_PART;
    size_t named = 0;
    for (Part part = NO_PART; part-- > 0;) {
        choose_column(header, part, part_field(list, part));
        if (part == PART_AMOUNT && header->parts[part] == NO_CHUNK)
            take_last_price(header);
        named += header->parts[part] != NO_CHUNK;
    }
    return named >= 3 && header->parts[PART_AMOUNT] != NO_CHUNK;
}
