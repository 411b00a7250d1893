/* Reduces an example row to its key line, and finds the lines that resemble it. */
#include "extraction/rows/pattern.h"

#include <stdlib.h>
#include <string.h>

static const ItemCell *cell_at(const ItemCell *cells, size_t count, const Lexeme *lexeme) {
    const ItemCell *found = NULL;
    for (const ItemCell *cell = cells; cell < cells + count; cell++)
        if (cell->span.start < lexeme->end && lexeme->start < cell->span.end &&
            (!found || found->is_text))
            found = cell;
    return found;
}

/* The first lexeme that is no punctuation, from the line's start or its end; NULL if none. */
static const Lexeme *edge_of(const LineLexemes *line, bool from_end, size_t skipped) {
    for (size_t i = 0; i < line->count; i++) {
        const Lexeme *lexeme = &line->items[from_end ? line->count - 1 - i : i];
        if (!lexeme_is_punctuation(lexeme) && skipped-- == 0)
            return lexeme;
    }
    return NULL;
}

static bool is_value(const ItemCell *cells, size_t count, const Lexeme *lexeme) {
    const ItemCell *cell = lexeme ? cell_at(cells, count, lexeme) : NULL;
    return cell && !cell->is_text && lexeme_has_digits(lexeme);
}

static KeyLine reduce(const char *text, TextSpan span, const ItemCell *cells, size_t count) {
    LineLexemes line;
    line_cut(text, span, &line);
    KeyLine key = {.starts_with_value = is_value(cells, count, edge_of(&line, false, 0)),
                   .ends_with_value = is_value(cells, count, edge_of(&line, true, 0))};
    for (size_t i = 0; i < line.count; i++) {
        const Lexeme *lexeme = &line.items[i];
        const ItemCell *cell = cell_at(cells, count, lexeme);
        bool leads = i + 1 < line.count && cell_at(cells, count, lexeme + 1);
        key.delimiters += !cell && lexeme->kind == LEXEME_DELIMITER;
        if (is_value(cells, count, lexeme) && key.value_count < MAX_KEY_PARTS)
            key.values[key.value_count++] = *lexeme;
        else if (cell && cell->is_text && !key.has_text && lexeme->kind == LEXEME_WORD)
            key.text_left = lexeme->left, key.has_text = true;
        else if (!cell && leads && key.mark_count < MAX_KEY_PARTS &&
                 (lexeme->kind == LEXEME_LABEL || text[lexeme->start] == '#'))
            key.marks[key.mark_count++] = *lexeme;
    }
    return key;
}

/* How many of the key's values the line has, in their order. */
static size_t count_values(const KeyLine *key, const LineLexemes *line) {
    size_t best[MAX_KEY_PARTS + 1] = {0};
    for (const Lexeme *lexeme = line->items; lexeme < line->items + line->count; lexeme++) {
        for (size_t i = key->value_count; i > 0; i--) {
            LexemeKind kind = key->values[i - 1].kind;
            if (key->value_count > 1 ? kinds_are_alike(kind, lexeme->kind) : kind == lexeme->kind)
                best[i] = best[i] > best[i - 1] ? best[i] : best[i - 1] + 1;
        }
        for (size_t i = 1; i <= key->value_count; i++)
            best[i] = best[i] > best[i - 1] ? best[i] : best[i - 1];
    }
    return best[key->value_count];
}

static bool is_like(const Lexeme *lexeme, const Lexeme *example) {
    return lexeme && kinds_are_alike(lexeme->kind, example->kind);
}

/* Statements often print a date only beside the first entry of its day. */
static bool is_undated_entry(const KeyLine *key, const LineLexemes *line) {
    const Lexeme *first = edge_of(line, false, 0), *last = edge_of(line, true, 0);
    return key->starts_with_value && key->has_text && key->value_count >= 2 && key->text_left > 0 &&
           key->values[key->value_count - 1].kind == LEXEME_DECIMAL && first &&
           first->left == key->text_left && last->kind == LEXEME_DECIMAL && last > line->items &&
           last[-1].kind != LEXEME_WORD && last[-1].kind != LEXEME_LABEL &&
           last->right >= key->values[1].right;
}

