/* The features of a run's start, inside and end. */
#include "extraction/candidates/scoring/runs.h"

#include <math.h>
#include <string.h>

static ClassSet cell_classes(const WordList *list, uint32_t cell) {
    return cell == NOWHERE ? 0 : list->cells[cell].classes;
}

/* Within a sentence, a line's end is a space. */
static Break break_before(const TextWord *word) {
    return word->gap.is_wrap ? BREAK_SPACE : word->gap.size;
}

/* Small words and short numbers are repeated by chance. */
static void repeat_features(FeatureSink *sink, Atom place, const TextWord *word) {
    if (word->shape == SHAPE_LOWER || word_letter_count(word) < 4 || word->classes & LABEL_CLASSES)
        return;
    EMIT(sink, place, ATOM("repeats"), count_atom(word->repeats));
    EMIT_CLASSES(sink, word->elsewhere, place, ATOM("elsewhere"));
}

/* The classes of the next words in the sentence. */
static ClassSet classes_ahead(const WordList *list, size_t word) {
    enum { AHEAD_WORDS = 16, ABBREVIATION_LETTERS = 4 };
    ClassSet classes = 0;
    for (const TextWord *next = &list->words[word + 1];
         next <= list->words + word + AHEAD_WORDS && break_before(next) < BREAK_CELL &&
         (next->gap.mark != '.' || word_letter_count(next - 1) <= ABBREVIATION_LETTERS);
         next++)
        classes |= next->classes;
    return classes & LABEL_CLASSES;
}

/* What stands around a run that opens a cell, or follows its label. */
static void block_features(FeatureSink *sink, size_t word) {
    const WordList *list = sink->list;
    const WordCell *cell = &list->cells[list->words[word].cell];
    EMIT_CLASSES(sink, cell->classes, ATOM("cell"));
    EMIT_CLASSES(sink, cell->earliest, ATOM("earliest"));
    if (list->words[word].gap.size < BREAK_LINE)
        EMIT_CLASSES(sink, cell->section, ATOM("section"));
    if (word != cell->first)
        return;
    emit_label(sink, ATOM("above"), label_in(list, cell->above));
    EMIT_CLASSES(sink, cell_classes(list, cell->above) & ~LABEL_CLASSES, ATOM("above"));
    EMIT_CLASSES(sink, cell_classes(list, cell->below), ATOM("below"));
    if (cell->below != NOWHERE)
        EMIT_CLASSES(sink, list->cells[cell->below].earliest, ATOM("below"), ATOM("earliest"));
    if (cell->above != NOWHERE)
        EMIT_CLASSES(sink, cell_classes(list, list->cells[cell->above].above), ATOM("heading"));
    if (list->words[cell->end].gap.size == BREAK_CELL)
        EMIT_CLASSES(sink, cell[1].classes, ATOM("beside"));
}

static void start_features(FeatureSink *sink, size_t word) {
    enum { NEAR_WORDS = 5 };
    const WordList *list = sink->list;
    const TextWord *own = &list->words[word];
    Break gap = break_before(own);
    Atom size = break_atom(gap), shape = shape_atom(own);
    bool follows_label = own->gap.mark == ':' && !(own->classes & CLASS_CLOCK && !own->gap.size);
    bool opens = gap >= BREAK_CELL || follows_label;
    EMIT(sink, ATOM("start"), size);
    EMIT(sink, ATOM("start"), size, mark_atom(own->gap.mark));
    EMIT(sink, ATOM("first"), shape);
    if (own->gap.lead)
        EMIT(sink, ATOM("lead"), mark_atom(own->gap.lead));
    EMIT_CLASSES(sink, classes_at(sink, word), ATOM("first"));
    EMIT_WORD(sink, word, ATOM("first"));
    repeat_features(sink, ATOM("first"), own);
    emit_place(sink, word);
    if (word > 0 && own->gap.size < BREAK_BLOCK) {
        Atom place = gap == BREAK_LINE ? ATOM("line_before") : ATOM("before");
        if (!opens)
            EMIT(sink, place, shape_atom(own - 1), shape);
        EMIT_CLASSES(sink, classes_at(sink, word - 1), place);
        EMIT_WORD(sink, word - 1, place);
    }
    if (opens)
        block_features(sink, word);
    if (opens && gap < BREAK_LINE) {
        emit_label(sink, ATOM("label"), label_before(list, word));
        return;
    }
    ClassSet near = 0;
    for (size_t i = word; i > 0 && word - i < NEAR_WORDS && list->words[i].gap.size < BREAK_BLOCK;
         i--)
        near |= classes_at(sink, i - 1);
    EMIT_CLASSES(sink, near, opens ? ATOM("lines_before") : ATOM("near"));
    if (opens)
        return;
    WordRange label = label_before(list, word);
    if (label.end - label.first <= 3 && list->words[label.first].gap.size >= BREAK_CELL)
        emit_label(sink, ATOM("opening"), label);
    if (word > 1)
        EMIT_WORD(sink, word - 2, ATOM("near"));
}

