/* Keeps stems in a hash table, by their first bytes. */
#include "extraction/profile/word_classes.h"

#include <string.h>

enum { KEY_BYTES = 3, MAX_BUCKET_STEMS = 256 };

static size_t bucket_of(const char *text) {
    return atom_of(text, KEY_BYTES).hash % STEM_BUCKETS;
}

static bool add_stem(WordClasses *classes, const Json *word, Arena *arena, Error *error) {
    const char *name = classes->names[classes->count].text + 1;
    if (word->type != JSON_STRING || word->length == 0 || word->length > MAX_STEM_BYTES)
        return fail(error, "the words of \"%s\" must be strings of 1 to %d bytes", name,
                    MAX_STEM_BYTES);
    bool is_tail = word->text[0] == '*';
    bool is_head = word->length > 1 && word->text[word->length - 1] == '*';
    const char *text =
        arena_printf(arena, "%s%.*s%s", is_tail ? "" : " ", (int)word->length - is_tail - is_head,
                     word->text + is_tail, is_head ? "" : " ");
    Stem *stem = arena_alloc(arena, 1, sizeof *stem);
    if (!text || !stem)
        return fail_memory(error);
    if (strlen(text) < KEY_BYTES)
        return fail(error, "the word \"%s\" of \"%s\" is too short for a star", word->text, name);
    const Stem **bucket = &classes->buckets[bucket_of(text)];
    size_t alike = 0;
    for (const Stem *other = *bucket; other; other = other->next)
        alike++;
    if (alike == MAX_BUCKET_STEMS)
        return fail(error, "over %d words start as \"%s\" does", MAX_BUCKET_STEMS, word->text);
    *stem = (Stem){text, strlen(text), (ClassSet)1 << classes->count, *bucket};
    *bucket = stem;
    return true;
}

bool word_classes_read(const Json *object, Arena *arena, WordClasses *classes, Error *error) {
    if (object && (object->type != JSON_OBJECT || object->count > MAX_WORD_CLASSES))
        return fail(error, "\"words\" must be an object of at most %d lists", MAX_WORD_CLASSES);
    for (; object && classes->count < object->count; classes->count++) {
        const Json *list = &object->items[classes->count];
        const char *name = arena_printf(arena, "@%s", list->key);
        if (!name)
            return fail_memory(error);
        if (list->type != JSON_ARRAY || strchr(name, ' '))
            return fail(error, "\"%s\" must be a list of words, named without spaces", list->key);
        classes->names[classes->count] = atom_of(name, strlen(name));
        for (size_t i = 0; i < list->count; i++)
            if (!add_stem(classes, &list->items[i], arena, error))
                return false;
    }
    return true;
}

ClassSet word_class(const WordClasses *classes, const char *name) {
    for (size_t i = 0; i < classes->count; i++)
        if (strcmp(classes->names[i].text + 1, name) == 0)
            return (ClassSet)1 << i;
    return 0;
}

const Stem *word_classes_match(const WordClasses *classes, const char *text, const Stem *after) {
    if (!text[0] || !text[1] || !text[2])
        return NULL;
    const Stem *stem = after ? after->next : classes->buckets[bucket_of(text)];
    while (stem && strncmp(stem->text, text, stem->length) != 0)
        stem = stem->next;
    return stem;
}

ClassSet word_classes_in(const WordClasses *classes, const char *text) {
    ClassSet found = 0;
    for (; *text; text++)
        for (const Stem *stem = NULL; (stem = word_classes_match(classes, text, stem));)
            found |= stem->classes;
    return found;
}
