/* Keeps a device's sequences and prefixes within its memory budget. */
#ifndef ENGINE_RUN_ADMISSION_H
#define ENGINE_RUN_ADMISSION_H

#include "engine/run/running.h"

/* Before a step. If answers have outgrown the budget, frees unused prefixes, and then preempts the
 * newest sequences. One sequence always stays. */
void admission_keep_budget(Running *running);
/* The oldest waiting sequence whose group has a place here, if there is memory for it and for its
 * prefix; otherwise NULL. Frees unused prefixes to that end. */
Sequence *admission_next(Running *running);
/* About how many tokens the prompts have that could start now. It stops counting at `enough`. */
size_t admission_prompt_rows(const Running *running, size_t enough);

#endif
