/* Keeps every place that could have given a value, until later rows tell them apart. */
#include "extraction/rows/columns/columns.h"

#include <math.h>
#include <string.h>

#include "extraction/candidates/field_kind.h"
#include "extraction/rows/items/invoice.h"
#include "extraction/rows/items/receipt.h"

enum { HITS_TO_CONFIRM = 3, HITS_TO_PROVE = 6 };

static float cost_after(size_t hits) {
    return hits == 0                ? 0
           : hits < HITS_TO_CONFIRM ? COST_SEEN
           : hits < HITS_TO_PROVE   ? COST_CONFIRMED
                                    : COST_PROVEN;
}

/* A model that has a reason to change signs changes most of them. */
static float sign_cost(const Column *column, const ItemField *field, NamedCell named) {
    bool is_asked = negative_direction(field) != 0;
    if ((column->signs_changed >= 2 && column->signs_changed > column->minuses_kept) ||
        (named.direction && !is_asked))
        return 0;
    return column->minuses_kept >= column->signs_changed + 2 ? COST_PROVEN
           : named.direction                                 ? COST_NAMED
                                                             : COST_CONFIRMED;
}

/* A row, and its alignments with the examples as they are needed. */
typedef struct {
    const Columns *columns;
    const Analysis *analysis;
    Row row;
    RowLexemes lexemes;
    Alignment alignments[MAX_EXAMPLES];
    bool is_aligned[MAX_EXAMPLES];
    NamedCell named[MAX_COLUMNS];
    bool is_labelled[MAX_COLUMNS];
    bool is_all_named; /* so no field needs words from another's cell */
    bool may_trim;
} AlignedRow;

/* A number may stand a line below the other cells of its row. */
static void name_by_header(const GrammarList *list, const Analysis *analysis, size_t header,
                           Row row, NamedCell *cells) {
    header_cells(list, analysis, header, row.key, cells);
    size_t next = row.key;
    line_next(analysis->text, row.span.end, &next);
    if (next >= row.span.end)
        return;
    NamedCell below[MAX_COLUMNS];
    header_cells(list, analysis, header, next, below);
    for (size_t i = 0; i < count_fields(list); i++)
        if (cells[i].state == CELL_ABSENT && below[i].state == CELL_PRESENT &&
            !(list->fields[i].types & TYPE_STRING))
            cells[i] = below[i];
}

static void open_row(AlignedRow *aligned, const Columns *columns, const RowInTable *in) {
    const GrammarList *list = in->list;
    const Analysis *analysis = in->analysis;
    const Row row = in->row;
    aligned->columns = columns;
    aligned->analysis = analysis;
    aligned->row = row;
    aligned->may_trim = in->may_trim;
    aligned->lexemes.count =
        lexemes_cut(analysis->text, row.span, aligned->lexemes.items, MAX_ROW_LEXEMES);
    memset(aligned->is_aligned, 0, sizeof aligned->is_aligned);
    memset(aligned->named, 0, sizeof aligned->named);
    memset(aligned->is_labelled, 0, sizeof aligned->is_labelled);
    if (columns->source == ROWS_OF_RECEIPT)
        receipt_cells(list, analysis, row, aligned->named);
    else if (columns->source == ROWS_OF_INVOICE)
        invoice_cells(list, analysis, in->header, row, aligned->named);
    else if (in->header != NO_PLACE)
        name_by_header(list, analysis, in->header, row, aligned->named);
    aligned->is_all_named = columns->source == ROWS_BY_PATTERN;
    for (size_t i = 0; i < count_fields(list); i++)
        aligned->is_all_named &= aligned->named[i].match != NAME_OTHER;
    for (size_t i = 0; i < count_fields(list); i++) {
        NamedCell *named = &aligned->named[i];
        if (named->match != NAME_OTHER)
            continue;
        *named = labelled_cell(&list->fields[i], analysis->text, &aligned->lexemes);
        /* A missing label tells something once other rows have had it. */
        if (named->state == CELL_ABSENT && columns->columns[i].labelled_hits >= 2)
            named->match = NAME_SAME;
        else if (named->state == CELL_ABSENT)
            named->state = CELL_UNKNOWN;
        aligned->is_labelled[i] = named->match == NAME_SAME;
    }
}

