/* Texts compare by their letters, and numbers by their values. */
#include "extraction/rows/columns/expected_cell.h"

#include <string.h>

bool cell_append(char *out, const char *text, TextSpan span) {
    size_t length = strlen(out), more = span.end - span.start;
    if (length + more >= MAX_CELL_BYTES)
        return false;
    *(char *)mempcpy(out + length, text + span.start, more) = '\0';
    return true;
}

void cell_add_wrapped(ExpectedCell *cell, const char *text, const RowLexemes *row, TextSpan span) {
    const Lexeme *first = row->items, *end = first + row->count;
    while (first < end && first->start < span.start)
        first++;
    const Lexeme *at = first;
    size_t right = 0;
    for (; at < end && at->kind != LEXEME_LINE_END; at++)
        right = at->end <= span.end ? at->right : right;
    bool is_first = true, has_text = true;
    while (at + 1 < end && has_text && !cell->may_go_on) {
        has_text = false;
        do {
            const Lexeme *chunk = ++at;
            for (; at < end && at->kind != LEXEME_GAP && at->kind != LEXEME_LINE_END; at++)
                if (at->kind == LEXEME_DELIMITER || (at->kind == LEXEME_LABEL && chunk->left == 0))
                    return;
            if (at == chunk || chunk->left >= right || at[-1].right <= first->left)
                continue;
            has_text = true;
            cell->may_go_on |=
                (is_first &&
                 !cell_append(cell->printed, cell->value, (TextSpan){0, strlen(cell->value)})) ||
                !cell_append(cell->printed, " ", (TextSpan){0, 1}) ||
                !cell_append(cell->printed, text, (TextSpan){chunk->start, at[-1].end});
            is_first = false;
        } while (at + 1 < end && at->kind == LEXEME_GAP);
    }
}

static bool is_wrapped(const ExpectedCell *cell) {
    size_t length = strlen(cell->value);
    return strncmp(cell->printed, cell->value, length) == 0 && cell->printed[length] == ' ';
}

static bool same_letters(const char *expected, const char *text, bool may_go_on) {
    for (;; expected++, text++) {
        while (*expected && !passage_letter(*expected))
            expected++;
        while (*text && !passage_letter(*text))
            text++;
        if (!*expected || passage_letter(*expected) != passage_letter(*text))
            return !*expected && (!*text || may_go_on);
    }
}

bool cell_agrees(const ExpectedCell *cell, const Json *scalar) {
    if (cell->state != CELL_PRESENT || scalar->type == JSON_NULL)
        return cell->state == CELL_ABSENT && scalar->type == JSON_NULL;
    if (scalar->type == JSON_STRING && cell->may_be_part && scalar->length > 0 &&
        strstr(*cell->printed ? cell->printed : cell->value, scalar->text))
        return true;
    if (scalar->type == JSON_STRING)
        return same_letters(cell->value, scalar->text, is_wrapped(cell)) ||
               (*cell->printed && same_letters(cell->printed, scalar->text, false));
    if (scalar->type != JSON_NUMBER || !cell->is_number)
        return false;
    const char *a = cell->value + (*cell->value == '-'), *b = scalar->text + (*scalar->text == '-');
    return json_compare_numbers(a, strlen(a), b, strlen(b)) == 0;
}
