/* Grows the list of warnings within an arena. */
#include "extraction/evidence/warnings.h"

#include <string.h>

bool result_warn(ExtractResult *result, Arena *arena, ExtractWarning warning) {
    size_t count = result->warning_count;
    bool is_full = (count & (count - 1)) == 0; /* the room doubles at each power of two */
    ExtractWarning *list = is_full ? arena_alloc(arena, count ? 2 * count : 1, sizeof *list)
                                   : (ExtractWarning *)result->warnings;
    if (!list || !warning.pointer || !warning.message)
        return false;
    if (is_full && count > 0)
        memcpy(list, result->warnings, count * sizeof *list);
    list[count] = warning;
    result->warnings = list;
    result->warning_count++;
    return true;
}

bool leaf_warn(ExtractLeaf *leaf, const char *code, Arena *arena) {
    size_t count = 0;
    for (; leaf->warnings[count]; count++)
        if (strcmp(leaf->warnings[count], code) == 0)
            return true;
    const char **warnings = arena_alloc(arena, count + 2, sizeof *warnings);
    if (!warnings)
        return false;
    memcpy(warnings, leaf->warnings, count * sizeof *warnings);
    warnings[count] = code;
    leaf->warnings = warnings;
    return true;
}
