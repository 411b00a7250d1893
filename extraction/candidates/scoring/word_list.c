/* Cuts a text into words where its passages start, and finds the classes of each. */
#include "extraction/candidates/scoring/word_list.h"

#include <string.h>

#include "base/search.h"
#include "extraction/candidates/grid.h"
#include "extraction/candidates/scoring/word_context.h"

enum { MAX_CELL_WORDS = 14, MAX_RULED_LINES = 2 };

static bool is_digit(char byte) {
    return byte >= '0' && byte <= '9';
}

uint32_t stem_of(const char *letters, size_t count) {
    enum { STEM_LETTERS = 5, MIN_LETTERS = 3 };
    static const char *const ENDINGS[] = {"ing", "ed", "es", "ly", "s", "e"};
    for (size_t i = 0; i < sizeof ENDINGS / sizeof *ENDINGS; i++) {
        size_t length = strlen(ENDINGS[i]);
        if (count >= MIN_LETTERS + length &&
            !memcmp(letters + count - length, ENDINGS[i], length)) {
            count -= length;
            break;
        }
    }
    return (uint32_t)atom_of(letters, count < STEM_LETTERS ? count : STEM_LETTERS).hash;
}

static Shape shape_of(const char *text, size_t length) {
    size_t digits = 0, capitals = 0, small = 0;
    for (size_t i = 0; i < length; i++) {
        digits += is_digit(text[i]);
        capitals += text[i] >= 'A' && text[i] <= 'Z';
        small += text[i] >= 'a' && text[i] <= 'z';
    }
    if (digits == length)
        return length <= 2 ? SHAPE_SHORT_NUMBER : length <= 6 ? SHAPE_NUMBER : SHAPE_LONG_NUMBER;
    if (digits > 0)
        return SHAPE_CODE;
    if (capitals + small == 0)
        return SHAPE_WIDE;
    if (small == 0)
        return length == 1 ? SHAPE_INITIAL : SHAPE_UPPER;
    return *text >= 'a' && *text <= 'z' ? SHAPE_LOWER : SHAPE_TITLE;
}

static char mark_of(char byte) {
    if ((unsigned char)byte <= ' ' || byte == '|')
        return 0;
    return (char)(strchr(",.:;()-/&#\"'@%_", byte) ? byte : '*');
}

static WordGap gap_of(const char *text, size_t length) {
    WordGap gap = {0};
    size_t lines = 0;
    for (size_t i = 0; i < length; i++) {
        lines += text[i] == '\n' || text[i] == '\f' ||
                 (text[i] == '\r' && (i + 1 == length || text[i + 1] != '\n'));
        gap.size |= (unsigned char)text[i] <= ' ' ? BREAK_SPACE : BREAK_NONE;
        /* Of "Ltd.," the comma counts, and of "No.:" the colon. */
        bool is_close = i == 0 || (i == 1 && i + 1 < length && (unsigned char)text[2] <= ' ');
        if (lines == 0 && mark_of(text[i]) && gap.mark != ':' && (is_close || text[i] == ':'))
            gap.mark = mark_of(text[i]);
    }
    gap.size = lines > 1 ? BREAK_BLOCK : lines > 0 ? BREAK_LINE : gap.size;
    if (length > 0 && gap.size != BREAK_NONE)
        gap.lead = mark_of(text[length - 1]);
    return gap;
}

static ClassSet classes_of_form(const char *text, const TextWord *word) {
    const char *own = text + word->start;
    size_t length = word->end - word->start, digits = strspn(own, "0123456789");
    const TextWord *next = word + 1;
    bool is_alone =
        (word->gap.size || word->gap.mark == ',') && (next->gap.size || next->gap.mark == ',');
    ClassSet classes = word->shape >= SHAPE_CODE ? CLASS_DIGIT : 0;
    /* Four to six digits, or the second half of a British or Canadian code. */
    if (is_alone && ((digits == length && length >= 4 && length <= 6) ||
                     (digits == 1 && length == 3 && own[1] >= 'A' && own[1] <= 'Z')))
        classes |= CLASS_POSTCODE;
    const char *rest = own + digits + (own[digits] == ' ');
    bool has_minutes =
        (own[digits] == ':' || own[digits] == 'h') && strspn(own + digits + 1, "0123456789") == 2;
    bool has_half = ((*rest | ' ') == 'a' || (*rest | ' ') == 'p') &&
                    (rest[1 + (rest[1] == '.')] | ' ') == 'm' &&
                    !passage_letter(rest[2 + (rest[1] == '.')]);
    bool is_minutes = word->gap.size == BREAK_NONE && word->gap.mark == ':' && word->start > 1 &&
                      is_digit(own[-2]);
    if (digits >= 1 && digits <= 2 && (has_minutes || has_half || is_minutes))
        classes |= CLASS_CLOCK;
    else if (next->gap.mark == ':')
        classes |= CLASS_COLON;
    return classes | (next->gap.mark == '@' || word->gap.mark == '@' ? CLASS_EMAIL : 0);
}