/* The word that a run could take after a cell's last. */
static uint32_t word_below(const WordList *list, size_t word) {
    const WordCell *cell = &list->cells[list->words[word].cell];
    return word + 1 == cell->end && cell->below != NOWHERE ? list->cells[cell->below].first
                                                           : NOWHERE;
}

static void end_features(FeatureSink *sink, size_t word) {
    const WordList *list = sink->list;
    const TextWord *own = &list->words[word], *next = own + 1;
    Atom size = break_atom(break_before(next));
    EMIT(sink, ATOM("end"), size);
    EMIT(sink, ATOM("end"), size, mark_atom(next->gap.mark));
    EMIT(sink, ATOM("last"), shape_atom(own));
    EMIT_CLASSES(sink, classes_at(sink, word), ATOM("last"));
    EMIT_WORD(sink, word, ATOM("last"));
    repeat_features(sink, ATOM("last"), own);
    if (break_before(next) < BREAK_CELL) {
        EMIT_CLASSES(sink, classes_ahead(list, word), ATOM("ahead"));
        EMIT(sink, ATOM("after"), shape_atom(own), shape_atom(next));
        EMIT(sink, ATOM("after"), mark_atom(next->gap.lead), shape_atom(next));
        EMIT_CLASSES(sink, classes_at(sink, word + 1), ATOM("after"));
        EMIT_WORD(sink, word + 1, ATOM("after"));
        return;
    }
    uint32_t below = word_below(list, word);
    EMIT_CLASSES(sink, list->cells[own->cell].classes, ATOM("last_cell"));
    if (below == NOWHERE)
        return;
    EMIT_CLASSES(sink, list->cells[list->words[below].cell].classes, ATOM("next_cell"));
    EMIT_WORD(sink, below, ATOM("next_cell"));
}

/* Of going on from one word to another. */
static void step_features(FeatureSink *sink, size_t from, size_t to) {
    const WordList *list = sink->list;
    const TextWord *left = &list->words[from], *own = &list->words[to];
    Break gap = to == word_below(list, from) && (to > from + 1 || own->gap.size < BREAK_LINE)
                    ? BREAK_LINE
                    : own->gap.size;
    gap = to == from + 1 && own->gap.is_wrap ? BREAK_SPACE : gap;
    Atom size = break_atom(gap);
    EMIT(sink, ATOM("cross"), size);
    EMIT(sink, ATOM("cross"), size, mark_atom(left[1].gap.mark));
    if (own->gap.lead)
        EMIT(sink, ATOM("cross_lead"), mark_atom(own->gap.lead));
    EMIT(sink, ATOM("in"), shape_atom(own));
    EMIT_CLASSES(sink, classes_at(sink, to) & (CLASS_NAME | CLASS_DAY | CLASS_MONEY), ATOM("in"));
    EMIT_WORD(sink, to, ATOM("in"));
    if (gap < BREAK_CELL)
        return;
    if (gap == BREAK_LINE && to != word_below(list, from))
        EMIT(sink, ATOM("cross"), ATOM("columns"));
    EMIT_CLASSES(sink, list->cells[left->cell].classes, ATOM("leave"));
    EMIT_CLASSES(sink, list->cells[own->cell].classes, ATOM("enter"));
}

static uint32_t next_word(const WordList *list, WordRun run) {
    const TextWord *next = &list->words[run.last + 1];
    if (run.is_column && next->gap.size >= BREAK_CELL)
        return word_below(list, run.last);
    return run.last + 1 < list->count ? run.last + 1 : NOWHERE;
}

