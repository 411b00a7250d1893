/* Finds lines by a sweep from left to right, in which each word joins the line level with it. */
#include "document/layout/lines.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unicode/uchar.h>

#include "base/search.h"
#include "base/utf8.h"
#include "document/layout/script.h"

/* In units of the font size. */
static const float CAP_HEIGHT = 0.7F, MIN_CELL_GAP = 1.0F, MIN_NARROW_CELL_GAP = 0.65F,
                   MAX_JUSTIFIED_SPACE = 2.0F, MAX_KERNING = 0.5F, MAX_STAGGER = 0.75F,
                   MIN_PARAGRAPH_DISTANCE = 1.95F;
static const float MAX_SCRIPT_SIZE = 0.86F, MAX_SCRIPT_GAP = 0.15F, MAX_SCRIPT_OFFSET = 0.55F;
/* The share of the smaller word's height that two words of a line have in common. */
static const float MIN_OVERLAP = 0.4F;
static const float MAX_SIMILAR_SIZE_RATIO = 1.25F;
static const float MAX_ACCOUNTING_GAP = 10, MAX_LABEL_GAP = 1.5F;
enum { MAX_CURRENCY_BYTES = 4 };
enum { MAX_LINES_COMPARED = 4 }; /* on each side of a word's baseline */

/* A line during the sweep. */
typedef struct {
    float key;                /* the baseline of its first word */
    const PlacedWord *first;  /* keeps cells at different heights from leading the line astray */
    const PlacedWord *latest; /* follows a slope; never a raised or lowered word */
    float right;
    size_t id;
} OpenLine;

typedef struct {
    PlacedWord word;
    size_t line;
} AssignedWord;

static int compare_floats(float a, float b) {
    return (a > b) - (a < b);
}

/* A total order, so that the result does not depend on the order of the input. */
static int by_left_edge(const void *left, const void *right) {
    const PlacedWord *a = left, *b = right;
    const float keys[][2] = {{a->x0, b->x0},
                             {a->baseline, b->baseline},
                             {a->x1, b->x1},
                             {a->size, b->size},
                             {a->y0, b->y0},
                             {a->y1, b->y1},
                             {a->confidence, b->confidence}};
    for (size_t i = 0; i < sizeof keys / sizeof *keys; i++)
        if (keys[i][0] != keys[i][1])
            return compare_floats(keys[i][0], keys[i][1]);
    return bytes_compare(a->text, a->length, b->text, b->length);
}

static int by_line(const void *left, const void *right) {
    const AssignedWord *a = left, *b = right;
    return a->line != b->line ? (a->line > b->line ? 1 : -1) : by_left_edge(&a->word, &b->word);
}

static int by_baseline(const void *left, const void *right) {
    const Line *a = left, *b = right;
    int order = compare_floats(a->baseline, b->baseline);
    return order ? order : (a->cells > b->cells) - (a->cells < b->cells);
}

/* The distance between the baselines, or infinity if the words are not level. */
static float offset_between(const PlacedWord *a, const PlacedWord *b) {
    float top = fmaxf(a->baseline - CAP_HEIGHT * a->size, b->baseline - CAP_HEIGHT * b->size);
    float overlap = fminf(a->baseline, b->baseline) - top;
    return overlap >= MIN_OVERLAP * CAP_HEIGHT * fminf(a->size, b->size)
               ? fabsf(a->baseline - b->baseline)
               : INFINITY;
}

static bool is_next_to(const OpenLine *line, const PlacedWord *word) {
    return word->x0 - line->right < MIN_CELL_GAP * fminf(word->size, line->latest->size);
}

/* Small type right after a word may be raised or lowered by half of that word's size. */
static bool is_script_of(const OpenLine *line, const PlacedWord *word) {
    const PlacedWord *host = line->latest;
    return word->size <= MAX_SCRIPT_SIZE * host->size &&
           fabsf(word->x0 - line->right) < MAX_SCRIPT_GAP * host->size &&
           fabsf(word->baseline - host->baseline) < MAX_SCRIPT_OFFSET * host->size;
}

/* Lower is better; infinity if the word cannot join the line. */
static float joining_cost(const OpenLine *line, const PlacedWord *word) {
    float size = fminf(word->size, line->latest->size);
    float offset = offset_between(line->latest, word);
    if (line->right - word->x0 > MAX_KERNING * size)
        return offset < 0.1F * size ? 2 * size : INFINITY;
    if (is_next_to(line, word))
        return is_script_of(line, word) ? fabsf(word->baseline - line->latest->baseline) : offset;
    return fminf(offset, offset_between(line->first, word)) + size / 2;
}

