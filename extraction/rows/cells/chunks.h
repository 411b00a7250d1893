/* Cuts a line into the runs of text that may be its cells. */
#ifndef EXTRACTION_ROWS_CELLS_CHUNKS_H
#define EXTRACTION_ROWS_CELLS_CHUNKS_H

#include "extraction/rows/lexemes.h"

enum { MAX_CHUNKS = 32, NO_CHUNK = MAX_CHUNKS };

typedef enum { BY_DELIMITERS, BY_GAPS, BY_WORDS } Parting;

typedef struct {
    TextSpan span; /* empty between two delimiters */
    size_t left, right;
} Chunk;

typedef struct {
    Chunk items[MAX_CHUNKS];
    size_t count;
    bool has_wide_gap;
} Chunks;

/* Gives at least one chunk, which is empty for a blank line. */
void chunks_cut(const LineLexemes *line, Parting parting, Chunks *chunks);

#endif
