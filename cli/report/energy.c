/* Writes a figure of energy with its parts, and with what it lacks. */
#include "cli/report/energy.h"

#include "cli/common/text.h"

void energy_write_json(Buffer *out, const ExtractEnergy *energy) {
    if (energy->part_count > 0)
        buffer_printf(out, ",\"joules_doc\":%.6g", energy->joules);
    else
        buffer_add_text(out, ",\"joules_doc\":null");
    buffer_add_text(out, ",\"energy_parts\":{");
    for (size_t i = 0; i < energy->part_count; i++)
        buffer_printf(out, "%s\"%s\":%.6g", i > 0 ? "," : "", energy->parts[i].name,
                      energy->parts[i].joules);
    buffer_add_text(out, "},\"energy_problem\":");
    text_write_json(out, *energy->problem.message ? energy->problem.message : NULL);
}

void energy_write_text(Buffer *out, const ExtractEnergy *energy) {
    if (energy->part_count == 0) {
        buffer_printf(out, "not measured: %s\n", energy->problem.message);
        return;
    }
    buffer_printf(out, "%.2f J a document, with idle power and other programs:", energy->joules);
    for (size_t i = 0; i < energy->part_count; i++)
        buffer_printf(out, "%s %s %.2f", i > 0 ? "," : "", energy->parts[i].name,
                      energy->parts[i].joules);
    if (*energy->problem.message)
        buffer_printf(out, ". Left out is the %s", energy->problem.message);
    buffer_add_text(out, "\n");
}
