/* Grammars for answers that cover only part of a document, and the lists by which they join. */
#ifndef GRAMMAR_PARTS_H
#define GRAMMAR_PARTS_H

#include "grammar/grammar.h"

enum { MAX_LIST_DEPTH = 8 };

typedef struct {
    const char *key, *description, *format; /* "" if absent */
    unsigned types;                         /* TYPE_ bits */
    bool is_plain; /* no other field bears on it, and as a string it may be any that is not empty */
} ItemField;

/* An array that lies within objects alone, or is the root. */
typedef struct {
    const char *keys[MAX_LIST_DEPTH]; /* [depth] that lead to it */
    size_t depth;
    const char *pointer, *description;
    size_t max_items; /* SIZE_MAX if there is no limit */
    bool is_tuple, is_unique;
    const ItemField *fields; /* [field_count], if its items are objects */
    size_t field_count;
    const Grammar *alone; /* for an answer that has this list, of any length, and nothing else */
} GrammarList;

/* A member of the root that may be a number or a string, other than a listed one. */
typedef struct {
    const char *key, *pointer;
    const Grammar *alone; /* for an answer that has this member and nothing else */
} GrammarMember;

typedef struct {
    /* Lists may be empty, and a required value that is within no list may be null. */
    const Grammar *partial;
    const GrammarList *lists;
    size_t list_count;
    const GrammarMember *members;
    size_t member_count;
} GrammarParts;

/* The result lives in the arena and refers to `grammar`. Its grammars serve matchers only, and are
 * not freed. False without memory. */
bool grammar_parts(const Grammar *grammar, Arena *arena, GrammarParts *parts);

/* The list's value within an answer, or NULL. */
const Json *grammar_list_value(const GrammarList *list, const Json *answer);

#endif