static void cut_words(const WordList *list, size_t length, TextWord *words, uint32_t *word_of) {
    const Passages *passages = list->passages;
    TextWord *word = words;
    for (size_t letter = 0, end = 0; letter < passages->count; word++) {
        size_t first = letter;
        do
            word_of[letter++] = (uint32_t)(word - words);
        while (passages->gaps[letter] == GAP_NONE);
        size_t start = passages->offsets[first];
        *word = (TextWord){.hash = atom_of(passages->letters + first, letter - first).hash,
                           .stem = stem_of(passages->letters + first, letter - first),
                           .start = (uint32_t)start,
                           .end = passages->offsets[letter - 1] + 1,
                           .letter = (uint32_t)first,
                           .gap = gap_of(list->text + end, start - end),
                           .shape = shape_of(list->text + start, letter - first)};
        end = word->end;
    }
    size_t end = word > words ? word[-1].end : 0;
    *word = (TextWord){.start = (uint32_t)length,
                       .end = (uint32_t)length,
                       .letter = (uint32_t)passages->count,
                       .gap = gap_of(list->text + end, length - end)};
    word_of[passages->count] = (uint32_t)list->count;
    word->gap.size = words->gap.size = BREAK_BLOCK;
    for (word = words; word < words + list->count; word++)
        word->classes = classes_of_form(list->text, word);
}

/* Appends the word as stems are spelled: Latin letters in lower case, and no-break spaces plain. */
static size_t add_folded(const WordList *list, const TextWord *word, char *out) {
    const unsigned char *in = (const unsigned char *)list->passages->letters + word->letter;
    size_t used = 0;
    for (size_t i = 0, count = word_letter_count(word); i < count; i++) {
        bool is_capital = i > 0 && in[i - 1] == 0xC3 && in[i] < 0x9F;
        bool is_space = in[i] == 0xC2 && in[i + 1] == 0xA0;
        out[used++] = (char)(is_space ? ' ' : is_capital ? in[i] + 0x20 : in[i]);
        i += is_space;
    }
    return used;
}

/* A stem gives its classes to each word that it covers, and does not run over a line's end. */
static bool find_classes(const WordList *list, TextWord *words, Arena *arena) {
    size_t size = list->passages->count + 3 * list->count + 2, used = 0;
    char *folded = arena_alloc(arena, size, 1);
    uint32_t *ends = arena_alloc(arena, list->count + 1, sizeof *ends);
    if (!folded || !ends)
        return false;
    for (size_t i = 0; i < list->count; i++) {
        WordGap gap = words[i].gap;
        bool is_joined = gap.size == BREAK_NONE && words[i].shape < SHAPE_CODE &&
                         (gap.mark == '.' ? word_letter_count(&words[i - 1]) <= 2
                                          : !gap.mark && words[i].shape == words[i - 1].shape);
        const char *space = is_joined ? "" : gap.size >= BREAK_LINE ? " \n " : " ";
        used = (size_t)(stpcpy(folded + used, space) - folded);
        used += add_folded(list, &words[i], folded + used);
        ends[i] = (uint32_t)used;
    }
    folded[used] = ' ';
    for (size_t at = 0, first = 0; at < used; at++) {
        first += at >= ends[first];
        for (const Stem *stem = NULL;
             (stem = word_classes_match(list->classes, folded + at, stem));)
            for (size_t i = first; i < list->count; i++) {
                words[i].classes |= stem->classes;
                if (ends[i] + (stem->text[stem->length - 1] == ' ') >= at + stem->length)
                    break;
            }
    }
    return true;
}

