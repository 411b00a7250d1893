/* Cuts a text into cells, and reads the words around a place. */
#include "extraction/candidates/grid.h"

#include <string.h>

#include "base/ascii.h"
#include "base/search.h"
#include "extraction/values/pieces.h"

enum { MAX_CELLS_SCANNED = 48, LABEL_LETTERS = 4, LABEL_BYTES = 56, LABEL_REACH = 240 };

/* Any byte of a character beyond ASCII counts, except those of the common signs. */
static bool is_letter(const char *at) {
    unsigned char byte = (unsigned char)*at;
    return ((byte | ' ') >= 'a' && (byte | ' ') <= 'z') || (byte > 0xC2 && byte != 0xE2);
}

static bool is_line_end(char byte) {
    return byte >= '\n' && byte <= '\r';
}

/* The bytes of the space that starts the text, no-break ones too, or 0. */
static size_t space_length(const char *text) {
    return *text == ' '                      ? 1
           : strncmp(text, "\u00A0", 2) == 0 ? 2
           : strncmp(text, "\u202F", 3) == 0 ? 3
                                             : 0;
}

bool grid_cut(const char *text, size_t length, Buffer *storage, Grid *grid) {
    Cell cell = {0};
    size_t line = 0, column = 0, gap = 2;
    buffer_reserve(storage, 0);
    for (size_t at = 0, next = 0; at < length; at = next, column++) {
        next_character(text, length, &next);
        if (is_line_end(text[at])) {
            line += text[at] != '\r' || text[next] != '\n';
            column = SIZE_MAX;
            gap = 2;
        } else if (text[at] == '\t' || text[at] == '|' || space_length(text + at)) {
            gap += space_length(text + at) ? 1 : 2;
        } else {
            if (gap > 1 && cell.span.end > 0)
                buffer_add(storage, &cell, sizeof cell);
            if (gap > 1)
                cell = (Cell){{at, at}, line, column, column};
            cell.span.end = next;
            cell.right = column + 1;
            gap = 0;
        }
    }
    if (cell.span.end > 0)
        buffer_add(storage, &cell, sizeof cell);
    if (storage->failed)
        return false;
    const Cell *cells = (const void *)storage->data;
    *grid = (Grid){text, cells, cells + storage->length / sizeof cell};
    return true;
}

static bool share_columns(const Cell *a, const Cell *b) {
    return a->left < b->right && b->left < a->right;
}

const Cell *grid_below(const Grid *grid, const Cell *cell) {
    for (const Cell *other = cell + 1;
         other < grid->end && other - cell < MAX_CELLS_SCANNED && other->line <= cell->line + 1;
         other++)
        if (other->line > cell->line && share_columns(cell, other))
            return other;
    return NULL;
}

const Cell *grid_above(const Grid *grid, const Cell *cell) {
    size_t line = cell->line;
    for (const Cell *other = cell; other > grid->cells && cell - other < MAX_CELLS_SCANNED;) {
        other--;
        if (other->line < line && line < cell->line)
            break;
        line = other->line;
        if (line < cell->line && share_columns(cell, other))
            return other;
    }
    return NULL;
}

Words grid_words(const Grid *grid, TextSpan span) {
    Words words = {" "};
    size_t length = 1;
    for (size_t at = span.start; at < span.end && length + 3 < sizeof words.text; at++) {
        const char *byte = grid->text + at;
        size_t space = space_length(byte);
        bool kept = !space && (is_letter(byte) || is_digit(*byte) || *byte & 0x80);
        if (kept)
            words.text[length++] = (char)(*byte >= 'A' && *byte <= 'Z' ? *byte | ' ' : *byte);
        else if (words.text[length - 1] != ' ' && (*byte != '.' || !is_letter(byte + 1)))
            words.text[length++] = ' ';
        at += space > 0 ? space - 1 : 0;
    }
    if (words.text[length - 1] != ' ')
        words.text[length] = ' ';
    return words;
}

Words words_last(const Words *words) {
    Words last = {" "};
    size_t length = strlen(words->text);
    const char *space = memrchr(words->text, ' ', length - 1);
    if (space)
        memcpy(last.text, space, (size_t)(words->text + length - space));
    return last;
}

bool words_have(const Words *words, const char *stems) {
    size_t length = strlen(words->text);
    while (length > 1 && *stems) {
        size_t size = strcspn(stems, "|");
        if (memmem(words->text, length, stems, size))
            return true;
        stems += size + (stems[size] == '|');
    }
    return false;
}

const Cell *grid_cell_at(const Grid *grid, size_t offset) {
    size_t count = (size_t)(grid->end - grid->cells);
    return grid->cells + PARTITION_POINT(i, count - (count > 0), grid->cells[i].span.end <= offset);
}

/* Once it has a word, a label reaches back to a wide gap or to a figure other than a rate. */
static size_t label_start(const char *text, size_t end) {
    size_t at = end, letters = 0, bytes = 0;
    for (bool in_rate = false; at > 0 && bytes < LABEL_BYTES && end - at < LABEL_REACH; at--) {
        char byte = text[at - 1];
        bool is_gap = byte == '\t' || byte == '|' || (byte == ' ' && text[at] == ' ');
        in_rate = byte == '%' || (in_rate && !is_letter(text + at - 1));
        if (is_line_end(byte) ||
            (letters >= LABEL_LETTERS && (is_gap || (is_digit(byte) && !in_rate))))
            break;
        letters += is_letter(text + at - 1);
        bytes += byte != ' ';
    }
    return at;
}

Label grid_label(const Grid *grid, TextSpan value) {
    Label label = {grid_words(grid, (TextSpan){label_start(grid->text, value.start), value.start}),
                   {" "}};
    const Cell *cell = grid_cell_at(grid, value.start);
    bool alone =
        value.start - cell->span.start < LABEL_BYTES &&
        grid_count_letters(grid, (TextSpan){cell->span.start, value.start}) < LABEL_LETTERS;
    const Cell *above = alone ? grid_above(grid, cell) : NULL;
    /* A cell with its own figure is another line's label. */
    if (above && above->span.end - above->span.start < LABEL_BYTES &&
        grid_count_digits(grid, above->span) < 3)
        label.above = grid_words(grid, above->span);
    return label;
}

TextSpan grid_next_word(const Grid *grid, TextSpan span, size_t *at) {
    for (size_t space; *at < span.end && (space = space_length(grid->text + *at));)
        *at += space;
    size_t start = *at;
    while (*at < span.end && !space_length(grid->text + *at))
        ++*at;
    return (TextSpan){start, *at};
}

size_t grid_count_digits(const Grid *grid, TextSpan span) {
    size_t count = 0;
    for (size_t at = span.start; at < span.end; at++)
        count += is_digit(grid->text[at]);
    return count;
}

size_t grid_count_letters(const Grid *grid, TextSpan span) {
    size_t count = 0;
    for (size_t at = span.start; at < span.end; at++)
        count += is_letter(grid->text + at);
    return count;
}