static bool matches_key(const KeyLine *key, const LineLexemes *line) {
    size_t marks = 0, delimiters = 0;
    bool has_text = false;
    for (const Lexeme *lexeme = line->items; lexeme < line->items + line->count; lexeme++) {
        marks += marks < key->mark_count && lexeme->hash == key->marks[marks].hash;
        delimiters += lexeme->kind == LEXEME_DELIMITER;
        has_text |= lexeme->kind >= LEXEME_CODE && lexeme->kind <= LEXEME_LABEL;
    }
    size_t values = count_values(key, line);
    if (key->delimiters >= 2 && delimiters == key->delimiters && key->value_count > 0 &&
        2 * values > key->value_count && (marks > 0 || key->mark_count == 0))
        return true;
    if (2 * marks <= key->mark_count - (key->mark_count > 0) || 2 * delimiters < key->delimiters)
        if (key->mark_count > 0 || key->delimiters >= 2)
            return false;
    if (key->value_count == 0)
        return key->mark_count > 0 || (key->delimiters >= 2 && delimiters == key->delimiters);
    if (is_undated_entry(key, line))
        return true;
    const Lexeme *first = key->values, *last = key->values + key->value_count - 1;
    bool may_lack_one =
        key->value_count >= 3 && key->starts_with_value && first->kind >= LEXEME_DATE;
    /* A short word may follow the last value, as "CR" does. */
    return values + may_lack_one >= key->value_count && (has_text || !key->has_text) &&
           (!key->starts_with_value || is_like(edge_of(line, false, 0), first)) &&
           (!key->ends_with_value || is_like(edge_of(line, true, 0), last) ||
            is_like(edge_of(line, true, 1), last));
}

/* Whether its numbers are years in turn, as in the header of a company's accounts. */
static bool heads_years(const char *text, const LineLexemes *line) {
    enum { FIRST_YEAR = 1950, LAST_YEAR = 2099 };
    long last = 0, count = 0;
    for (const Lexeme *lexeme = line->items; lexeme < line->items + line->count; lexeme++) {
        if (!lexeme_has_digits(lexeme))
            continue;
        long year = lexeme->kind == LEXEME_INTEGER ? strtol(text + lexeme->start, NULL, 10) : 0;
        if (year < FIRST_YEAR || year > LAST_YEAR || (count++ > 0 && labs(year - last) != 1))
            return false;
        last = year;
    }
    return count >= 2;
}

static bool matches(const RowPattern *pattern, const LineLexemes *line) {
    for (size_t i = 0; i < pattern->line_count; i++)
        if (matches_key(&pattern->lines[i], line))
            return true;
    return false;
}

static size_t count_lines(const char *text, size_t from, size_t to) {
    size_t count = 0;
    while (from < to)
        count += count_printed(text, line_next(text, to, &from)) > 0;
    return count;
}

/* Sets the lines that a row has around its key line. A cell on another key line is the model's
 * mistake, and one further up is a heading that rows share. */
static void measure(RowPattern *pattern, const char *text, size_t length, size_t key,
                    const ItemCell *cells, size_t count) {
    enum { MAX_LINES_ABOVE = 2 };
    size_t top = key, bottom = key;
    for (size_t i = 0; i < count; i++) {
        size_t own = line_around(text, length, cells[i].span.start).start;
        size_t at = own < key ? own : key, end = own < key ? key : own;
        bool is_apart = own < key && count_lines(text, own, key) > MAX_LINES_ABOVE;
        while (at <= end && at < length && !is_apart) {
            TextSpan span = line_next(text, length, &at);
            LineLexemes line;
            line_cut(text, span, &line);
            is_apart = span.start != key && (matches(pattern, &line) || heads_years(text, &line));
        }
        top = own < top && !is_apart ? own : top;
        bottom = own > bottom && !is_apart ? own : bottom;
    }
    pattern->lines_above = count_lines(text, top, key);
    pattern->lines_below = count_lines(text, key, bottom);
}

size_t pattern_learn(RowPattern *pattern, const char *text, size_t length, const ItemCell *cells,
                     size_t count) {
    TextSpan best = {0};
    size_t most = 0;
    for (size_t i = 0; i < count; i++) {
        TextSpan line = line_around(text, length, cells[i].span.start);
        size_t weight = 0;
        for (size_t j = 0; j < count; j++)
            weight += span_holds(line, cells[j].span.start) ? 3 - cells[j].is_text : 0;
        if (weight > most || (weight == most && line.start < best.start))
            most = weight, best = line;
    }
    KeyLine key = reduce(text, best, cells, count);
    LineLexemes line;
    line_cut(text, best, &line);
    if (line_may_sum(text, &line) || !matches_key(&key, &line))
        return best.start;
    if (pattern->line_count == 0) {
        pattern->lines[pattern->line_count++] = key;
        measure(pattern, text, length, best.start, cells, count);
    } else if (pattern->line_count < MAX_KEY_LINES && key.value_count >= 2 &&
               pattern->lines_above + pattern->lines_below == 0 && !matches(pattern, &line)) {
        pattern->lines[pattern->line_count++] = key;
    }
    return best.start;
}

