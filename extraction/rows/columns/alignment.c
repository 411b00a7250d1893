/* A global alignment of lexemes, in which gaps are free and runs of matches earn a bonus. */
#include "extraction/rows/columns/alignment.h"

#include <string.h>

/* Of a pair; 0 if the two cannot be paired. Equal numbers are chance, and count for nothing. */
static int weight(const Lexeme *a, const Lexeme *b) {
    static const int OF_EQUAL[] = {
        [LEXEME_WORD] = 4, [LEXEME_LABEL] = 8,    [LEXEME_MARK] = 2, [LEXEME_DELIMITER] = 10,
        [LEXEME_GAP] = 2,  [LEXEME_LINE_END] = 2, [LEXEME_ANY] = 0};
    if (!lexeme_has_digits(a))
        return a->hash == b->hash && a->kind == b->kind ? OF_EQUAL[a->kind] : 0;
    if (!lexeme_has_digits(b) || !kinds_are_alike(a->kind, b->kind))
        return 0;
    return (a->kind == b->kind ? 5 : 2) + (a->left == b->left || a->right == b->right);
}

void align_rows(const RowLexemes *example, const RowLexemes *row, Alignment *alignment) {
    enum { PAIRED = 1, FROM_ABOVE = 2, AFTER_PAIR = 4, RUN_BONUS = 2 };
    uint8_t trace[MAX_ROW_LEXEMES][MAX_ROW_LEXEMES];
    /* For the previous and the current lexeme of the example: the best score, and the best that
     * ends in a pair. */
    int best[2][MAX_ROW_LEXEMES + 1] = {0}, paired[2][MAX_ROW_LEXEMES + 1] = {0};
    for (size_t i = 0; i < example->count; i++) {
        const int *best_above = best[i & 1], *paired_above = paired[i & 1];
        int *best_here = best[~i & 1], *paired_here = paired[~i & 1];
        for (size_t j = 0; j < row->count; j++) {
            int gain = weight(&example->items[i], &row->items[j]);
            bool runs_on = paired_above[j] > 0 && paired_above[j] + RUN_BONUS >= best_above[j];
            int pair = gain ? gain + (runs_on ? paired_above[j] + RUN_BONUS : best_above[j]) : 0;
            bool from_above = best_above[j + 1] > best_here[j];
            int skip = from_above ? best_above[j + 1] : best_here[j];
            paired_here[j + 1] = pair;
            best_here[j + 1] = pair > skip ? pair : skip;
            trace[i][j] = (uint8_t)((pair > skip ? PAIRED : 0) | (from_above ? FROM_ABOVE : 0) |
                                    (runs_on ? AFTER_PAIR : 0));
        }
    }
    memset(alignment->partners, NOT_ALIGNED, sizeof alignment->partners);
    bool must_pair = false;
    for (size_t i = example->count, j = row->count; i > 0 && j > 0;) {
        uint8_t step = trace[i - 1][j - 1];
        if (must_pair || step & PAIRED) {
            alignment->partners[--i] = (int16_t)--j;
            must_pair = step & AFTER_PAIR;
        } else if (step & FROM_ABOVE) {
            i--;
        } else {
            j--;
        }
    }
}

static bool is_separator(const Lexeme *lexeme) {
    return lexeme->kind >= LEXEME_DELIMITER && lexeme->kind <= LEXEME_LINE_END;
}

/* The nearest lexeme before `index` that is no mark; NULL at the row's start. */
static const Lexeme *before_marks(const RowLexemes *row, size_t index) {
    while (index > 0 && row->items[index - 1].kind == LEXEME_MARK)
        index--;
    return index > 0 ? &row->items[index - 1] : NULL;
}

