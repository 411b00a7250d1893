/* A table of names, looked up whatever their case and accents. */
#ifndef EXTRACTION_VALUES_LEXICON_H
#define EXTRACTION_VALUES_LEXICON_H

#include <unicode/utypes.h>

#include "base/arena.h"
#include "extraction/values/pieces.h"

typedef struct {
    const char *key;
    const char *codes; /* of a currency: "USD CAD" */
    unsigned flags;    /* the finder's own */
    unsigned rank;     /* of equal keys, the one that was added first counts */
} Name;

/* Starts as {0}. Add the names, call lexicon_finish, then look up. */
typedef struct {
    Buffer names;
    Arena arena;
} Lexicon;

/* `codes` is copied, and may be NULL. A name that is too long for a key is left out. */
void lexicon_add(Lexicon *lexicon, const char *name, const char *codes, unsigned flags);
/* The same for each name of a list like "dollar|dollars". */
void lexicon_add_all(Lexicon *lexicon, const char *names, const char *codes, unsigned flags);
void lexicon_add_utf16(Lexicon *lexicon, const UChar *name, int32_t length, const char *codes,
                       unsigned flags);
/* False if memory ran out at any point. */
bool lexicon_finish(Lexicon *lexicon);
void lexicon_free(Lexicon *lexicon);

/* The longest name that starts at `first`, and the piece after it; NULL if there is none. */
const Name *lexicon_match(const Lexicon *lexicon, const Piece *first, const Piece **end);

#endif
