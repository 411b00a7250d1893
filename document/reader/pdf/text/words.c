/* Joins glyphs into words: first those that are drawn one after another, into runs, and then the
 * runs that touch on a line. Texts that are printed across each other thus stay apart. */
#include "document/reader/pdf/text/words.h"

#include <stdlib.h>
#include <unicode/uchar.h>

#include "document/reader/pdf/text/walls.h"

/* In ems. */
#define MIN_SPACE 0.14f
#define MIN_DRAWN_SPACE 0.03f
#define MIN_FULL_SPACE 0.21f
#define MAX_SPACE 0.35f
#define MAX_LETTER_SPACING 0.55f
#define MAX_DIGIT_SPACING 0.22f
#define MAX_BASELINE_SHIFT 0.12f
#define ASCENT 0.8f
#define DESCENT 0.2f
#define NO_LETTER UINT32_MAX

/* A glyph in the frame. */
typedef struct {
    const Glyph *glyph;
    float x0, x1, baseline;
    float spacing; /* that is added between it and the letter before */
    uint32_t next; /* in its word */
} Letter;

typedef struct {
    float x0, x1, baseline, size;
    float line; /* the same for all runs that share a baseline */
    uint32_t first, last;
} Run;

static void take_letters(Words *words, Content *content, const Frame *frame, bool watermarks) {
    Glyph *glyphs = ITEMS(content->glyphs, Glyph);
    for (size_t i = 0; i < COUNT(content->glyphs, Glyph); i++) {
        Glyph *glyph = &glyphs[i];
        if (!glyph_is_read(glyph) || glyph->is_watermark != watermarks ||
            !frame_holds(frame, glyph))
            continue;
        fz_point origin = fz_transform_point(glyph->origin, frame->from_page);
        Letter letter = {glyph, origin.x, origin.x + glyph->advance, origin.y, 0, NO_LETTER};
        buffer_add(&words->letters, &letter, sizeof letter);
        glyph->state = GLYPH_HIDDEN;
    }
}

static bool is_box(const Glyph *glyph) {
    return glyph->code >= 0x2610 && glyph->code <= 0x2612;
}

static bool is_accent(const Glyph *glyph) {
    if (glyph->code < 0xA8)
        return glyph->code == '`' || glyph->code == '^';
    return U_GET_GC_MASK(glyph->code) & (U_GC_MN_MASK | U_GC_SK_MASK) || glyph->code == 0x2C6 ||
           glyph->code == 0x2C7;
}

static bool share_baseline(const Letter *a, const Letter *b) {
    float reach = is_accent(a->glyph) || is_accent(b->glyph) ? 0.6f : MAX_BASELINE_SHIFT;
    return fabsf(a->baseline - b->baseline) <= reach * fz_max(a->glyph->size, b->glyph->size);
}

static float gap_before(const Letter *letters, size_t i) {
    return letters[i].x0 - letters[i - 1].x1;
}

static bool may_be_spaced(const Letter *letters, size_t i) {
    float gap = gap_before(letters, i), em = letters[i].glyph->em;
    return gap > MIN_SPACE * em / 2 && gap < MAX_LETTER_SPACING * em &&
           !letters[i].glyph->follows_space && share_baseline(&letters[i - 1], &letters[i]);
}

/* Whether the letter touches the one before it, as those of a word without spacing do. */
static bool is_set_solid(const Letter *letters, size_t count, size_t i) {
    return i > 0 && i < count && share_baseline(&letters[i - 1], &letters[i]) &&
           fabsf(gap_before(letters, i)) < MIN_SPACE / 2 * letters[i].glyph->em;
}

/* Finds letterspacing: a row of glyphs with equal gaps. Digits alone may as well be a list, and the
 * gaps of "for a C file" lie between words that are set solid. */
static void find_spacing(Letter *letters, size_t count) {
    const Letter *spaced = NULL; /* the last that was found to be */
    for (size_t start = 1, end = 2; start < count; start = end++) {
        if (!may_be_spaced(letters, start))
            continue;
        float gap = gap_before(letters, start), em = letters[start].glyph->em;
        while (end < count && may_be_spaced(letters, end) &&
               fabsf(gap_before(letters, end) - gap) < 0.04f * em)
            end++;
        if ((is_set_solid(letters, count, start - 1) &&
             u_isalnum(letters[start - 2].glyph->code)) ||
            (is_set_solid(letters, count, end) && u_isalnum(letters[end].glyph->code)))
            continue;
        bool are_digits = true;
        for (size_t i = start - 1; i < end; i++)
            are_digits &= u_isdigit(letters[i].glyph->code) || u_isMirrored(letters[i].glyph->code);
        bool goes_on = spaced && spaced->glyph->order == letters[start].glyph->order &&
                       fabsf(spaced->spacing - gap) < 0.01f * em;
        if (!goes_on &&
            (gap < MAX_DIGIT_SPACING * em ? end - start < 2 : end - start < 3 || are_digits))
            continue;
        for (size_t i = start; i < end; i++)
            letters[i].spacing = gap;
        spaced = &letters[start];
    }
}