static CellState follow(AlignedRow *row, const ColumnSource *source, TextSpan *span) {
    const RowLexemes *example = &row->columns->examples[source->example];
    Alignment *alignment = &row->alignments[source->example];
    if (!row->is_aligned[source->example])
        align_rows(example, &row->lexemes, alignment);
    row->is_aligned[source->example] = true;
    CellState state = align_cell(example, &row->lexemes, alignment, source->first, source->end,
                                 source->is_text, span);
    return state == CELL_ABSENT && row->lexemes.count == MAX_ROW_LEXEMES ? CELL_UNKNOWN : state;
}

size_t column_of(const GrammarList *list, const char *key) {
    for (size_t i = 0; i < count_fields(list); i++)
        if (strcmp(list->fields[i].key, key) == 0)
            return i;
    return MAX_COLUMNS;
}

/* The value that the span is part of; `is_sole` says that no other is there but parts of it. With
 * `is_exact`, values whose digits reach out of the span do not count. */
static const Value *value_at(ValueList list, TextSpan span, bool is_exact, bool *is_sole) {
    enum { MAX_OVERLAPPING = 8 };
    const Value *best = NULL;
    size_t end = values_from(list, span.end), count = 0;
    bool is_within = false;
    for (size_t i = end > MAX_OVERLAPPING ? end - MAX_OVERLAPPING : 0; i < end; i++) {
        const Value *value = &list.items[i];
        bool fits = value->span.start + 1 >= span.start && value->digits_end <= span.end;
        if (!spans_overlap(value->span, span) || (is_exact && !fits))
            continue;
        count += !(is_within && value->doubtful);
        if (!best || (best->doubtful && !value->doubtful))
            best = value, is_within = fits && value->digits_end == span.end;
    }
    *is_sole = count == 1;
    return best;
}

static bool expect_reading(const Analysis *analysis, const ColumnSource *source, TextSpan span,
                           ExpectedCell *cell) {
    const Values *values = &analysis->values;
    bool is_sole;
    const Value *value = value_at(source->kind == SOURCE_DATE ? values->dates : values->numbers,
                                  span, source->is_exact, &is_sole);
    if (!value)
        return false;
    bool is_open = value->likely > 1 && source->reading >= value->likely;
    const char *reading = value->readings[value->likely > 1 && !is_open ? source->reading : 0];
    if (!is_sole || is_open || value->is_partial || (cell->is_number && source->is_unlikely))
        cell->cost = 0;
    bool is_negative = *reading == '-';
    reading += is_negative;
    if (is_negative != source->negates[is_negative])
        *cell->value = '-';
    while (span.start < span.end &&
           (analysis->text[span.start] < '0' || analysis->text[span.start] > '9'))
        span.start++;
    span.end = cell->is_number && value->digits_end > span.start ? value->digits_end : span.end;
    return cell_append(cell->value, reading, (TextSpan){0, strlen(reading)}) &&
           cell_append(cell->printed, analysis->text, cell->is_number ? span : value->span);
}

static void expect(AlignedRow *row, const ColumnSource *source, ExpectedCell *cell) {
    const char *text = row->analysis->text;
    TextSpan span;
    *cell = (ExpectedCell){follow(row, source, &span), cost_after(source->hits),
                           .is_number = source->kind == SOURCE_NUMBER};
    if (cell->state != CELL_PRESENT)
        return;
    span.start -= source->sign && span.start > 0 && text[span.start - 1] == source->sign;
    if (!(source->kind == SOURCE_COPY ? cell_append(cell->value, text, span)
                                      : expect_reading(row->analysis, source, span, cell)))
        cell->state = CELL_UNKNOWN;
    else if (source->is_text)
        cell_add_wrapped(cell, text, &row->lexemes, span);
}

static bool is_sound(const ColumnSource *source) {
    return source->misses == 0 || source->hits > 3 * source->misses;
}

static bool is_better(const ColumnSource *a, const ColumnSource *b) {
    size_t merit_a = a->hits + 3 * b->misses, merit_b = b->hits + 3 * a->misses;
    return merit_a != merit_b ? merit_a > merit_b : a->label_words > b->label_words;
}

