/* The part of each report that says what can pass unseen. */
#ifndef CLI_REPORT_UNSEEN_H
#define CLI_REPORT_UNSEEN_H

#include "cli/score/confidence.h"

void unseen_write_text(const ConfidenceScore *score, Buffer *out);
/* An object, or null without confidences. */
void unseen_write_json(const ConfidenceScore *score, Buffer *out);
void unseen_write_html(const ConfidenceScore *score, Buffer *out);

#endif
