/* A second look at the doubtful values of a document that was answered in one window: the field is
 * asked for alone, after the same prompt, so that mistakes in earlier fields cannot mislead the
 * model. The answer that is surer stands. */
#ifndef EXTRACTION_SECOND_LOOK_H
#define EXTRACTION_SECOND_LOOK_H

#include "extraction/generation.h"
#include "extraction/windows/plan.h"

enum { MAX_SECOND_LOOKS = 2, MAX_SECOND_LOOK_TOKENS = 48 };

/* Fills in the windows that ask for them, least certain first, and returns their number. */
size_t second_looks_choose(const Plan *plan, Window looks[MAX_SECOND_LOOKS]);
/* For the finished generation of such a window. Sets `*is_changed` if its value replaces the one in
 * the plan's window. Fails only for lack of memory. */
bool second_look_take(Plan *plan, const Generation *generation, bool *is_changed, Error *error);

#endif
