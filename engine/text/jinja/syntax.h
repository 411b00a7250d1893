/* A template's syntax tree. */
#ifndef ENGINE_TEXT_JINJA_SYNTAX_H
#define ENGINE_TEXT_JINJA_SYNTAX_H

#include "engine/text/jinja/jinja.h"

/* With what each has in `text`, `a`, `b` and `c`. A plural is a list through `next`. */
typedef enum {
    JINJA_STRING,    /* text */
    JINJA_NUMBER,    /* text */
    JINJA_NAME,      /* text */
    JINJA_LIST,      /* a: items */
    JINJA_TUPLE,     /* a: items */
    JINJA_DICT,      /* a: keys and values in turn */
    JINJA_ATTRIBUTE, /* a.text */
    JINJA_ITEM,      /* a[b] */
    JINJA_SLICE,     /* a[b], where b is three bounds */
    JINJA_CALL,      /* a(b) */
    JINJA_FILTER,    /* a | text(b) */
    JINJA_TEST,      /* a is text(b) */
    JINJA_NOT,       /* a */
    JINJA_AND,       /* a, b */
    JINJA_OR,        /* a, b */
    JINJA_BINARY,    /* a text b */
    JINJA_CHOICE,    /* b if a else c */
    JINJA_CAPTURE,   /* a: statements, whose output is the value */

    JINJA_OUTPUT, /* a */
    JINJA_IF,     /* a: condition, b: statements, c: those of the else */
    JINJA_FOR,    /* a: target, sequence and perhaps a condition, b and c as for JINJA_IF */
    JINJA_SET,    /* a = b */
    JINJA_MACRO,  /* text(a), b: statements. A parameter is a JINJA_NAME with its default in a */
    JINJA_BLOCK,  /* a: statements, in a scope of their own */
    JINJA_BREAK,
    JINJA_CONTINUE,
} JinjaKind;

typedef struct JinjaNode {
    JinjaKind kind;
    unsigned line;
    const char *text;
    size_t length;
    const char *keyword; /* of an argument, or NULL */
    struct JinjaNode *a, *b, *c, *next;
    bool is_assigned;          /* of a name */
    struct JinjaNode *earlier; /* of a name: the one before it in the template */
} JinjaNode;

struct Jinja {
    JinjaNode *statements, *last_name;
};

#endif