/* In a table that is laid out with spaces, a number in another column is another cell. */
static bool is_other_column(const RowLexemes *example, size_t index, const RowLexemes *row,
                            size_t partner) {
    enum { SLACK = 1 };
    const Lexeme *a = &example->items[index], *b = &row->items[partner];
    const Lexeme *gap_a = before_marks(example, index), *gap_b = before_marks(row, partner);
    return gap_a && gap_b && gap_a->kind == LEXEME_GAP && gap_b->kind == LEXEME_GAP &&
           gap_a->right - gap_a->left != gap_b->right - gap_b->left &&
           (a->right + SLACK < b->left || b->right + SLACK < a->left);
}

static CellState align_value(const RowLexemes *example, const RowLexemes *row,
                             const Alignment *alignment, size_t first, size_t end, TextSpan *span) {
    while (first + 1 < end && !lexeme_has_digits(&example->items[first]))
        first++;
    while (first + 1 < end && !lexeme_has_digits(&example->items[end - 1]))
        end--;
    int from = alignment->partners[first], to = alignment->partners[end - 1];
    if (from == NOT_ALIGNED && to == NOT_ALIGNED)
        return CELL_ABSENT;
    if (from == NOT_ALIGNED || to == NOT_ALIGNED)
        return CELL_UNKNOWN;
    *span = (TextSpan){row->items[from].start, row->items[to].end};
    return is_other_column(example, first, row, (size_t)from) ? CELL_ABSENT : CELL_PRESENT;
}

/* The row's index after the partner of what leads to the cell; NOT_ALIGNED if that is not known. */
static int text_start(const RowLexemes *example, const Alignment *alignment, size_t first) {
    for (; first > 0; first--) {
        const Lexeme *before = &example->items[first - 1];
        if (alignment->partners[first - 1] != NOT_ALIGNED)
            return alignment->partners[first - 1] + 1;
        if (!lexeme_is_punctuation(before))
            return NOT_ALIGNED;
    }
    return 0;
}

static int text_end(const RowLexemes *example, const RowLexemes *row, const Alignment *alignment,
                    size_t end, int start) {
    const Lexeme *after = end < example->count ? &example->items[end] : NULL;
    int separator = start;
    while ((size_t)separator < row->count && !is_separator(&row->items[separator]))
        separator++;
    if (!after || is_separator(after))
        return separator;
    for (; end < example->count; end++) {
        int partner = alignment->partners[end];
        if (partner != NOT_ALIGNED)
            return partner < separator ? partner : separator;
        if (example->items[end].kind != LEXEME_MARK)
            break;
    }
    return NOT_ALIGNED;
}

static CellState align_text(const RowLexemes *example, const RowLexemes *row,
                            const Alignment *alignment, size_t first, size_t end, TextSpan *span) {
    int from = text_start(example, alignment, first);
    if (from == NOT_ALIGNED)
        return CELL_UNKNOWN;
    from += (size_t)from < row->count && row->items[from].kind == LEXEME_GAP;
    int to = text_end(example, row, alignment, end, from);
    if (to == NOT_ALIGNED)
        return CELL_UNKNOWN;
    /* A mark that stands apart is a sign, a dash or a quote, and no part of the text. */
    bool ends_in_mark = end < example->count && !is_separator(&example->items[end]);
    while (from < to && row->items[from].kind == LEXEME_MARK)
        from++;
    while (to > from + 1 && row->items[to - 1].kind == LEXEME_MARK && ends_in_mark &&
           row->items[to - 1].start > row->items[to - 2].end)
        to--;
    if (from >= to)
        return CELL_ABSENT;
    *span = (TextSpan){row->items[from].start, row->items[to - 1].end};
    return CELL_PRESENT;
}

CellState align_cell(const RowLexemes *example, const RowLexemes *row, const Alignment *alignment,
                     size_t first, size_t end, bool is_text, TextSpan *span) {
    const Lexeme *label = before_marks(example, first);
    if (label && label->kind == LEXEME_LABEL &&
        alignment->partners[label - example->items] == NOT_ALIGNED)
        return CELL_ABSENT;
    return is_text ? align_text(example, row, alignment, first, end, span)
                   : align_value(example, row, alignment, first, end, span);
}
