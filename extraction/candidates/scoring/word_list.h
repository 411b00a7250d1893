/* A document's words, with their shapes, classes, gaps and cells. */
#ifndef EXTRACTION_CANDIDATES_SCORING_WORD_LIST_H
#define EXTRACTION_CANDIDATES_SCORING_WORD_LIST_H

#include "extraction/candidates/passages.h"
#include "extraction/profile/word_classes.h"
#include "extraction/values/values.h"

/* The classes that code finds, after those of the profile. */
#define CLASS_NAME ((ClassSet)1 << MAX_WORD_CLASSES) /* a word of the field's name */
#define CLASS_ABOUT (CLASS_NAME << 1)                /* or of its description */
#define CLASS_DIGIT (CLASS_NAME << 2)
#define CLASS_POSTCODE (CLASS_NAME << 3)
#define CLASS_DAY (CLASS_NAME << 4)
#define CLASS_MONEY (CLASS_NAME << 5)
#define CLASS_CLOCK (CLASS_NAME << 6)
#define CLASS_COLON (CLASS_NAME << 7) /* it ends a label */
#define CLASS_EMAIL (CLASS_NAME << 8)
#define CLASS_PROSE (CLASS_NAME << 9) /* the only class of a cell of many words */
#define LABEL_CLASSES (CLASS_DIGIT - 1)

#define NOWHERE UINT32_MAX

enum { MAX_REPEATS = 3 };

typedef enum { BREAK_NONE, BREAK_SPACE, BREAK_CELL, BREAK_LINE, BREAK_BLOCK } Break;

typedef enum {
    SHAPE_NONE,
    SHAPE_LOWER,
    SHAPE_TITLE,
    SHAPE_UPPER,
    SHAPE_INITIAL,
    SHAPE_WIDE, /* a sign, or a character of a script without spaces */
    SHAPE_CODE, /* of letters and digits */
    SHAPE_SHORT_NUMBER,
    SHAPE_NUMBER,
    SHAPE_LONG_NUMBER,
} Shape;

/* What lies between a word and the one before it. */
typedef struct {
    uint8_t size;    /* Break */
    char mark, lead; /* the punctuation that follows the one and leads the other, or 0 */
    bool is_wrap;    /* a line's end within a sentence */
} WordGap;

typedef struct {
    ClassSet classes;
    ClassSet elsewhere;  /* of the labels that open the other lines that have this word */
    uint64_t hash;       /* of its letters as an Atom */
    uint32_t stem;       /* a hash of their start */
    uint32_t start, end; /* in the text */
    uint32_t letter;     /* its first, among the passages' */
    uint32_t cell;
    WordGap gap;
    uint8_t shape;
    uint8_t repeats; /* the other places that have this word, up to MAX_REPEATS */
} TextWord;

/* The part of a line between wide gaps. */
typedef struct {
    ClassSet classes;
    ClassSet earliest;     /* those that no cell before it has */
    ClassSet section;      /* of the nearest heading above */
    uint32_t first, end;   /* words */
    uint32_t above, below; /* cells in its columns, or NOWHERE */
    uint32_t line;         /* among those with words */
} WordCell;

typedef struct {
    const char *text;
    const Passages *passages;
    const WordClasses *classes;
    const TextWord *words; /* [count + 1]; the last marks the end of the text */
    size_t count;
    const WordCell *cells; /* [cell_count + 1], likewise */
    size_t cell_count, line_count;
    const uint32_t *word_of; /* [passages->count + 1]: the word that has each letter */
} WordList;

/* The result lives in the arena. False without memory. */
bool word_list_read(const char *text, size_t length, const Passages *passages, const Values *values,
                    const WordClasses *classes, Arena *arena, WordList *list);

/* The first word that ends after the offset, or `count`. */
size_t word_list_find(const WordList *list, size_t offset);

/* Alike for "rate", "rates" and "rated". The letters are a passage's. */
uint32_t stem_of(const char *letters, size_t count);

static inline size_t word_letter_count(const TextWord *word) {
    return word[1].letter - word->letter;
}

#endif
