/* A line's columns are parted by delimiters, by wide gaps, or at worst by single spaces. */
#include "extraction/rows/columns/header.h"

#include <string.h>

#include "extraction/rows/cells/chunks.h"
#include "extraction/rows/items/vocabulary.h"

typedef struct {
    Parting parting;
    Chunks chunks;
    struct {
        size_t chunk, other; /* `other` is for money that is paid in, if `chunk` is for the rest */
        NameMatch match;
    } fields[MAX_COLUMNS];
    size_t named;
} Header;

/* The one chunk that matches best; NO_CHUNK if there is none or several. */
static size_t find_name(const char *text, const Chunks *chunks, const char *key, NameMatch *best) {
    size_t found = NO_CHUNK;
    *best = NAME_OTHER;
    for (size_t i = 0; i < chunks->count; i++) {
        NameMatch match = name_match(key, text, chunks->items[i].span);
        if (match != NAME_OTHER && match >= *best)
            found = match > *best ? i : NO_CHUNK;
        *best = match > *best ? match : *best;
    }
    return found;
}

/* The same for a part of a line item, which has many names. */
static size_t find_part(const char *text, const Chunks *chunks, Part part) {
    size_t found = NO_CHUNK, count = 0;
    for (size_t i = 0; i < chunks->count; i++)
        if (column_name(text, chunks->items[i].span).part == part)
            found = i, count++;
    return count == 1 ? found : NO_CHUNK;
}

static size_t find_direction(const char *text, const Chunks *chunks, int direction) {
    size_t found = NO_CHUNK, count = 0;
    for (size_t i = 0; i < chunks->count; i++)
        if (money_direction(text, chunks->items[i].span) == direction)
            found = i, count++;
    return count == 1 ? found : NO_CHUNK;
}

static void name_fields(const GrammarList *list, const char *text, Header *header) {
    size_t out = find_direction(text, &header->chunks, -1);
    size_t in = find_direction(text, &header->chunks, 1);
    bool has_quantity = header->parting == BY_DELIMITERS && part_field(list, PART_QUANTITY) &&
                        find_part(text, &header->chunks, PART_QUANTITY) != NO_CHUNK;
    for (size_t i = 0; i < count_fields(list); i++) {
        const char *key = list->fields[i].key;
        __typeof__(&*header->fields) field = &header->fields[i];
        field->chunk = find_name(text, &header->chunks, key, &field->match);
        field->other = NO_CHUNK;
        if (field->chunk == NO_CHUNK && out != NO_CHUNK && in != NO_CHUNK &&
            name_match(key, "amount", (TextSpan){0, strlen("amount")}) == NAME_SAME)
            field->chunk = out, field->other = in, field->match = NAME_SAME;
        if (field->match == NAME_OTHER && has_quantity && field_part(&list->fields[i]) != NO_PART) {
            field->chunk = find_part(text, &header->chunks, field_part(&list->fields[i]));
            field->match = field->chunk == NO_CHUNK ? NAME_OTHER : NAME_WITHIN;
        }
        /* Of two fields with one column, one that has its very name keeps it. */
        for (size_t j = 0; j < i && field->chunk != NO_CHUNK; j++) {
            if (header->fields[j].chunk != field->chunk)
                continue;
            bool keeps = field->match > header->fields[j].match;
            header->fields[j].chunk =
                header->fields[j].match > field->match ? field->chunk : NO_CHUNK;
            field->chunk = keeps ? field->chunk : NO_CHUNK;
        }
    }
    for (size_t i = 0; i < count_fields(list); i++)
        header->named += header->fields[i].chunk != NO_CHUNK;
}

/* False if the line is no header. */
static bool read_header(const GrammarList *list, const char *text, TextSpan span, Header *header) {
    enum { MAX_LONE_WORDS = 8 };
    LineLexemes line;
    line_cut(text, span, &line);
    size_t delimiters = 0, gaps = 0, labels = 0;
    for (const Lexeme *lexeme = line.items; lexeme < line.items + line.count; lexeme++) {
        if (lexeme->kind == LEXEME_DECIMAL || lexeme->kind == LEXEME_DATE)
            return false;
        delimiters += lexeme->kind == LEXEME_DELIMITER;
        gaps += lexeme->kind == LEXEME_GAP;
        labels += lexeme->kind == LEXEME_LABEL;
    }
    header->parting = delimiters > 0 ? BY_DELIMITERS : gaps > 0 ? BY_GAPS : BY_WORDS;
    header->named = 0;
    if (labels > 0 || line.count < 2 ||
        (header->parting == BY_WORDS && line.count > MAX_LONE_WORDS))
        return false;
    chunks_cut(&line, header->parting, &header->chunks);
    name_fields(list, text, header);
    return header->named >= 2 && (header->named >= 3 || 2 * header->named >= list->field_count);
}

