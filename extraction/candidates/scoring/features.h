/* Where the features of a candidate go: into its score, and for fitting into a list of names. */
#ifndef EXTRACTION_CANDIDATES_SCORING_FEATURES_H
#define EXTRACTION_CANDIDATES_SCORING_FEATURES_H

#include "extraction/candidates/field_plan.h"
#include "extraction/candidates/scoring/word_list.h"

enum { ABOUT_BIT = 1 << MAX_NAME_WORDS };

typedef struct FeatureSink {
    const WordList *list;
    const FieldPlan *field;
    /* [list->count + 1]: a bit for each word of the field's name that it is, and ABOUT_BIT */
    const uint8_t *matches;
    const Weights *weights[2]; /* which add up; either may be NULL */
    bool has_words;            /* features may name the document's own words */
    void (*record)(struct FeatureSink *sink, Feature feature, const Atom *atoms, size_t count);
    float score;
} FeatureSink;

#define ATOM(text) atom_of(text, sizeof(text) - 1)
#define ATOMS(...) (const Atom[]){__VA_ARGS__}, sizeof((const Atom[]){__VA_ARGS__}) / sizeof(Atom)

/* The feature of these atoms. */
#define EMIT(sink, ...) emit(sink, ATOMS(__VA_ARGS__))
/* One for each class, or for the word unless it has digits, with that for its last atom. */
#define EMIT_CLASSES(sink, classes, ...)                                                           \
    ((classes) ? emit_classes(sink, classes, ATOMS(__VA_ARGS__)) : (void)0)
#define EMIT_WORD(sink, word, ...)                                                                 \
    ((sink)->has_words ? emit_word(sink, word, ATOMS(__VA_ARGS__)) : (void)0)

void emit(FeatureSink *sink, const Atom *atoms, size_t count);
void emit_classes(FeatureSink *sink, ClassSet classes, const Atom *atoms, size_t count);
void emit_word(FeatureSink *sink, size_t word, const Atom *atoms, size_t count);

/* The classes and words of a label, its pairs of classes, and how much of the field's name it has.
 */
void emit_label(FeatureSink *sink, Atom place, WordRange label);
/* Where on the page a word stands. */
void emit_place(FeatureSink *sink, size_t word);

/* Returns the score, and starts the next one. */
static inline float take_score(FeatureSink *sink) {
    float score = sink->score;
    sink->score = 0;
    return score;
}

static inline ClassSet classes_at(const FeatureSink *sink, size_t word) {
    unsigned match = sink->matches[word];
    return sink->list->words[word].classes | (match & (ABOUT_BIT - 1) ? CLASS_NAME : 0) |
           (match == ABOUT_BIT ? CLASS_ABOUT : 0);
}

/* The words on its line that lead up to a word, back to a wide gap or a figure other than a rate.
 */
WordRange label_before(const WordList *list, size_t word);
/* The words of a cell that is short enough for a label; none for NOWHERE. */
WordRange label_in(const WordList *list, uint32_t cell);
ClassSet label_classes(const WordList *list, WordRange label);

Atom class_atom(const WordList *list, ClassSet class);
Atom shape_atom(const TextWord *word);
Atom break_atom(Break size);
Atom mark_atom(char mark);
/* "0", "1", "2", "3", "4+", "6+", "10+", "16+" or "32+". */
Atom count_atom(size_t count);

/* Fills in `matches`, as a sink has them. */
void match_name(const WordList *list, const FieldPlan *field, uint8_t *matches);

#endif