size_t word_list_find(const WordList *list, size_t offset) {
    return PARTITION_POINT(i, list->count, list->words[i].end <= offset);
}

static void mark_values(const WordList *list, TextWord *words, ValueList values, ClassSet class) {
    for (size_t index = 0; index < values.count; index++) {
        const Value *value = &values.items[index];
        if (!value->doubtful && (class == CLASS_DAY || value->money))
            for (size_t i = word_list_find(list, value->span.start);
                 words[i].start < value->span.end; i++)
                words[i].classes = (words[i].classes | class) & ~CLASS_POSTCODE;
    }
}

/* Cells without words, such as ruled lines, are passed over. */
static uint32_t neighbour(const Grid *grid, const Cell *cell, const uint32_t *indexes, bool is_up) {
    for (int step = 0; step <= MAX_RULED_LINES * is_up; step++) {
        cell = is_up ? grid_above(grid, cell) : grid_below(grid, cell);
        if (!cell || indexes[cell - grid->cells] > 0)
            return cell ? indexes[cell - grid->cells] - 1 : NOWHERE;
    }
    return NOWHERE;
}

static bool cut_cells(WordList *list, const Grid *grid, TextWord *words, Arena *arena) {
    size_t most = (size_t)(grid->end - grid->cells);
    WordCell *cells = arena_alloc(arena, most + 1, sizeof *cells);
    uint32_t *indexes = arena_alloc(arena, most + 1, sizeof *indexes); /* from 1 */
    if (!cells || !indexes)
        return false;
    ClassSet seen = 0;
    for (uint32_t i = 0, at = 0; i < most; i++) {
        WordCell cell = {.first = at};
        for (; at < list->count && (words[at].start < grid->cells[i].span.end || i + 1 == most);
             at++) {
            cell.classes |= words[at].classes;
            words[at].cell = (uint32_t)list->cell_count;
        }
        if (at == cell.first)
            continue;
        WordGap *gap = &words[cell.first].gap;
        list->line_count += gap->size >= BREAK_LINE;
        gap->size = gap->size < BREAK_CELL ? BREAK_CELL : gap->size;
        cell.classes = at - cell.first > MAX_CELL_WORDS ? CLASS_PROSE : cell.classes;
        cell.earliest = cell.classes & ~seen;
        cell.end = at;
        cell.line = (uint32_t)list->line_count - 1;
        seen |= cell.classes;
        cells[list->cell_count++] = cell;
        indexes[i] = (uint32_t)list->cell_count;
    }
    for (size_t i = 0; i < most; i++)
        if (indexes[i] > 0) {
            cells[indexes[i] - 1].above = neighbour(grid, &grid->cells[i], indexes, true);
            cells[indexes[i] - 1].below = neighbour(grid, &grid->cells[i], indexes, false);
        }
    uint32_t count = (uint32_t)list->count;
    for (uint32_t at = list->cell_count ? count : 0; at <= count; at++)
        words[at].cell = (uint32_t)list->cell_count;
    cells[list->cell_count] =
        (WordCell){.first = count, .end = count, .above = NOWHERE, .below = NOWHERE};
    list->cells = cells;
    return word_context_find(words, count, cells);
}

bool word_list_read(const char *text, size_t length, const Passages *passages, const Values *values,
                    const WordClasses *classes, Arena *arena, WordList *list) {
    TextWord *words = arena_alloc(arena, passages->start_count + 1, sizeof *words);
    uint32_t *word_of = arena_alloc(arena, passages->count + 1, sizeof *word_of);
    *list = (WordList){text, passages, classes, words, passages->start_count, .word_of = word_of};
    if (!words || !word_of)
        return false;
    cut_words(list, length, words, word_of);
    mark_values(list, words, values->dates, CLASS_DAY);
    mark_values(list, words, values->numbers, CLASS_MONEY);
    Buffer storage = {0};
    Grid grid;
    bool ok = find_classes(list, words, arena) && grid_cut(text, length, &storage, &grid) &&
              cut_cells(list, &grid, words, arena);
    buffer_free(&storage);
    return ok;
}