/* Whether its rows can be told from other lines anywhere in the document. */
static bool is_distinctive(const RowPattern *pattern) {
    const KeyLine *key = pattern->lines;
    bool has_code = false;
    for (size_t i = 0; i < key->value_count; i++)
        has_code |= key->values[i].kind >= LEXEME_DATE;
    size_t parts = key->value_count + key->mark_count + key->delimiters / 2;
    return !pattern->is_bounded &&
           (parts >= (has_code ? 2 : 4) || (key->mark_count > 0 && pattern->lines_below >= 2));
}

/* A walk over the lines, and what it has met since the last key line. */
typedef struct {
    const RowPattern *pattern;
    const char *text;
    Buffer *rows;
    size_t first_row;
    size_t lines;          /* with text */
    size_t key_left;       /* the column at which the key line starts */
    TextSpan second;       /* the first of those lines */
    bool is_core, is_open; /* the row's core, and its span, may still grow */
    bool has_page_break, has_total, has_header, has_blank;
    TextSpan tail;
} Walk;

static Row *last_row(const Walk *walk) {
    return count_rows(walk->rows) > walk->first_row
               ? &rows_of(walk->rows)[count_rows(walk->rows) - 1]
               : NULL;
}

static bool same_text(const char *text, TextSpan a, TextSpan b) {
    return bytes_compare(text + a.start, a.end - a.start, text + b.start, b.end - b.start) == 0;
}

/* A block that a page break cuts in two may have its heading printed again. */
static bool is_repeated_heading(const Walk *walk, TextSpan line, size_t next, size_t end) {
    const Row *last = last_row(walk);
    return last && walk->has_page_break && walk->pattern->lines_below >= 2 &&
           same_text(walk->text, line, line_around(walk->text, end, last->key)) &&
           !same_text(walk->text, walk->second, line_next(walk->text, end, &next));
}

static void add_row(Walk *walk, TextSpan line, const LineLexemes *lexemes, size_t from) {
    enum { MAX_GAP_LINES = 4, MAX_FURNITURE_LINES = 40 };
    const RowPattern *pattern = walk->pattern;
    Row *last = last_row(walk);
    size_t start = line_above(walk->text, line.start, pattern->lines_above);
    size_t floor = last ? line_around(walk->text, line.start, last->key).end + 1 : from;
    start = start > floor ? start : floor < line.start ? floor : line.start;
    if (last) {
        last->span.end = last->span.end < start ? last->span.end : start;
        last->core_end = last->core_end < start ? last->core_end : start;
        last->tail = walk->tail.end <= start ? walk->tail : (TextSpan){0};
    }
    size_t reach = 2 * (pattern->lines_above + pattern->lines_below) +
                   (walk->has_page_break ? MAX_FURNITURE_LINES : MAX_GAP_LINES);
    Row row = {{start, line.end},
               line.start,
               line.end,
               .starts_run = walk->has_total || walk->lines > reach,
               .is_optional = line_may_sum(walk->text, lexemes)};
    row.starts_group = row.starts_run || (walk->has_header && !walk->has_page_break);
    buffer_add(walk->rows, &row, sizeof row);
    *walk = (Walk){pattern,
                   walk->text,
                   walk->rows,
                   walk->first_row,
                   .key_left = lexemes->items[0].left,
                   .is_core = true,
                   .is_open = true};
}

static bool names_columns(const LineLexemes *line) {
    size_t gaps = 0;
    for (size_t i = 0; i < line->count; i++) {
        if (lexeme_has_digits(&line->items[i]))
            return false;
        gaps += line->items[i].kind == LEXEME_GAP;
    }
    return gaps >= 2;
}

