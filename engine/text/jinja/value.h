/* A template's values, and what can be done with them, by Python's rules. */
#ifndef ENGINE_TEXT_JINJA_VALUE_H
#define ENGINE_TEXT_JINJA_VALUE_H

#include <stdint.h>

#include "engine/text/jinja/syntax.h"

typedef enum {
    V_UNDEFINED, /* text: the name that was sought, or NULL */
    V_NONE,
    V_BOOLEAN,
    V_INTEGER,
    V_STRING, /* valid UTF-8, without a NUL after it */
    V_LIST,
    V_TUPLE,
    V_VIEW,      /* a range, or a dict's keys, values or items */
    V_DICT,      /* `count` keys, each followed by its value */
    V_ITERATOR,  /* items[0] is a list of what is left */
    V_NAMESPACE, /* items[0] is a dict */
    V_LOOP,      /* items[0] is the list and items[1] the index */
    V_METHOD,    /* items[0] is the object and items[1] the name */
    V_FUNCTION,  /* text: its name */
    V_MACRO,
} JinjaType;

typedef struct JinjaValue {
    JinjaType type;
    size_t count; /* of bytes or items */
    union {
        int64_t number;
        const char *text;
        struct JinjaValue *items;
        const JinjaNode *macro;
    };
} JinjaValue;

/* One rendering's memory, budget and first error. Once it has failed, calls return undefined or
 * empty values and loops end, so callers check only before they write to memory. */
typedef struct {
    Arena arena;
    size_t steps, bytes;
    unsigned depth, line;
    bool failed;
    Error *error;
} JinjaRun;

enum { MAX_JINJA_ARGUMENTS = 32 };

typedef struct {
    JinjaValue *values;    /* [count] */
    const char **keywords; /* [count], NULL for the positional ones, which come first */
    size_t count;
} JinjaArguments;

#define JINJA_UNDEFINED ((JinjaValue){.type = V_UNDEFINED})

static inline JinjaValue jinja_boolean(bool truth) {
    return (JinjaValue){V_BOOLEAN, .number = truth};
}

static inline JinjaValue jinja_integer(int64_t number) {
    return (JinjaValue){V_INTEGER, .number = number};
}

static inline JinjaValue jinja_string(const char *text, size_t length) {
    return (JinjaValue){V_STRING, length, .text = text};
}

static inline bool jinja_is_number(JinjaValue value) {
    return value.type == V_INTEGER || value.type == V_BOOLEAN;
}

/* value.c */

JinjaValue jinja_fail(JinjaRun *run, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* Fails, since `what` cannot be done with the value. */
JinjaValue jinja_misuse(JinjaRun *run, const char *what, JinjaValue value);
/* These return false or NULL if the run has failed or now does. jinja_enter raises `depth` only if
 * it succeeds; the caller lowers it again. */
bool jinja_spend(JinjaRun *run, size_t steps);
bool jinja_enter(JinjaRun *run);
void *jinja_allocate(JinjaRun *run, size_t count, size_t size);

/* Undefined items, `count` of them or twice that for a dict; none if the run fails. */
JinjaValue jinja_collection(JinjaRun *run, JinjaType type, size_t count);
JinjaValue jinja_wrap(JinjaRun *run, JinjaType type, JinjaValue first, JinjaValue second);
/* Appends the value's text. */
void jinja_write(JinjaRun *run, Buffer *out, JinjaValue value);
/* Frees the buffer, and returns its text. */
JinjaValue jinja_keep(JinjaRun *run, Buffer *text);
JinjaValue jinja_text(JinjaRun *run, JinjaValue value);
/* The list of what a loop over the value would see. Its items may be shared. */
JinjaValue jinja_iterate(JinjaRun *run, JinjaValue value);

bool jinja_truth(JinjaValue value);
bool jinja_is_text(JinjaValue value, const char *text);
bool jinja_equal(JinjaRun *run, JinjaValue a, JinjaValue b);
/* The key's value in the dict, or NULL. */
JinjaValue *jinja_find(JinjaRun *run, JinjaValue dict, JinjaValue key);
/* Changes a dict that nothing else shares yet, or a namespace's. */
void jinja_put(JinjaRun *run, JinjaValue *dict, JinjaValue key, JinjaValue value);

/* operators.c */

JinjaValue jinja_binary(JinjaRun *run, const char *sign, JinjaValue a, JinjaValue b);
JinjaValue jinja_attribute(JinjaRun *run, JinjaValue object, JinjaValue name);
JinjaValue jinja_item(JinjaRun *run, JinjaValue object, JinjaValue key);
JinjaValue jinja_slice(JinjaRun *run, JinjaValue object, const JinjaValue bounds[3]);

/* functions.c */

/* Sorts the arguments by `names`, which end in NULL. Those not given keep what `bound` holds. */
bool jinja_bind(JinjaRun *run, JinjaArguments arguments, const char *const *names,
                JinjaValue *bound);
/* Undefined if there is no such global function. */
JinjaValue jinja_function(const char *name);
JinjaValue jinja_call_function(JinjaRun *run, const char *name, JinjaArguments arguments);
JinjaValue jinja_call_method(JinjaRun *run, JinjaValue object, JinjaValue name,
                             JinjaArguments arguments);

/* filters.c */

JinjaValue jinja_filter(JinjaRun *run, JinjaValue name, JinjaValue value, JinjaArguments arguments);
bool jinja_test(JinjaRun *run, JinjaValue name, JinjaValue value, JinjaArguments arguments);

#endif
