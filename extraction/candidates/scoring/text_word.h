/* One word of a document, and one cell. */
#ifndef EXTRACTION_CANDIDATES_SCORING_TEXT_WORD_H
#define EXTRACTION_CANDIDATES_SCORING_TEXT_WORD_H

#include "extraction/profile/word_classes.h"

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

/* Words from `first` up to `end`. */
typedef struct {
    uint32_t first, end;
} WordRange;

/* The part of a line between wide gaps. */
typedef struct {
    ClassSet classes;
    ClassSet earliest;     /* those that no cell before it has */
    ClassSet section;      /* of the nearest heading above */
    uint32_t first, end;   /* words */
    uint32_t above, below; /* cells in its columns, or NOWHERE */
    uint32_t line;         /* among those with words */
} WordCell;

#endif
