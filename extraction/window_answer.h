/* Takes a finished generation's answer into its window. */
#ifndef EXTRACTION_WINDOW_ANSWER_H
#define EXTRACTION_WINDOW_ANSWER_H

#include "extraction/generation.h"
#include "extraction/windows/plan.h"

/* Parses `json`, tidies its items and finds its evidence, all in the plan's arena. `is_changed` is
 * set if an item was tidied or dropped. Fails for lack of memory, or if the text is no JSON. */
bool window_take_answer(Plan *plan, const Generation *generation, const Buffer *json,
                        bool *is_changed, Error *error);

#endif
