/* Decides exactly which numbers a schema allows, and which prefixes can be completed to one. */
#ifndef GRAMMAR_NUMBER_RULE_H
#define GRAMMAR_NUMBER_RULE_H

#include "grammar/schema/schema.h"

enum { MAX_DIGITS = 64, MAX_EXPONENT_DIGITS = 3 };

typedef struct {
    Limit lower, upper;
    bool plain_integer;      /* written without a point or exponent */
    Decimal step;            /* a multiple of this, unless it is zero */
    LIST(Decimal) non_steps; /* a multiple of none of these */
} NumberRange;

bool number_range_admits(const NumberRange *range, const Decimal *number);

typedef struct NumberRule NumberRule;

const NumberRule *number_rule_new(WorkLimit *limit, const NumberRange *range);
/* Whether it allows a number that can be written with MAX_DIGITS digits around the point. */
bool number_rule_has_values(const NumberRule *rule);
/* `text` is a prefix of a JSON number, within the limits on digits. An exponent is allowed only
 * after digits that are a valid prefix without one; otherwise every prefix would fit any range. */
bool number_rule_allows_start(const NumberRule *rule, const char *text, size_t length);
/* `text` is a complete JSON number, all of whose prefixes were allowed. */
bool number_rule_allows(const NumberRule *rule, const char *text, size_t length);

#endif
