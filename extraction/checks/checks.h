/* Checks such as "total = sum(items[].amount) + tax", as a pass over a finished result.
 * docs/checks.md has the rules. */
#ifndef EXTRACTION_CHECKS_CHECKS_H
#define EXTRACTION_CHECKS_CHECKS_H

#include "extraction/checks/input.h"
#include "extraction/extract.h"
#include "grammar/grammar.h"

/* Immutable, so threads may share it. */
typedef struct Checks Checks;

/* Compiles the texts and the schema's "x-checks". Without any, `*checks` is NULL. The grammar is
 * NULL for prose, and must outlive the checks. */
bool checks_compile(const Grammar *grammar, const char *const *texts, size_t count, Checks **checks,
                    Error *error);
/* Accepts NULL. */
void checks_free(Checks *checks);

/* For a result with `json` and leaves. Adds warnings, and may replace `json` and `leaves` by ones
 * that live in the arena. Does nothing if `checks` is NULL.
 * It knows "rows_missing" if the result has that already, but not boxes, which are added later.
 * Fails only for lack of memory, and then leaves the result as it was. */
bool checks_apply(const Checks *checks, CheckInput input, Arena *arena, ExtractResult *result,
                  Error *error);

#endif
