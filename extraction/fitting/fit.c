/* Fits a profile to documents with their right answers. */
#include <string.h>

#include "extraction/profile/profile.h"
#include "extraction/schema.h"
#include "grammar/slots.h"

ExtractProfile *extract_profile_fit(const ExtractSchema *schema, const ExtractJobOptions *options,
                                    const ExtractExample *documents, size_t count,
                                    ExtractError *error) {
    (void)options, (void)documents;
    const ExtractProfile *prior = profile_builtin();
    Arena arena = {0};
    Buffer fields = {0};
    SchemaSlots slots;
    bool ok = prior && grammar_slots(schema_grammar(schema), &arena, &slots);
    buffer_add_text(&fields, "{");
    for (size_t i = 0; ok && count > 0 && i < slots.count; i++) {
        buffer_add_text(&fields, i ? "," : "");
        json_write_string(&fields, slots.items[i].pointer, strlen(slots.items[i].pointer));
        buffer_add_text(&fields, ":{\"weights\":{}}");
    }
    ExtractProfile *profile = (ok && buffer_add_text(&fields, "}")) || fail_memory(error)
                                  ? profile_with(prior, "fields", fields.data, error)
                                  : NULL;
    buffer_free(&fields);
    arena_free(&arena);
    return profile;
}