static void predict(AlignedRow *row, const Column *column, ExpectedCell *best) {
    const ColumnSource *chosen = NULL;
    bool is_contested = false;
    *best = (ExpectedCell){CELL_UNKNOWN};
    for (const ColumnSource *source = column->sources; source < column->sources + column->count;
         source++) {
        ExpectedCell cell;
        if (!is_sound(source))
            continue;
        expect(row, source, &cell);
        bool is_rival = cell.state == CELL_PRESENT && best->state == CELL_PRESENT &&
                        strcmp(cell.value, best->value) != 0;
        bool wins = cell.state != best->state ? cell.state > best->state
                                              : chosen && is_better(source, chosen);
        if (is_rival)
            is_contested = (is_contested && !wins) || (!wins && !is_better(chosen, source));
        if (wins)
            *best = cell, chosen = source;
    }
    best->cost = is_contested ? 0 : best->cost;
}

/* A cell of dashes is empty, and quotes around a cell are no part of it. */
static CellState trim_cell(const char *text, TextSpan *span) {
    LineLexemes line;
    line_cut(text, *span, &line);
    bool is_blank = true;
    for (size_t i = 0; i < line.count; i++)
        is_blank &= lexeme_is_punctuation(&line.items[i]);
    if (!is_blank && text[span->start] == '"' && text[span->end - 1] == '"')
        span->start++, span->end--;
    return is_blank ? CELL_ABSENT : CELL_PRESENT;
}

/* Whether nothing gives the model a reason to write anything but the whole cell. */
static bool is_verbatim(const AlignedRow *row, const ItemField *field, NamedCell named) {
    return row->is_all_named && !row->may_trim && named.match == NAME_SAME &&
           named.state == CELL_PRESENT &&
           (!*field->description || strcasestr(field->description, "as printed"));
}

static void expect_named(const AlignedRow *row, const ItemField *field, const Column *column,
                         NamedCell named, ExpectedCell *cell) {
    const Analysis *analysis = row->analysis;
    FieldWish wish = named.is_as_asked ? WANTS_CELL : text_wish(field->description);
    wish = column->named_parts >= 2 ? WANTS_PART : wish;
    bool is_text = named.state != CELL_PRESENT || is_free_text(analysis, named.span);
    bool may_be_part = wish == WANTS_PART && is_text && named.state == CELL_PRESENT;
    float own = wish == WANTS_CELL && is_text && is_verbatim(row, field, named) ? COST_VERBATIM
                : wish == WANTS_CELL && named.match == NAME_SAME                ? COST_NAMED
                : wish == WANTS_CELL || may_be_part                             ? COST_CONFIRMED
                : is_text                                                       ? 0
                                                                                : COST_SEEN;
    float earned = cost_after(column->named_hits);
    *cell =
        (ExpectedCell){named.state, own > earned ? own : earned,
                       .is_number = field->types & TYPE_INTEGER && !(field->types & TYPE_STRING)};
    cell->may_be_part = may_be_part && !cell->is_number;
    if (cell->state == CELL_PRESENT)
        cell->state = trim_cell(analysis->text, &named.span);
    if (cell->state != CELL_PRESENT)
        return;
    Slot slot = {field->key, "", field->description, field->format, field->types, .depth = 2};
    FieldKind kind = field_kind(&slot, VALUE_ANY, '"');
    ColumnSource source = {.kind = cell->is_number ? SOURCE_NUMBER : SOURCE_DATE,
                           .reading = SIZE_MAX,
                           .is_exact = named.is_exact && cell->is_number};
    source.negates[0] = named.direction != 0 && named.direction == negative_direction(field);
    bool is_read = cell->is_number || kind == FIELD_ISO_DATE || kind == FIELD_DATE;
    if (!(is_read ? expect_reading(analysis, &source, named.span, cell)
                  : cell_append(cell->value, analysis->text, named.span)))
        cell->state = CELL_UNKNOWN;
    else if (!is_read &&
             (row->columns->source != ROWS_OF_RECEIPT || named.span.start >= row->row.key))
        cell_add_wrapped(cell, analysis->text, &row->lexemes, named.span);
    if (cell->is_number && cell->cost > 0)
        cell->sign_cost = sign_cost(column, field, named);
}