void run_features(FeatureSink *sink, WordRun run) {
    ClassSet classes = sink->list->words[run.first].classes;
    start_features(sink, run.first);
    for (WordRun part = {run.first, run.first, 1, run.is_column}; part.last != run.last;) {
        uint32_t next = next_word(sink->list, part);
        step_features(sink, part.last, next);
        classes |= sink->list->words[next].classes;
        part.last = next;
    }
    end_features(sink, run.last);
    EMIT_CLASSES(sink, classes, ATOM("has"));
    EMIT(sink, ATOM("words"), count_atom(run.count));
}

static void take_classes(const RunScores *scores, RunWalk *walk) {
    ClassSet added = scores->list->words[walk->run.last].classes & ~walk->classes;
    for (walk->classes |= added; added; added &= added - 1)
        walk->sum += scores->has[__builtin_ctzll(added)];
}

RunWalk run_start(const RunScores *scores, size_t first, bool is_column) {
    RunWalk walk = {{(uint32_t)first, (uint32_t)first, 1, is_column},
                    .sum = scores->words[first].start};
    take_classes(scores, &walk);
    return walk;
}

bool run_grow(const RunScores *scores, RunWalk *walk) {
    uint32_t last = walk->run.last, next = next_word(scores->list, walk->run);
    if (next == NOWHERE)
        return false;
    walk->sum += next == last + 1 ? scores->words[last].next : scores->words[last].down;
    walk->has_turned |= next != last + 1;
    walk->run.last = next;
    walk->run.count++;
    take_classes(scores, walk);
    return true;
}

float run_score(const RunScores *scores, const RunWalk *walk) {
    size_t count = walk->run.count < MAX_RUN_WORDS ? walk->run.count : MAX_RUN_WORDS;
    return walk->sum + scores->words[walk->run.last].end + scores->length[count];
}

float run_best(const RunScores *scores, RunWalk walk) {
    /* A run that has fallen this far does not come back. */
    const float hopeless = 16;
    float best = run_score(scores, &walk), highest = walk.sum;
    while (walk.run.count < MAX_RUN_WORDS && walk.sum > highest - hopeless &&
           run_grow(scores, &walk)) {
        float score = run_score(scores, &walk);
        best = score > best ? score : best;
        highest = walk.sum > highest ? walk.sum : highest;
    }
    return best;
}

void runs_score(FeatureSink *sink, RunScores *scores) {
    const WordList *list = scores->list = sink->list;
    for (size_t bit = 0; bit < sizeof scores->has / sizeof *scores->has; bit++) {
        if (bit < list->classes->count || bit >= MAX_WORD_CLASSES)
            EMIT_CLASSES(sink, (ClassSet)1 << bit, ATOM("has"));
        scores->has[bit] = take_score(sink);
    }
    for (size_t count = 1; count <= MAX_RUN_WORDS; count++) {
        EMIT(sink, ATOM("words"), count_atom(count));
        scores->length[count] = take_score(sink);
    }
    for (size_t i = 0; i < list->count; i++) {
        WordScores *word = &scores->words[i];
        uint32_t below = word_below(list, i);
        start_features(sink, i);
        word->start = take_score(sink);
        end_features(sink, i);
        word->end = take_score(sink);
        if (i + 1 < list->count)
            step_features(sink, i, i + 1);
        word->next = take_score(sink);
        if (below != NOWHERE && below != i + 1)
            step_features(sink, i, below);
        word->down = take_score(sink);
    }
    for (size_t i = 0; i < list->count; i++) {
        scores->words[i].best = run_best(scores, run_start(scores, i, false));
        if (list->cell_count > list->line_count)
            scores->words[i].best =
                fmaxf(scores->words[i].best, run_best(scores, run_start(scores, i, true)));
    }
}

long run_follow(const RunScores *scores, RunWalk *walk, const char *letters, size_t count) {
    const WordList *list = scores->list;
    do {
        const TextWord *word = &list->words[walk->run.last];
        size_t own = word_letter_count(word), common = own < count ? own : count;
        if (memcmp(list->passages->letters + word->letter, letters, common) != 0)
            return -1;
        if (count <= own)
            return (long)(own - count);
        letters += own;
        count -= own;
    } while (run_grow(scores, walk));
    return -1;
}
