/* A sorted table of names. */
#include "extraction/values/lexicon.h"

#include <stdlib.h>
#include <string.h>
#include <unicode/ustring.h>

#include "base/search.h"

void lexicon_add(Lexicon *lexicon, const char *name, const char *codes, unsigned flags) {
    Buffer storage = {0};
    const Piece *piece = pieces_cut(name, strlen(name), &storage);
    char key[KEY_SIZE] = "";
    while (piece && piece_add_key(piece, key))
        piece++;
    if (!piece) {
        lexicon->names.failed = true;
    } else if (piece->kind == PIECE_EDGE && *key) {
        Name entry = {arena_copy(&lexicon->arena, key, strlen(key)),
                      codes ? arena_copy(&lexicon->arena, codes, strlen(codes)) : "", flags,
                      (unsigned)(lexicon->names.length / sizeof entry)};
        lexicon->names.failed |= !entry.key || !entry.codes;
        buffer_add(&lexicon->names, &entry, sizeof entry);
    }
    buffer_free(&storage);
}

void lexicon_add_all(Lexicon *lexicon, const char *names, const char *codes, unsigned flags) {
    while (*names) {
        char name[KEY_SIZE] = "";
        size_t length = strcspn(names, "|");
        memcpy(name, names, length);
        lexicon_add(lexicon, name, codes, flags);
        names += length + (names[length] == '|');
    }
}

void lexicon_add_utf16(Lexicon *lexicon, const UChar *name, int32_t length, const char *codes,
                       unsigned flags) {
    char text[KEY_SIZE];
    UErrorCode status = U_ZERO_ERROR;
    u_strToUTF8(text, sizeof text, NULL, name, length, &status);
    if (status == U_ZERO_ERROR)
        lexicon_add(lexicon, text, codes, flags);
}

static int compare_names(const void *left, const void *right) {
    const Name *a = left, *b = right;
    int order = strcmp(a->key, b->key);
    return order != 0 ? order : (a->rank > b->rank) - (a->rank < b->rank);
}

bool lexicon_finish(Lexicon *lexicon) {
    if (lexicon->names.data)
        qsort(lexicon->names.data, lexicon->names.length / sizeof(Name), sizeof(Name),
              compare_names);
    return !lexicon->names.failed;
}

void lexicon_free(Lexicon *lexicon) {
    buffer_free(&lexicon->names);
    arena_free(&lexicon->arena);
}

/* The first name that starts with the key, or NULL. */
static const Name *first_with_prefix(const Lexicon *lexicon, const char *key) {
    const Name *names = (const Name *)lexicon->names.data;
    size_t count = lexicon->names.length / sizeof *names;
    size_t low = PARTITION_POINT(i, count, strcmp(names[i].key, key) < 0);
    return low < count && strncmp(names[low].key, key, strlen(key)) == 0 ? &names[low] : NULL;
}

const Name *lexicon_match(const Lexicon *lexicon, const Piece *first, const Piece **end) {
    const Name *longest = NULL;
    char key[KEY_SIZE] = "";
    for (const Piece *piece = first; piece < first + PIECE_MARGIN; piece++) {
        const Name *name = piece_add_key(piece, key) ? first_with_prefix(lexicon, key) : NULL;
        if (!name || !*key)
            break;
        if (strcmp(name->key, key) == 0) {
            longest = name;
            *end = piece + 1;
        }
    }
    return longest;
}
