/* Finds each number's and date's labels, repeats, rank and sums. */
#include "extraction/candidates/scoring/figures.h"

#include <stdlib.h>
#include <string.h>

enum { REACH = 12 }; /* numbers on either side of a sum, among which its parts are sought */

/* A share is small enough to be a tax on its base. */
enum { IS_SUM = 1, IS_PART = 2, IS_TAXED_SUM = 4, IS_BASE = 8, IS_SHARE = 16 };

/* In thousandths and without its sign, or of a date its digits; -1 if it is too long. */
static long long size_of(const PlacedValue *figure) {
    enum { MAX_DIGITS = 15 };
    long long size = 0;
    int decimals = -1, count = 0;
    for (const char *digit = figure->value->readings[0]; *digit && decimals < 3; digit++) {
        if (++count > MAX_DIGITS || figure->is_partial)
            return -1;
        size = *digit >= '0' && *digit <= '9' ? size * 10 + (*digit - '0') : size;
        decimals += decimals >= 0 || *digit == '.';
    }
    for (decimals = decimals < 0 ? 0 : decimals; decimals < 3; decimals++)
        size *= 10;
    return size;
}

/* Whether it is compared with the others. */
static bool counts(const PlacedValues *figures, const PlacedValue *figure) {
    const Value *value = figure->value;
    return !value->doubtful && !value->percent && (value->money || !figures->has_money);
}

/* The heading of its column, if it has a cell to itself. */
static WordRange label_above(const WordList *list, WordRange own) {
    enum { MAX_ROWS = 4, CURRENCY_LETTERS = 3 };
    const WordCell *cell = &list->cells[list->words[own.first].cell];
    if (list->words[own.first].letter - list->words[cell->first].letter > CURRENCY_LETTERS)
        return (WordRange){0, 0};
    for (int row = 0; row < MAX_ROWS && cell->above != NOWHERE; row++) {
        uint32_t above = cell->above;
        cell = &list->cells[above];
        if (!(cell->classes & (CLASS_MONEY | CLASS_DAY)))
            return label_in(list, above);
        if (cell->classes & LABEL_CLASSES)
            break;
    }
    return (WordRange){0, 0};
}

static PlacedValue figure_of(const WordList *list, const Value *value, bool is_partial) {
    WordRange own = {(uint32_t)word_list_find(list, value->span.start), 0};
    for (own.end = own.first; list->words[own.end].start < value->span.end;)
        own.end++;
    PlacedValue figure = {value, own, label_before(list, own.first), label_above(list, own),
                          .is_partial = is_partial};
    figure.label = label_classes(list, figure.before);
    figure.label = figure.label ? figure.label : label_classes(list, figure.above);
    return figure;
}

typedef struct {
    long long size;
    uint32_t index;
} Sized;

static int by_size(const void *left, const void *right) {
    const Sized *a = left, *b = right;
    return a->size != b->size ? (a->size < b->size) - (a->size > b->size)
                              : (a->index > b->index) - (a->index < b->index);
}

static void compare_sizes(const PlacedValues *figures, PlacedValue *items, Sized *sorted) {
    qsort(sorted, figures->count, sizeof *sorted, by_size);
    uint32_t rank = 0;
    ClassSet larger = 0; /* the labels of figures that are larger by more than rounding */
    for (size_t first = 0, end = 0, passed = 0; first < figures->count; first = end) {
        long long size = sorted[first].size;
        for (; sorted[passed].size > size + llabs(size) / 100; passed++)
            if (counts(figures, &items[sorted[passed].index]))
                larger |= items[sorted[passed].index].label;
        ClassSet labels = 0;
        bool is_counted = false;
        do {
            labels |= items[sorted[end].index].label;
            is_counted |= counts(figures, &items[sorted[end].index]);
        } while (++end < figures->count && sorted[end].size == size && size >= 0);
        for (size_t i = first; i < end; i++) {
            PlacedValue *figure = &items[sorted[i].index];
            figure->same = sorted[first].index;
            figure->repeats = (uint32_t)(end - first);
            figure->rank = size < 0 ? 0 : rank;
            figure->elsewhere = labels;
            figure->largest = size < 0 ? figure->label : figure->label & ~larger;
        }
        rank += is_counted;
    }
}

/* No country's tax on sales passes 28%. */
static void find_parts(const PlacedValues *figures, PlacedValue *items, const Sized *sizes,
                       size_t sum) {
    size_t first = sum > REACH ? sum - REACH : 0;
    size_t end = figures->count < sum + REACH ? figures->count : sum + REACH;
    for (size_t less = first; less < end; less++) {
        long long rest = sizes[sum].size - sizes[less].size;
        if (sizes[less].size <= 0 || rest < sizes[less].size || !counts(figures, &items[less]))
            continue;
        bool is_share = sizes[less].size <= rest / 100 * 28 && sizes[less].size >= rest / 100;
        for (size_t more = first; more < end; more++) {
            if (sizes[more].size != rest || more == less || !counts(figures, &items[more]))
                continue;
            items[sum].sums |= is_share ? IS_TAXED_SUM : IS_SUM;
            items[more].sums |= is_share ? IS_BASE : IS_PART;
            items[less].sums |= is_share ? IS_SHARE : IS_PART;
            items[more].whole |= items[sum].label;
            items[less].whole |= items[sum].label;
        }
    }
}