void headers_find(const GrammarList *list, const char *text, size_t length, Buffer *headers) {
    size_t most = 0, chunks = 0;
    for (size_t at = 0; at < length;) {
        TextSpan line = line_next(text, length, &at);
        Header header;
        if (!read_header(list, text, line, &header))
            continue;
        if (header.named > most) {
            buffer_truncate(headers, 0);
            most = header.named;
            chunks = header.chunks.count;
        }
        if (header.named == most && header.chunks.count == chunks)
            buffer_add(headers, &line.start, sizeof line.start);
    }
}

/* For each column of a header, what the row has under it. */
typedef struct {
    CellState states[MAX_CHUNKS];
    TextSpan spans[MAX_CHUNKS];
} Placed;

static void place(Placed *placed, size_t column, TextSpan span) {
    placed->states[column] = span.end > span.start ? CELL_PRESENT : CELL_ABSENT;
    placed->spans[column] = span;
}

/* Each chunk must stand under one name, and no two under the same. */
static void place_by_position(const Chunks *names, const Chunks *row, Placed *placed) {
    enum { SLACK = 1 };
    size_t under[MAX_CHUNKS] = {0};
    bool is_sure = true;
    for (const Chunk *chunk = row->items; chunk < row->items + row->count; chunk++) {
        size_t count = 0, column = 0;
        for (size_t i = 0; i < names->count; i++)
            if (chunk->left < names->items[i].right + SLACK &&
                names->items[i].left < chunk->right + SLACK)
                count++, column = i, under[i]++;
        is_sure &= count == 1;
        if (count == 1)
            place(placed, column, chunk->span);
    }
    for (size_t i = 0; i < names->count; i++)
        if (under[i] != 1)
            placed->states[i] = under[i] == 0 && is_sure ? CELL_ABSENT : CELL_UNKNOWN;
}

static bool is_text_field(const ItemField *field) {
    return field->types & TYPE_STRING && !*field->format &&
           name_match("date", field->key, (TextSpan){0, strlen(field->key)}) == NAME_OTHER;
}

static bool is_value_word(const char *text, TextSpan word, bool may_be_whole) {
    LineLexemes line;
    line_cut(text, word, &line);
    for (size_t i = 0; i < line.count; i++)
        if (lexeme_has_digits(&line.items[i]))
            return may_be_whole || line.items[i].kind == LEXEME_DECIMAL;
    return false;
}

/* With single spaces, one column of text lies between columns of one value each. */
static void place_by_order(const GrammarList *list, const Analysis *analysis, const Header *header,
                           const Chunks *row, Placed *placed) {
    size_t middle = NO_CHUNK, first = 0, end = row->count;
    for (size_t i = 0; i < count_fields(list); i++)
        if (header->fields[i].chunk != NO_CHUNK && is_text_field(&list->fields[i]))
            middle = middle == NO_CHUNK ? header->fields[i].chunk : NO_CHUNK + 1;
    Placed tried = {0};
    ValueList dates = analysis->values.dates;
    for (size_t i = 0; i < middle; i++) {
        if (middle >= NO_CHUNK || first == end)
            return;
        TextSpan span = row->items[first++].span;
        size_t date = values_from(dates, span.start);
        if (date < dates.count && dates.items[date].span.start == span.start)
            while (first < end && row->items[first].span.start < dates.items[date].span.end)
                span.end = row->items[first++].span.end;
        else if (!is_value_word(analysis->text, span, true))
            return;
        place(&tried, i, span);
    }
    for (size_t i = header->chunks.count; --i > middle;) {
        bool counts = name_match("quantity", analysis->text, header->chunks.items[i].span);
        if (first == end || !is_value_word(analysis->text, row->items[--end].span, counts))
            return;
        place(&tried, i, row->items[end].span);
    }
    if (first < end && !is_value_word(analysis->text, row->items[end - 1].span, false)) {
        place(&tried, middle,
              (TextSpan){row->items[first].span.start, row->items[end - 1].span.end});
        *placed = tried;
    }
}

