/* The report of `extract learn`. */
#ifndef CLI_LEARN_SUMMARY_H
#define CLI_LEARN_SUMMARY_H

#include "cli/learn/selection.h"

/* Appends it as text, or with --json as an object. */
void summary_write(const Trials *trials, const Selection *selection, Buffer *out);

#endif
