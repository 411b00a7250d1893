/* Leads the model's choice between one more item and the end of a table's list. */
#ifndef EXTRACTION_SAMPLER_LIST_END_H
#define EXTRACTION_SAMPLER_LIST_END_H

#include "extraction/sampler/choice.h"

/* Adds the chosen token to the answer and to the sampler's tokens. Where the token goes on with a
 * list or ends it against the rows of the document, and the model is not sure of that, the other
 * punctuation takes its place. False without memory. */
bool add_choice(Sampler *sampler, const Pick *pick, const Choice *choice);

#endif