static bool has_wall_before(const Words *words, float from, const Letter *letter) {
    return !isnan(
        wall_between(&words->walls, from, letter->x0, letter->baseline, letter->glyph->size));
}

/* Whether `b` goes on with the word that `a` is the last letter of, and that ends at `x1`. */
static bool adjoins(const Words *words, const Letter *a, float x1, const Letter *b) {
    const Glyph *left = a->glyph, *right = b->glyph;
    float gap = b->x0 - x1, em = fz_max(left->em, right->em);
    bool has_space = b == a + 1 ? right->follows_space : a == b + 1 && left->follows_space;
    if (!share_baseline(a, b) || is_box(left) || is_box(right) || gap - b->spacing > MIN_SPACE * em)
        return false;
    /* Some producers draw a space and then step back over it. Words of OCR may overlap. */
    if (has_space && (gap > MIN_DRAWN_SPACE * em || left->colour.alpha == 0))
        return false;
    if (is_accent(left) || is_accent(right))
        return gap > -em;
    if (gap > MIN_DRAWN_SPACE * em && b->spacing == 0 && has_wall_before(words, x1, b))
        return false;
    if ((left->serial == NO_SERIAL || right->serial == NO_SERIAL) && left->order != right->order)
        return false;
    if (fz_min(left->size, right->size) < 0.85f * fz_max(left->size, right->size) &&
        u_isdigit(left->code) && u_isdigit(right->code))
        return false;
    return gap >= -fz_max(0.6f * fz_min(left->advance, right->advance), 0.2f * em);
}

static void append_run(Letter *letters, Run *run, const Run *next) {
    if (is_accent(letters[run->last].glyph) && run->first == run->last)
        run->baseline = next->baseline;
    letters[run->last].next = next->first;
    run->last = next->last;
    run->x0 = fz_min(run->x0, next->x0);
    run->x1 = fz_max(run->x1, next->x1);
    run->size = fz_max(run->size, next->size);
}

static void find_runs(Words *words) {
    Letter *letters = ITEMS(words->letters, Letter);
    uint32_t count = (uint32_t)COUNT(words->letters, Letter);
    find_spacing(letters, count);
    Run run = {0};
    for (uint32_t i = 0; i < count; i++) {
        const Letter *letter = &letters[i];
        Run next = {letter->x0, letter->x1, letter->baseline, letter->glyph->size, 0, i, i};
        if (i > 0 && adjoins(words, letter - 1, run.x1, letter)) {
            append_run(letters, &run, &next);
            continue;
        }
        if (i > 0)
            buffer_add(&words->runs, &run, sizeof run);
        run = next;
    }
    if (count > 0)
        buffer_add(&words->runs, &run, sizeof run);
}

static int compare_places(const void *left, const void *right) {
    const Run *a = left, *b = right;
    if (a->line != b->line)
        return a->line < b->line ? -1 : 1;
    if (a->x0 != b->x0)
        return a->x0 < b->x0 ? -1 : 1;
    return a->first < b->first ? -1 : 1;
}

static void sort_runs(Run *runs, size_t count) {
    for (size_t i = 0; i < count; i++)
        runs[i].line = runs[i].baseline;
    qsort(runs, count, sizeof *runs, compare_places);
    for (size_t start = 0, end = 1; start < count; start = end++) {
        bool is_mixed = false;
        for (; end < count &&
               runs[end].line - runs[start].line <= MAX_BASELINE_SHIFT * runs[end].size;
             end++) {
            is_mixed |= runs[end].line != runs[start].line;
            runs[end].line = runs[start].line;
        }
        if (is_mixed)
            qsort(runs + start, end - start, sizeof *runs, compare_places);
    }
}

/* Whether the gap before the letter is as wide as a space, which in a fixed pitch is a letter's. */
static bool is_space_wide(float gap, const Glyph *glyph) {
    return (gap > MIN_SPACE * glyph->em && gap < MAX_SPACE * glyph->em) ||
           fabsf(gap - glyph->advance) < MIN_DRAWN_SPACE * glyph->em;
}