static void extend(OpenLine *line, const PlacedWord *word) {
    /* Small type beside large is a superscript. Large type at a distance spans several lines. */
    float ratio = word->size / line->latest->size;
    if (is_next_to(line, word) ? ratio >= 1 / MAX_SIMILAR_SIZE_RATIO && !is_script_of(line, word)
                               : ratio <= MAX_SIMILAR_SIZE_RATIO)
        line->latest = word;
    if (line->first->size > MAX_SIMILAR_SIZE_RATIO * line->latest->size)
        line->first = line->latest;
    line->right = fmaxf(line->right, word->x1);
}

/* `open` is sorted by key, and has room for one more. Returns the id of the word's line. */
static size_t assign(const PlacedWord *word, OpenLine *open, size_t *count) {
    size_t at = PARTITION_POINT(i, *count, open[i].key <= word->baseline);
    OpenLine *best = NULL;
    float best_cost = INFINITY;
    for (size_t i = at > MAX_LINES_COMPARED ? at - MAX_LINES_COMPARED : 0;
         i < *count && i < at + MAX_LINES_COMPARED; i++) {
        float cost = joining_cost(&open[i], word);
        if (cost < best_cost) {
            best = &open[i];
            best_cost = cost;
        }
    }
    if (best) {
        extend(best, word);
        return best->id;
    }
    memmove(open + at + 1, open + at, (*count - at) * sizeof *open);
    open[at] = (OpenLine){word->baseline, word, word, word->x1, *count};
    return (*count)++;
}

static float gap_before(const PlacedWord *word) {
    return word->x0 - word[-1].x1;
}

/* Justified text has wide spaces, but they are all alike, and some stand before lower case. */
static bool is_justified_space(const PlacedWord *words, size_t count, size_t at) {
    enum { MIN_EQUAL_SPACES = 3 };
    float gap = gap_before(&words[at]), tolerance = 0.03F * gap;
    size_t equal = 0, before_lower_case = 0;
    for (size_t i = at > MIN_EQUAL_SPACES ? at - MIN_EQUAL_SPACES : 1;
         i < count && i <= at + MIN_EQUAL_SPACES; i++)
        if (fabsf(gap_before(&words[i]) - gap) <= tolerance) {
            equal++;
            before_lower_case += starts_in_lower_case(&words[i]);
        }
    return gap <= MAX_JUSTIFIED_SPACE * words[at].size && equal >= MIN_EQUAL_SPACES &&
           2 * before_lower_case >= equal;
}

static bool is_currency_sign(const PlacedWord *word) {
    return word->length <= MAX_CURRENCY_BYTES &&
           u_charType(last_character(word)) == U_CURRENCY_SYMBOL &&
           !u_isdigit(first_character(word));
}

static bool is_check_box(const PlacedWord *word) {
    return word->length == 3 &&
           (memcmp(word->text, "[x]", 3) == 0 || memcmp(word->text, "[ ]", 3) == 0);
}

static bool starts_cell(const PlacedWord *words, size_t count, size_t at, const LineCell *cell) {
    const PlacedWord *word = &words[at];
    /* Narrow type has narrow spaces. The boxes of OCR, which hug the ink, are too rough for that.
     */
    float pitch = (word->x1 - word->x0) / (float)utf8_count(word->text, word->length);
    float min_gap = MIN_CELL_GAP * fminf(word->size, cell->size);
    if (word->confidence == 1 && !starts_in_lower_case(word))
        min_gap = fminf(min_gap, fmaxf(1.4F * pitch, MIN_NARROW_CELL_GAP * cell->size));
    if (cell->count == 1 && is_check_box(cell->words) && !is_check_box(word) &&
        word->x0 - cell->x1 < MAX_LABEL_GAP * word->size)
        return word->starts_cell;
    /* In the accounting format a sign follows the figure of the cell before it closely. */
    if (at + 1 < count && is_currency_sign(word) && gap_before(word + 1) > min_gap &&
        cell->count == 2 && is_currency_sign(cell->words))
        return true;
    return word->starts_cell ||
           (word->x0 - cell->x1 > min_gap && !is_justified_space(words, count, at));
}

/* A spreadsheet's accounting format sets the sign at the left of a cell and the figure at its
 * right. The figure alone gives the cell its column. */
static bool is_figure_of(const LineCell *cell, const PlacedWord *word) {
    int32_t first = first_character(word);
    return cell->count == 1 && is_currency_sign(cell->words) && !word->starts_cell &&
           word->x0 - cell->x1 < MAX_ACCOUNTING_GAP * cell->size &&
           (u_isdigit(first) || first == '(' || first == '-');
}