static void find_order(const PlacedValues *figures, PlacedValue *items) {
    ClassSet earlier = 0, later = 0;
    for (size_t i = 0; i < figures->count; i++) {
        PlacedValue *from_top = &items[i], *from_foot = &items[figures->count - 1 - i];
        if (counts(figures, from_top)) {
            from_top->first = (from_top->label | CLASS_DIGIT) & ~earlier;
            earlier |= from_top->first;
        }
        if (counts(figures, from_foot)) {
            from_foot->last = (from_foot->label | CLASS_DIGIT) & ~later;
            later |= from_foot->last;
        }
    }
}

bool figures_list(const WordList *list, const Values *values, bool dates, Arena *arena,
                  PlacedValues *figures) {
    ValueList whole = dates ? values->dates : values->numbers;
    ValueList partial = dates ? values->partial_dates : values->partial_numbers;
    size_t count = whole.count + partial.count;
    PlacedValue *items = arena_alloc(arena, count + 1, sizeof *items);
    Sized *sizes = arena_alloc(arena, count + 1, sizeof *sizes);
    *figures = (PlacedValues){items, count, .are_dates = dates};
    if (!items || !sizes)
        return false;
    for (size_t i = 0; i < count; i++) {
        bool is_partial = i >= whole.count;
        items[i] = figure_of(list, is_partial ? &partial.items[i - whole.count] : &whole.items[i],
                             is_partial);
        sizes[i] = (Sized){size_of(&items[i]), (uint32_t)i};
        figures->has_money |= items[i].value->money && !items[i].value->doubtful;
    }
    for (size_t i = 0; i < whole.count && !dates; i++)
        if (counts(figures, &items[i]))
            find_parts(figures, items, sizes, i);
    find_order(figures, items);
    compare_sizes(figures, items, sizes);
    return true;
}

static void number_features(FeatureSink *sink, const PlacedValues *figures,
                            const PlacedValue *figure) {
    static const char *const SUMS[] = {"sum", "part", "taxed_sum", "base", "share"};
    const Value *value = figure->value;
    const char *digits = value->readings[0];
    bool is_amount = figure->is_partial || value->money || !figures->has_money;
    EMIT(sink, ATOM("is"),
         value->percent ? ATOM("rate")
         : is_amount    ? ATOM("amount")
                        : ATOM("number"));
    if (!digits[strspn(digits, "-0.")])
        EMIT(sink, ATOM("is"), ATOM("zero"));
    if (*digits == '-')
        EMIT(sink, ATOM("is"), ATOM("negative"));
    for (size_t i = 0; i < sizeof SUMS / sizeof *SUMS; i++)
        if (figure->sums >> i & 1)
            EMIT(sink, ATOM("is"), atom_of(SUMS[i], strlen(SUMS[i])));
    EMIT_CLASSES(sink, figure->whole, ATOM("part_of"));
}

void figure_features(FeatureSink *sink, const PlacedValues *figures, size_t index) {
    const WordList *list = sink->list;
    const PlacedValue *figure = &figures->items[index];
    const TextWord *first = &list->words[figure->words.first],
                   *next = &list->words[figure->words.end];
    bool has_label = label_classes(list, figure->before) != 0;
    emit_label(sink, ATOM("label"), figure->before);
    emit_label(sink, has_label ? ATOM("column") : ATOM("above"), figure->above);
    if (figure->before.first < figure->before.end) {
        EMIT_CLASSES(sink, classes_at(sink, figure->before.end - 1), ATOM("before"));
        EMIT_WORD(sink, figure->before.end - 1, ATOM("before"));
    }
    if (next->gap.size < BREAK_LINE) {
        EMIT_CLASSES(sink, classes_at(sink, figure->words.end), ATOM("after"));
        EMIT_WORD(sink, figure->words.end, ATOM("after"));
    }
    if (first->gap.size >= BREAK_LINE && first > list->words)
        emit_label(sink, ATOM("line_before"), label_before(list, figure->words.first - 1));
    EMIT(sink, ATOM("start"), break_atom(first->gap.size));
    EMIT(sink, ATOM("end"), break_atom(next->gap.size));
    emit_place(sink, figure->words.first);
    if (figure->value->doubtful)
        EMIT(sink, ATOM("is"), ATOM("doubtful"));
    EMIT(sink, ATOM("repeats"), count_atom(figure->repeats < 4 ? figure->repeats : 4));
    EMIT(sink, ATOM("rank"), count_atom(figure->rank));
    EMIT_CLASSES(sink, figure->elsewhere & ~figure->label, ATOM("elsewhere"));
    EMIT_CLASSES(sink, figure->first, ATOM("first"));
    EMIT_CLASSES(sink, figure->last, ATOM("last"));
    if (figures->are_dates)
        return;
    EMIT_CLASSES(sink, figure->largest, ATOM("largest"));
    number_features(sink, figures, figure);
}
