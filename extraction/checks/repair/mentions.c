/* Runs the finders over blocks of whole lines. A block is long enough to show the
 * document's decimal mark and order of dates. */
#include "extraction/checks/repair/mentions.h"

#include <string.h>
#include <unicode/utf8.h>

#include "extraction/candidates/analysis.h"

enum { BLOCK_BYTES = 32 << 10, MAX_LINE_MENTIONS = 16 };

typedef struct TextBlock {
    size_t start;
    bool is_analysed;
    Analysis analysis; /* its text and values alone */
    Buffer cells;
    Grid grid;
    MentionList numbers, dates;
} TextBlock;

void mentions_free(Mentions *mentions) {
    for (size_t i = 0; i < mentions->block_count; i++) {
        arena_free(&mentions->blocks[i].analysis.arena);
        buffer_free(&mentions->blocks[i].cells);
    }
    text_index_close(mentions->index);
}

TextPosition mentions_position(Mentions *mentions, size_t offset) {
    Error error;
    if (!mentions->index)
        mentions->index = text_index_open(mentions->input.text, mentions->input.length, &error);
    if (!mentions->index)
        work_stop(mentions->limit, WORK_NO_MEMORY);
    return text_position(mentions->index, offset);
}

/* At the start of a line if there is one soon, else of a word, else of a character. */
static size_t block_start(const char *text, size_t at) {
    for (const char *edge = "\n\r "; *edge; edge++) {
        const char *found = memchr(text + at, *edge, BLOCK_BYTES / 2);
        if (found)
            return (size_t)(found + 1 - text);
    }
    for (int i = 1; i < U8_MAX_LENGTH && U8_IS_TRAIL(text[at]); i++)
        at++;
    return at;
}

static void cut_blocks(Mentions *mentions) {
    size_t count = mentions->input.length / BLOCK_BYTES;
    count += count == 0;
    mentions->blocks = work_alloc(mentions->limit, count + 1, sizeof(TextBlock));
    mentions->block_count = count;
    for (size_t i = 1; i < count; i++)
        mentions->blocks[i].start = block_start(mentions->input.text, i * BLOCK_BYTES);
    mentions->blocks[count].start = mentions->input.length;
}

static MentionList list_mentions(Mentions *mentions, const TextBlock *block, ValueList values) {
    Mention *items = work_alloc(mentions->limit, values.count + 1, sizeof *items);
    for (size_t i = values.count; i-- > 0;) {
        TextSpan span = values.items[i].span;
        span.start += block->start + analysis_shift(&block->analysis, span.start).bytes;
        span.end += block->start + analysis_shift(&block->analysis, span.end).bytes;
        size_t line = mentions_position(mentions, span.start).line;
        const Mention *next = &items[i + 1];
        size_t column = next->line == line ? next->column + !next->value->doubtful : 0;
        items[i] = (Mention){&values.items[i], &block->grid, span, line, column};
    }
    return (MentionList){items, values.count};
}

static void analyse(Mentions *mentions, TextBlock *block) {
    Analysis *analysis = &block->analysis;
    Error error;
    if (!analysis_copy_text(analysis, mentions->input.text + block->start,
                            block[1].start - block->start) ||
        !values_find(mentions->input.reader, analysis->text, analysis->length, &analysis->arena,
                     &analysis->values, &error) ||
        !grid_cut(analysis->text, analysis->length, &block->cells, &block->grid))
        work_stop(mentions->limit, WORK_NO_MEMORY);
    block->numbers = list_mentions(mentions, block, analysis->values.numbers);
    block->dates = list_mentions(mentions, block, analysis->values.dates);
    block->is_analysed = true;
}

MentionList mentions_near(Mentions *mentions, size_t offset, bool dates) {
    if (!mentions->blocks)
        cut_blocks(mentions);
    size_t index = offset / BLOCK_BYTES;
    TextBlock *block =
        &mentions->blocks[index < mentions->block_count ? index : mentions->block_count - 1];
    block -= offset < block->start;
    if (!block->is_analysed)
        analyse(mentions, block);
    return dates ? block->dates : block->numbers;
}

MentionList mentions_on_line(Mentions *mentions, size_t offset, bool dates) {
    MentionList all = mentions_near(mentions, offset, dates);
    size_t middle = 0, line = mentions_position(mentions, offset).line;
    for (size_t high = all.count; middle < high;) {
        size_t probe = (middle + high) / 2;
        if (all.items[probe].span.start < offset)
            middle = probe + 1;
        else
            high = probe;
    }
    size_t first = middle, end = middle;
    while (first > 0 && middle - first < MAX_LINE_MENTIONS && all.items[first - 1].line == line)
        first--;
    while (end < all.count && end - middle < MAX_LINE_MENTIONS && all.items[end].line == line)
        end++;
    return (MentionList){all.items + first, end - first};
}

const Mention *mentions_at(Mentions *mentions, TextSpan span, bool dates) {
    MentionList line = mentions_on_line(mentions, span.start, dates);
    const Mention *found = NULL;
    for (const Mention *mention = line.items; mention < line.items + line.count; mention++) {
        if (mention->span.start == span.start && mention->span.end == span.end)
            return mention;
        found = !found && spans_overlap(mention->span, span) ? mention : found;
    }
    return found;
}