/* Cuts one line's words into cells, and returns their count. */
static size_t cut_cells(PlacedWord *words, size_t count, LineCell *cells) {
    size_t cell_count = 0, longest = 0;
    for (size_t i = 0; i < count; i++) {
        PlacedWord *word = &words[i];
        bool is_apart = i == 0 || starts_cell(words, count, i, &cells[cell_count - 1]);
        if (is_apart && i > 0 && is_figure_of(&cells[cell_count - 1], word)) {
            cells[cell_count - 1].x0 = word->x0;
        } else if (is_apart) {
            cells[cell_count++] = (LineCell){.words = word, .x0 = word->x0, .x1 = word->x1};
            longest = 0;
        }
        LineCell *cell = &cells[cell_count - 1];
        cell->count++;
        cell->x1 = fmaxf(cell->x1, word->x1);
        if (word->length > longest) {
            longest = word->length;
            cell->baseline = word->baseline;
            cell->size = word->size;
        }
    }
    return cell_count;
}

Line line_of_cells(LineCell *cells, size_t count) {
    const LineCell *smallest = cells;
    float highest = cells->baseline, lowest = highest;
    for (size_t i = 1; i < count; i++) {
        if (cells[i].size * MAX_SIMILAR_SIZE_RATIO < smallest->size)
            smallest = &cells[i];
        highest = fminf(highest, cells[i].baseline);
        lowest = fmaxf(lowest, cells[i].baseline);
    }
    return (Line){cells, count, smallest->baseline, smallest->size, highest, lowest, false};
}

float line_distance(const Line *above, const Line *below) {
    return (below->highest - above->lowest) / fmaxf(above->size, below->size);
}

bool is_paragraph_break(const Line *above, const Line *below) {
    return line_distance(above, below) > MIN_PARAGRAPH_DISTANCE;
}

bool is_right_to_left(Lines lines) {
    long balance = 0;
    for (const Line *line = lines.items; line < lines.items + lines.count; line++)
        for (size_t i = 0; i < line->count; i++)
            balance += right_to_left_balance(line->cells[i].words, line->cells[i].count);
    return balance > 0;
}

/* The distance of two lines that are closer than a text's lines can be, and whose cells pass each
 * other; otherwise infinity. In units of the smaller font size. */
static float stagger(const Line *above, const Line *below) {
    float size = fminf(above->size, below->size);
    float distance = (below->baseline - above->baseline) / size;
    if (distance > MAX_STAGGER)
        return INFINITY;
    const LineCell *a = above->cells, *b = below->cells;
    while (a < above->cells + above->count && b < below->cells + below->count) {
        if (a->x1 + MAX_KERNING * size < b->x0)
            a++;
        else if (b->x1 + MAX_KERNING * size < a->x0)
            b++;
        else
            return INFINITY;
    }
    return distance;
}

static int by_cell_edge(const void *left, const void *right) {
    return compare_floats(((const LineCell *)left)->x0, ((const LineCell *)right)->x0);
}

/* An amount that is centred beside a label of two lines lies between them. It joins the upper
 * line, unless the lower is clearly nearer. */
static bool join_staggered(Lines *lines, Arena *arena) {
    static const float CLEARLY = 0.2F;
    size_t kept = 0;
    for (Line *line = lines->items, *end = line + lines->count; line < end; line++) {
        float distance = line + 1 < end ? stagger(line, line + 1) : INFINITY;
        if (isinf(distance) ||
            (line + 2 < end && stagger(line + 1, line + 2) + CLEARLY < distance)) {
            lines->items[kept++] = *line;
            continue;
        }
        size_t count = line[0].count + line[1].count;
        LineCell *cells = arena_alloc(arena, count, sizeof *cells);
        if (!cells)
            return false;
        memcpy(cells, line[0].cells, line[0].count * sizeof *cells);
        memcpy(cells + line[0].count, line[1].cells, line[1].count * sizeof *cells);
        qsort(cells, count, sizeof *cells, by_cell_edge);
        lines->items[kept++] = line_of_cells(cells, count);
        line++;
    }
    lines->count = kept;
    return true;
}

bool lines_find(PlacedWord *words, size_t count, Arena *arena, Lines *lines) {
    OpenLine *open = arena_alloc(arena, count, sizeof *open);
    AssignedWord *assigned = arena_alloc(arena, count, sizeof *assigned);
    LineCell *cells = arena_alloc(arena, count, sizeof *cells);
    if (!open || !assigned || !cells)
        return false;
    qsort(words, count, sizeof *words, by_left_edge);
    size_t line_count = 0;
    for (size_t i = 0; i < count; i++)
        assigned[i] = (AssignedWord){words[i], assign(&words[i], open, &line_count)};
    qsort(assigned, count, sizeof *assigned, by_line);

    *lines = (Lines){arena_alloc(arena, line_count, sizeof(Line)), line_count};
    if (!lines->items)
        return false;
    for (size_t line = 0, end = 0; line < line_count; line++) {
        size_t start = end;
        for (; end < count && assigned[end].line == line; end++)
            words[end] = assigned[end].word;
        size_t cell_count = cut_cells(words + start, end - start, cells);
        lines->items[line] = line_of_cells(cells, cell_count);
        cells += cell_count;
    }
    qsort(lines->items, line_count, sizeof(Line), by_baseline);
    return join_staggered(lines, arena);
}
