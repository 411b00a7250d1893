/* The energy of a document, as `bench` and `eval` write it. */
#ifndef CLI_REPORT_ENERGY_H
#define CLI_REPORT_ENERGY_H

#include "base/buffer.h"
#include "extraction/extract.h"

/* Members of an object, each after a comma. */
void energy_write_json(Buffer *out, const ExtractEnergy *energy);
/* One line: the figure and what it covers, or why there is none. */
void energy_write_text(Buffer *out, const ExtractEnergy *energy);

#endif
