/* Puts right the numbers of an answer that the model copied without their decimal mark. */
#ifndef EXTRACTION_NUMBER_REPAIR_H
#define EXTRACTION_NUMBER_REPAIR_H

#include "extraction/generation.h"

/* `value` is the generation's answer, and is changed in place with texts from the arena. A field
 * with units of its own is left alone, and so is one that the schema would refuse. A change that is
 * not sure gets the doubt `ambiguous_number`. False without memory. */
bool numbers_repair(const Generation *generation, const Json *value, Arena *arena,
                    bool *is_changed);

#endif