/* Amounts that add up vouch for their rows' cells, be they named or guessed. */
static float cost_with_sum(const ExpectedCell *cell) {
    if (cell->state != CELL_PRESENT || cell->cost < (cell->is_number ? COST_NAMED : COST_CONFIRMED))
        return cell->cost;
    return fmaxf(cell->cost, cell->is_number ? COST_VERBATIM : COST_PROVEN);
}

void columns_predict(const Columns *columns, const RowInTable *in, ExpectedCell *cells) {
    const GrammarList *list = in->list;
    AlignedRow aligned;
    open_row(&aligned, columns, in);
    for (size_t i = 0; i < count_fields(list); i++) {
        const Column *column = &columns->columns[i];
        ExpectedCell guessed;
        predict(&aligned, column, &guessed);
        expect_named(&aligned, &list->fields[i], column, aligned.named[i], &cells[i]);
        bool is_refuted = column->named_misses > 1 && 3 * column->named_misses > column->named_hits;
        if (cells[i].state == CELL_UNKNOWN || is_refuted ||
            (cells[i].cost == 0 && guessed.cost > 0))
            cells[i] = guessed;
        if (in->adds_up && !in->may_trim)
            cells[i].cost = cost_with_sum(&cells[i]);
    }
}

/* Returns whether the member is what its name says. */
static bool score_named(const AlignedRow *row, const ItemField *field, Column *column,
                        NamedCell named, const Json *member, bool was_led) {
    ExpectedCell cell;
    expect_named(row, field, column, named, &cell);
    if (cell.state == CELL_UNKNOWN)
        return false;
    bool agrees = cell_agrees(&cell, member);
    bool is_part = !agrees && cell.state == CELL_PRESENT && member->type == JSON_STRING &&
                   member->length > 0 && strstr(cell.value, member->text);
    column->named_hits += agrees;
    column->named_parts += was_led && is_part;
    column->named_misses +=
        was_led && !agrees && !is_part && (cell.state == CELL_PRESENT || field->types & TYPE_NULL);
    if (agrees && cell.is_number && cell.state == CELL_PRESENT) {
        column->signs_changed += (*cell.value == '-') != (*member->text == '-');
        column->minuses_kept += *cell.value == '-' && *member->text == '-';
    }
    return agrees && cell.state == CELL_PRESENT;
}

static bool is_at(const Occurrence *occurrence, const ColumnSource *source, TextSpan span,
                  const char *text) {
    TextSpan found = occurrence->cell.span;
    if (!source->is_text)
        return spans_overlap(found, span);
    while (span.end > found.end && !passage_letter(text[span.end - 1]))
        span.end--;
    return found.start == span.start && found.end >= span.end;
}

/* Returns the occurrence that the best of the guesses named, or NULL. */
static const Occurrence *score(AlignedRow *row, Column *column, const Occurrences *found) {
    const Occurrence *named = NULL;
    const ColumnSource *best = NULL;
    for (ColumnSource *source = column->sources; source < column->sources + column->count;
         source++) {
        TextSpan span;
        if (follow(row, source, &span) != CELL_PRESENT)
            continue;
        const Occurrence *one = found->items, *end = one + found->count;
        while (one < end && !is_at(one, source, span, row->analysis->text))
            one++;
        ++*(one < end ? &source->hits : &source->misses);
        if (one < end && one->value)
            source->negates[*one->value->readings[0] == '-'] = one->is_negated;
        if (one < end && (!best || is_better(source, best)))
            best = source, named = one;
    }
    return named;
}

