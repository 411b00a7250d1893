/* Documents with their schemas and right answers, from lines like {"schema":, "text":, "data":}. */
#ifndef TESTS_EXTRACTION_PROFILE_CORPUS_H
#define TESTS_EXTRACTION_PROFILE_CORPUS_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "extraction/candidates/analysis.h"
#include "extraction/fitting/training.h"
#include "extraction/schema.h"

static Error error;
static Arena arena;

static inline void require(bool condition) {
    if (!condition) {
        fprintf(stderr, "%s\n", error.message);
        exit(1);
    }
}

static inline ExtractProfile *read_profile(const char *path) {
    FILE *file = fopen(path, "r");
    char *text = NULL;
    size_t size;
    ssize_t length = file ? getdelim(&text, &size, '\0', file) : -1;
    require(length > 0 || fail(&error, "%s cannot be read", path));
    ExtractProfile *profile = extract_profile_parse(text, (size_t)length, &error);
    require(profile);
    fclose(file);
    free(text);
    return profile;
}

typedef struct {
    const Json *line;
    ExtractSchema *schema;
    FieldPlans plans;
    Analysis analysis;
} Entry;

/* From stdin. */
static inline Entry *read_entries(size_t *count) {
    Buffer entries = {0};
    char *line = NULL;
    size_t size;
    for (ssize_t length; (length = getline(&line, &size, stdin)) > 0;) {
        Entry entry = {.line = json_read(&arena, line, (size_t)length, &error)};
        require(entry.line);
        const Json *schema = json_get(entry.line, "schema");
        entry.schema = (ExtractSchema *)grammar_compile(schema->text, schema->length, 0, &error);
        require(entry.schema && buffer_add(&entries, &entry, sizeof entry));
    }
    free(line);
    *count = entries.length / sizeof(Entry);
    Entry *items = arena_copy(&arena, entries.data, entries.length);
    buffer_free(&entries);
    return items;
}

static inline void analyse(Entry *entry, const ExtractProfile *profile, const ValueReader *reader) {
    const Json *text = json_get(entry->line, "text");
    entry->plans = (FieldPlans){.profile = profile};
    entry->analysis.plans = &entry->plans;
    require(field_plans_make(schema_grammar(entry->schema), &arena, &entry->plans) &&
            analysis_copy_text(&entry->analysis, text->text, text->length) &&
            analysis_run(&entry->analysis, reader, false, &error));
}

static inline void free_entries(Entry *entries, size_t count) {
    for (size_t i = 0; i < count; i++) {
        extract_schema_free(entries[i].schema);
        arena_free(&entries[i].analysis.arena);
    }
    arena_free(&arena);
}

#endif