void header_cells(const GrammarList *list, const Analysis *analysis, size_t start, size_t key,
                  NamedCell *cells) {
    const char *text = analysis->text;
    Header header;
    LineLexemes line;
    Chunks row;
    Placed placed = {0};
    memset(cells, 0, count_fields(list) * sizeof *cells);
    if (!read_header(list, text, line_next(text, analysis->length, &start), &header))
        return;
    line_cut(text, line_next(text, analysis->length, &key), &line);
    chunks_cut(&line, header.parting, &row);
    bool is_cut = line.count == MAX_LINE_LEXEMES;
    if (header.parting == BY_WORDS && !is_cut)
        place_by_order(list, analysis, &header, &row, &placed);
    else if (row.count == header.chunks.count || (is_cut && header.parting == BY_DELIMITERS))
        for (size_t i = 0; i + is_cut < row.count; i++)
            place(&placed, i, row.items[i].span);
    else if (header.parting == BY_GAPS && header.chunks.has_wide_gap && !is_cut)
        place_by_position(&header.chunks, &row, &placed);
    for (size_t i = 0; i < count_fields(list); i++) {
        size_t column = header.fields[i].chunk, other = header.fields[i].other;
        int direction = 0;
        if (other != NO_CHUNK && column != NO_CHUNK) {
            direction =
                (placed.states[column] == CELL_ABSENT) - (placed.states[other] == CELL_ABSENT);
            column = direction < 0 ? column : direction > 0 ? other : NO_CHUNK;
        }
        if (column != NO_CHUNK)
            cells[i] = (NamedCell){placed.states[column], placed.spans[column],
                                   header.fields[i].match, .direction = direction};
    }
}

/* The text after the label at `at`, to the end of its column or to an aside. */
static NamedCell text_after(const char *text, const RowLexemes *row, size_t at) {
    size_t first = at + 1 + (at + 1 < row->count && row->items[at + 1].kind == LEXEME_GAP),
           end = first;
    for (; end < row->count; end++) {
        const Lexeme *lexeme = &row->items[end];
        bool is_aside = text[lexeme->start] == '<' || (text[lexeme->start] == '(' && end > first &&
                                                       lexeme_has_digits(lexeme - 1));
        if (lexeme->kind == LEXEME_LABEL)
            return (NamedCell){CELL_UNKNOWN};
        if ((lexeme_is_punctuation(lexeme) && lexeme->kind != LEXEME_MARK) || is_aside)
            break;
    }
    if (end == first)
        return (NamedCell){CELL_UNKNOWN};
    return (NamedCell){
        CELL_PRESENT, {row->items[first].start, row->items[end - 1].end}, .match = NAME_SAME};
}

NamedCell labelled_cell(const ItemField *field, const char *text, const RowLexemes *row) {
    enum { MAX_LABEL_WORDS = 4 };
    NamedCell found = {CELL_UNKNOWN}, described = {CELL_UNKNOWN};
    size_t labels = 0, most = 1;
    for (size_t at = 0; at < row->count; at++) {
        const Lexeme *lexeme = &row->items[at];
        size_t first = at;
        while (first > 0 && at - first < MAX_LABEL_WORDS &&
               row->items[first - 1].kind == LEXEME_WORD)
            first--;
        if (lexeme->kind == LEXEME_LABEL &&
            name_match(field->key, text, (TextSpan){row->items[first].start, lexeme->end}) ==
                NAME_SAME)
            found = text_after(text, row, at), labels++;
        bool is_numbered = text[lexeme->start] == '#' && first < at && at + 1 < row->count &&
                           lexeme_has_digits(lexeme + 1);
        if (is_numbered &&
            name_match(field->key, text, (TextSpan){lexeme[-1].start, lexeme->end}) == NAME_SAME) {
            size_t start =
                strcasestr(field->description, "without") ? lexeme[1].start : lexeme->start;
            TextSpan span = {start, lexeme[1].end};
            /* A heading that is printed again has the same number. */
            if (labels != 1 ||
                bytes_compare(text + start, span.end - start, text + found.span.start,
                              found.span.end - found.span.start) != 0)
                found = (NamedCell){CELL_PRESENT, span, .match = NAME_SAME}, labels++;
        }
        size_t words = lexeme->kind <= LEXEME_DECIMAL && field->types & TYPE_INTEGER
                           ? count_label_words(text, row->items, at, field)
                           : 0;
        if (words >= most)
            described = (NamedCell){words > most ? CELL_PRESENT : CELL_UNKNOWN,
                                    {lexeme->start, lexeme->end},
                                    .match = NAME_WITHIN};
        most = words > most ? words : most;
    }
    if (labels == 0 && most == 1 && row->count < MAX_ROW_LEXEMES)
        return (NamedCell){.state = CELL_ABSENT};
    return labels == 1 ? found : described;
}