static bool make_source(const AlignedRow *row, const Occurrence *found, const Json *member,
                        const ItemField *field, ColumnSource *source) {
    const Lexeme *lexemes = row->lexemes.items;
    size_t first = 0, end;
    while (first < row->lexemes.count && lexemes[first].end <= found->cell.span.start)
        first++;
    for (end = first; end < row->lexemes.count && lexemes[end].start < found->cell.span.end;)
        end++;
    *source = (ColumnSource){row->columns->example_count,
                             first,
                             end,
                             .is_text = found->cell.is_text,
                             .reading = SIZE_MAX,
                             .label_words =
                                 count_label_words(row->analysis->text, lexemes, first, field)};
    const Value *value = found->value;
    if (value) {
        source->kind = strchr(value->readings[0] + 1, '-') ? SOURCE_DATE : SOURCE_NUMBER;
        source->is_unlikely = found->reading >= value->likely;
        source->reading = value->likely > 1 ? found->reading : SIZE_MAX;
        source->negates[*value->readings[0] == '-'] = found->is_negated;
    } else if (!passage_letter(*member->text)) {
        source->sign = *member->text;
    }
    return end > first && (source->kind != SOURCE_NUMBER || member->type == JSON_NUMBER);
}

/* A full column gives up its worst guess for a better one. */
static bool keep_source(Column *column, const ColumnSource *source) {
    ColumnSource *place = column->sources + column->count;
    if (column->count == MAX_SOURCES) {
        place = column->sources;
        for (ColumnSource *other = place; other < column->sources + MAX_SOURCES; other++)
            place = is_better(place, other) ? other : place;
        if (!is_better(source, place))
            return false;
    }
    column->count += column->count < MAX_SOURCES;
    *place = *source;
    return true;
}

/* Free text differs from row to row, and must not take part in an alignment. */
static void keep_example(Columns *columns, const AlignedRow *row, const ItemCell *cells,
                         size_t count) {
    RowLexemes *example = &columns->examples[columns->example_count++];
    *example = row->lexemes;
    for (Lexeme *lexeme = example->items; lexeme < example->items + example->count; lexeme++) {
        bool is_text = false, is_value = false;
        for (size_t i = 0; i < count; i++)
            if (spans_overlap(cells[i].span, (TextSpan){lexeme->start, lexeme->end}))
                *(cells[i].is_text ? &is_text : &is_value) = true;
        if (is_text && !is_value)
            lexeme->kind = LEXEME_ANY;
    }
}

/* Prefers a place by its label, then one that no earlier member has. */
static bool add_sources(Column *column, const AlignedRow *row, const ItemField *field,
                        const Json *member, const Occurrences *found, ItemCell *cells,
                        size_t index) {
    bool has_added = false;
    size_t best = 0;
    for (const Occurrence *one = found->items; one < found->items + found->count; one++) {
        ColumnSource source;
        bool is_usable = make_source(row, one, member, field, &source);
        source.label_words = 2 * source.label_words + !cells_overlap(cells, index, one->cell.span);
        if (one == found->items || source.label_words > best)
            best = source.label_words, cells[index] = one->cell;
        if (is_usable && row->columns->example_count < MAX_EXAMPLES)
            has_added |= keep_source(column, &source);
    }
    return has_added;
}

void columns_learn(Columns *columns, const RowInTable *in, const Json *item, bool was_led,
                   ItemCell *cells) {
    const GrammarList *list = in->list;
    AlignedRow aligned;
    open_row(&aligned, columns, in);
    bool is_example = false;
    for (size_t i = 0; i < count_columns(item); i++) {
        const Json *member = &item->items[i];
        size_t field = column_of(list, member->key);
        cells[i] = (ItemCell){0};
        if (field == MAX_COLUMNS)
            continue;
        Occurrences found;
        NamedCell named = aligned.named[field];
        bool is_named = score_named(&aligned, &list->fields[field], &columns->columns[field], named,
                                    member, was_led);
        columns->columns[field].labelled_hits += is_named && aligned.is_labelled[field];
        occurrences_find(in->analysis, member, in->row.span, &found);
        for (size_t j = 0; is_named && j < found.count; j++)
            if (spans_overlap(found.items[j].cell.span, named.span))
                found.items[0] = found.items[j], found.count = 1;
        const Occurrence *guessed = score(&aligned, &columns->columns[field], &found);
        if (guessed)
            cells[i] = guessed->cell;
        else
            is_example |= add_sources(&columns->columns[field], &aligned, &list->fields[field],
                                      member, &found, cells, i);
        cells[i].is_signed_by_column = is_named && named.direction != 0 &&
                                       named.direction == negative_direction(&list->fields[field]);
    }
    if (is_example)
        keep_example(columns, &aligned, cells, count_columns(item));
}
