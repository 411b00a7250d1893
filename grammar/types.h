/* The types of values that a schema allows. */
#ifndef GRAMMAR_TYPES_H
#define GRAMMAR_TYPES_H

#include <stdbool.h>

/* Bits of a set. */
enum {
    TYPE_NULL = 1,
    TYPE_BOOLEAN = 2,
    TYPE_INTEGER = 4,
    TYPE_NUMBER = 8, /* with a fraction; a schema's "number" sets TYPE_INTEGER too */
    TYPE_STRING = 16,
    TYPE_ARRAY = 32,
    TYPE_OBJECT = 64,
};

/* A summary of the values that the schema allows, for use in a prompt. */
typedef struct {
    unsigned root_types; /* TYPE_ bits */
    bool has_null;       /* some value may be null */
    bool has_optional;   /* some listed key may be left out */
} Outline;

#endif