static void add_line(Walk *walk, TextSpan line, const LineLexemes *lexemes, LineKind kind) {
    enum { MAX_NOTE_LINES = 4, MAX_ROW_LINES = 200 };
    const RowPattern *pattern = walk->pattern;
    bool is_block = pattern->lines_below >= 2;
    Row *row = last_row(walk);
    walk->has_page_break |= kind == LINE_PAGE_NUMBER || kind == LINE_CARRIED;
    bool is_past_cells = walk->lines >= pattern->lines_below;
    walk->has_total |= kind == LINE_TOTAL && !(is_block && walk->is_core);
    walk->is_core &= kind != LINE_BLANK || (!is_block && !is_past_cells);
    walk->has_blank |= kind == LINE_BLANK;
    if (!row || kind == LINE_BLANK)
        return;
    if (walk->lines++ == 0)
        walk->second = line;
    size_t left = lexemes->items[0].left;
    walk->has_header |= names_columns(lexemes);
    walk->is_open &= walk->lines <= MAX_ROW_LINES;
    if (is_block || pattern->has_lists) {
        bool is_near = walk->lines <= 3 * pattern->lines_below + 2 * MAX_NOTE_LINES;
        walk->is_core &= is_block ? is_near : !is_past_cells || left > walk->key_left;
        walk->is_open &= is_near || pattern->has_lists || !walk->has_blank;
    } else {
        /* An amount that is not under the row's text may be a value of the document. */
        bool is_own = left == pattern->lines[0].text_left || !line_has(lexemes, LEXEME_DECIMAL);
        walk->is_core &= !is_past_cells || (left > walk->key_left && is_own);
        walk->is_open &= !is_past_cells ||
                         (kind == LINE_OTHER && !walk->has_page_break &&
                          (walk->is_core || walk->lines <= pattern->lines_below + MAX_NOTE_LINES));
        bool is_wrapped = walk->has_page_break && kind == LINE_OTHER && left > walk->key_left &&
                          left == pattern->lines[0].text_left;
        walk->tail = !is_wrapped
                         ? (TextSpan){0}
                         : (TextSpan){walk->tail.end ? walk->tail.start : line.start, line.end};
    }
    row->span.end = walk->is_open ? line.end : row->span.end;
    row->core_end = walk->is_open && walk->is_core ? line.end : row->core_end;
}

static void keep_run(Buffer *rows, size_t first, size_t anchor) {
    Row *all = rows_of(rows);
    size_t count = count_rows(rows), start = first, end = first;
    for (; end < count && (all[end].key <= anchor || !all[end].starts_run); end++)
        start = all[end].starts_run ? end : start;
    if (end > first) {
        memmove(all + first, all + start, (end - start) * sizeof *all);
        buffer_truncate(rows, (first + end - start) * sizeof *all);
    }
}

/* Whether two rows come next, so that the line before them is no tax or tender. */
static bool rows_follow(const RowPattern *pattern, const char *text, size_t at, size_t end) {
    for (size_t i = 0; i < 2; i++) {
        LineLexemes line;
        line_cut(text, line_next(text, end, &at), &line);
        if (line_kind(text, &line) != LINE_OTHER || !matches(pattern, &line))
            return false;
    }
    return true;
}

void rows_find(const RowPattern *pattern, const char *text, TextSpan region, size_t anchor,
               Buffer *rows) {
    Walk walk = {pattern, text, rows, .first_row = count_rows(rows)};
    bool is_after_sum = false;
    LineKind before = LINE_OTHER;
    for (size_t at = region.start; pattern->line_count > 0 && at < region.end;) {
        TextSpan line = line_next(text, region.end, &at);
        LineLexemes lexemes;
        line_cut(text, line, &lexemes);
        LineKind kind = line_kind(text, &lexemes);
        if (is_after_sum && kind == LINE_SETTLEMENT && before <= LINE_BLANK)
            is_after_sum = !rows_follow(pattern, text, at, region.end);
        before = kind;
        bool may_be_row = (kind == LINE_OTHER && !heads_years(text, &lexemes)) ||
                          (kind == LINE_SETTLEMENT && (!is_after_sum || is_distinctive(pattern)));
        is_after_sum |= kind >= LINE_SUBTOTAL;
        if (!may_be_row || !matches(pattern, &lexemes)) {
            add_line(&walk, line, &lexemes, kind);
        } else if (is_repeated_heading(&walk, line, at, region.end)) {
            walk.lines = 1;
            walk.is_core = walk.is_open = true;
            walk.has_page_break = false;
        } else {
            add_row(&walk, line, &lexemes, region.start);
            is_after_sum = false;
        }
        walk.has_page_break |= line.end < region.end && text[line.end] == '\f';
    }
    if (anchor != NO_PLACE && !is_distinctive(pattern))
        keep_run(rows, walk.first_row, anchor);
}
