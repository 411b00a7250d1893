/* Runs the part of Jinja that chat templates use, with transformers' settings: trim_blocks,
 * lstrip_blocks, loop controls and immutable values. The output is jinja2's, or there is an error.
 * A template is untrusted, so its size, depth, steps and memory are bounded. */
#ifndef ENGINE_TEXT_JINJA_JINJA_H
#define ENGINE_TEXT_JINJA_JINJA_H

#include "base/json.h"

enum { MAX_TEMPLATE_BYTES = 1 << 18 };

/* Immutable, so threads may share it. */
typedef struct Jinja Jinja;

/* The result lives in the arena. An error gives NULL and reads "line 3: ...". */
const Jinja *jinja_parse(Arena *arena, const char *source, size_t length, Error *error);

/* Whether the template reads this variable before it gives it a value. */
bool jinja_takes(const Jinja *template, const char *name);
bool jinja_assigns(const Jinja *template, const char *name);

/* Appends the output. `variables` is an object whose numbers are integers. strftime_now always
 * gives the start of 1 January 2026, so that the output depends on the variables alone. */
bool jinja_render(const Jinja *template, const Json *variables, Buffer *output, Error *error);

/* The bytes of white space, as Python's strip sees it, at the start or end of the text. */
size_t jinja_leading_space(const char *text, size_t length);
size_t jinja_trailing_space(const char *text, size_t length);

#endif
