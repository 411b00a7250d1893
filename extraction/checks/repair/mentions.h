/* The numbers and dates of a document, with their lines and labels. The text is analysed in blocks,
 * each when it is first asked for. */
#ifndef EXTRACTION_CHECKS_REPAIR_MENTIONS_H
#define EXTRACTION_CHECKS_REPAIR_MENTIONS_H

#include "extraction/candidates/grid.h"
#include "extraction/checks/input.h"
#include "extraction/extract.h"
#include "extraction/values/values.h"
#include "grammar/work_limit.h"

typedef struct {
    const Value *value; /* its span is in the grid's text */
    const Grid *grid;
    TextSpan span; /* in the document */
    size_t line;
    size_t column; /* how many of its kind follow on its line */
} Mention;

/* In the order of the text. */
typedef struct {
    const Mention *items;
    size_t count;
} MentionList;

/* Starts with its limit and input, and is freed even if the work stops. */
typedef struct {
    WorkLimit *limit;
    CheckInput input;
    struct TextBlock *blocks;
    size_t block_count;
    TextIndex *index;
} Mentions;

void mentions_free(Mentions *mentions);

TextPosition mentions_position(Mentions *mentions, size_t offset);
/* The dates or the numbers in the block, some ten pages long, that has this byte. */
MentionList mentions_near(Mentions *mentions, size_t offset, bool dates);
/* Those on its line; of a very long line, the nearest. */
MentionList mentions_on_line(Mentions *mentions, size_t offset, bool dates);
/* The one with that span, or else one that overlaps it, or NULL. */
const Mention *mentions_at(Mentions *mentions, TextSpan span, bool dates);

static inline Label mention_label(const Mention *mention) {
    return grid_label(mention->grid, mention->value->span);
}

#endif