/* A spreadsheet paints each cell by itself, and may leave less than a space after a figure. */
static bool follows_figure_apart(const Glyph *left, float gap, const Glyph *right) {
    return left->order != right->order && gap < MIN_FULL_SPACE * right->em &&
           u_isdigit(left->code) && u_isalnum(right->code);
}

/* Cells that stand as close as words do have a wall between them. On a page that draws its spaces,
 * a gap without one is no separator of thousands either. */
static bool starts_cell(const Words *words, const Run *before, const Run *run, bool draws_spaces) {
    const Letter *letters = ITEMS(words->letters, Letter), *first = &letters[run->first];
    const Glyph *left = letters[before->last].glyph, *right = first->glyph;
    float gap = run->x0 - before->x1;
    if (before->line != run->line || is_box(left) || is_box(right) ||
        (right->follows_space && is_space_wide(gap, right)))
        return false;
    if (has_wall_before(words, before->x1, first))
        return true;
    if (!u_isdigit(left->code) || !u_isdigit(right->code) || !draws_spaces ||
        right->follows_space || right->colour.alpha == 0 || gap > right->em)
        return false;
    return follows_figure_apart(left, gap, right) ||
           (gap > MAX_SPACE * right->em && !is_space_wide(gap, right));
}

/* Whether most narrow gaps between words hold a space. */
static bool has_drawn_spaces(const Letter *letters, size_t count) {
    long balance = 0;
    for (size_t i = 1; i < count; i++) {
        if (letters[i].glyph->follows_space)
            balance++;
        else if (is_space_wide(gap_before(letters, i), letters[i].glyph) &&
                 !follows_figure_apart(letters[i - 1].glyph, gap_before(letters, i),
                                       letters[i].glyph))
            balance--;
    }
    return balance > 0;
}

static void add_word(fz_context *context, Words *words, const Run *run, bool is_first_of_cell) {
    const Letter *letters = ITEMS(words->letters, Letter);
    buffer_truncate(&words->clusters, 0);
    buffer_truncate(&words->text, 0);
    for (uint32_t i = run->first; i != NO_LETTER; i = letters[i].next)
        buffer_add(&words->clusters, (const void *)&letters[i].glyph, sizeof(Glyph *));
    spell_word(ITEMS(words->clusters, const Glyph *), COUNT(words->clusters, Glyph *),
               &words->text);
    require_buffer(context, &words->clusters);
    require_buffer(context, &words->text);
    PlacedWord word = {.text = arena_copy(&words->texts, words->text.data, words->text.length),
                       .length = words->text.length,
                       .x0 = run->x0,
                       .y0 = run->baseline - ASCENT * run->size,
                       .x1 = run->x1,
                       .y1 = run->baseline + DESCENT * run->size,
                       .baseline = run->line,
                       .size = run->size,
                       .confidence = 1,
                       .starts_cell = is_first_of_cell};
    words->words.failed |= !word.text;
    buffer_add(&words->words, &word, sizeof word);
}

void words_take(fz_context *context, Words *words, Content *content, const Frame *frame,
                bool watermarks) {
    buffer_truncate(&words->words, 0);
    buffer_truncate(&words->letters, 0);
    buffer_truncate(&words->runs, 0);
    take_letters(words, content, frame, watermarks);
    walls_find(context, &words->walls, content, frame);
    find_runs(words);
    require_buffer(context, &words->letters);
    require_buffer(context, &words->runs);
    Letter *letters = ITEMS(words->letters, Letter);
    Run *runs = ITEMS(words->runs, Run);
    size_t count = COUNT(words->runs, Run);
    if (count == 0)
        return;
    sort_runs(runs, count);
    bool draws_spaces = has_drawn_spaces(letters, COUNT(words->letters, Letter));
    const Run *before = NULL;
    for (size_t start = 0, end = 1; start < count; start = end++) {
        Run *run = &runs[start];
        for (; end < count && runs[end].line == run->line &&
               adjoins(words, &letters[run->last], run->x1, &letters[runs[end].first]);
             end++)
            append_run(letters, run, &runs[end]);
        add_word(context, words, run, before && starts_cell(words, before, run, draws_spaces));
        before = run;
    }
    require_buffer(context, &words->words);
}

void words_free(Words *words) {
    buffer_free(&words->words);
    arena_free(&words->texts);
    buffer_free(&words->letters);
    buffer_free(&words->runs);
    buffer_free(&words->clusters);
    buffer_free(&words->text);
    buffer_free(&words->walls);
}
