/* Parts a line at delimiters, at wide gaps, or at every space. */
#include "extraction/rows/cells/chunks.h"

void chunks_cut(const LineLexemes *line, Parting parting, Chunks *chunks) {
    *chunks = (Chunks){.count = 1};
    for (const Lexeme *lexeme = line->items; lexeme < line->items + line->count; lexeme++) {
        Chunk *chunk = &chunks->items[chunks->count - 1];
        bool parts = parting == BY_DELIMITERS ? lexeme->kind == LEXEME_DELIMITER
                     : parting == BY_GAPS     ? lexeme->kind == LEXEME_GAP
                                          : chunk->span.end > 0 && lexeme->start > chunk->span.end;
        chunks->has_wide_gap |= lexeme->kind == LEXEME_GAP && lexeme->right - lexeme->left > 2;
        if (parts && chunks->count == MAX_CHUNKS)
            return;
        chunk += parts;
        chunks->count += parts;
        if (lexeme->kind == LEXEME_GAP || (parts && parting != BY_WORDS))
            continue;
        if (chunk->span.end == 0)
            *chunk = (Chunk){{lexeme->start, 0}, lexeme->left, 0};
        chunk->span.end = lexeme->end;
        chunk->right = lexeme->right;
    }
}
