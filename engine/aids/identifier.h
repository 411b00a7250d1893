/* Finds the sign or letters that a document attaches to the front of an identifier. */
#ifndef ENGINE_AIDS_IDENTIFIER_H
#define ENGINE_AIDS_IDENTIFIER_H

#include "engine/aids/reading.h"

enum { MAX_PREFIX_BYTES = 24 };

/* The "#" of "#1042" or the "INV-" of "INV-1042" for the value 1042. Empty if the likeliest place
 * of the value has none, or if equally likely places disagree. */
TextSpan identifier_prefix(const Reading *reading, const char *value, size_t length,
                           const Slot *slot);

#endif
