/* libFuzzer target: any text, whose parts must follow each other and make up the whole. */
#include <stdlib.h>

#include "extraction/extract.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    ExtractError error;
    ExtractDocument whole = {.text = (const char *)data, .length = size};
    ExtractSplit *split = extract_split(&whole, &error);
    size_t at = 0;
    for (const ExtractPart *part = split->parts; part < split->parts + split->count; part++) {
        if (part->start_byte != at || part->document.text != whole.text + at ||
            part->place.last_page < part->place.first_page)
            abort();
        at += part->document.length;
    }
    if (split->count == 0 || at != size)
        abort();
    extract_split_free(split);
    return 0;
}
