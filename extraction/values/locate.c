/* Searches a document for a string, as it is and in a folded form. */
#include "extraction/values/locate.h"

#include <stdlib.h>
#include <unicode/uchar.h>
#include <unicode/unorm2.h>
#include <unicode/ustring.h>
#include <unicode/utf16.h>
#include <unicode/utf8.h>

#include "extraction/values/pieces.h"

enum { CHECKPOINT_BYTES = 256, MAX_FOLDED_UNITS = 64 };

struct TextIndex {
    const char *text;
    size_t length;
    Buffer folded;  /* made when first needed */
    Buffer origins; /* [folded.length] size_t: the start of the character that gave each byte */
    TextPosition checkpoints[]; /* of every CHECKPOINT_BYTES-th byte */
};

static TextPosition advance(const TextIndex *index, TextPosition position, size_t from, size_t to) {
    const char *text = index->text;
    for (size_t i = from; i < to; i++) {
        bool lone_return = text[i] == '\r' && (i + 1 == index->length || text[i + 1] != '\n');
        position.code_point += !U8_IS_TRAIL(text[i]);
        position.page += text[i] == '\f';
        position.line += text[i] == '\n' || lone_return;
    }
    return position;
}

TextIndex *text_index_open(const char *text, size_t length, Error *error) {
    size_t count = length / CHECKPOINT_BYTES + 1;
    TextIndex *index = calloc(1, sizeof *index + count * sizeof(TextPosition));
    if (!index) {
        (void)fail_memory(error);
        return NULL;
    }
    index->text = text;
    index->length = length;
    index->checkpoints[0] = (TextPosition){.page = 1, .line = 1};
    for (size_t i = 1; i < count; i++)
        index->checkpoints[i] = advance(index, index->checkpoints[i - 1],
                                        (i - 1) * CHECKPOINT_BYTES, i * CHECKPOINT_BYTES);
    return index;
}

void text_index_close(TextIndex *index) {
    if (!index)
        return;
    buffer_free(&index->folded);
    buffer_free(&index->origins);
    free(index);
}

TextPosition text_position(const TextIndex *index, size_t offset) {
    size_t checkpoint = offset / CHECKPOINT_BYTES;
    return advance(index, index->checkpoints[checkpoint], checkpoint * CHECKPOINT_BYTES, offset);
}

/* Decomposes rather than composes, so that each character can be folded on its own. */
static void add_folded(Buffer *folded, UChar32 character) {
    if (character < 0x80) {
        char lower = (char)u_tolower(character);
        buffer_add(folded, &lower, 1);
        return;
    }
    if (u_hasBinaryProperty(character, UCHAR_DEFAULT_IGNORABLE_CODE_POINT))
        return;
    UErrorCode status = U_ZERO_ERROR;
    UChar one[U16_MAX_LENGTH], parts[MAX_FOLDED_UNITS], lower[MAX_FOLDED_UNITS];
    char bytes[3 * MAX_FOLDED_UNITS];
    int32_t length = 0;
    U16_APPEND_UNSAFE(one, length, character);
    length = unorm2_normalize(unorm2_getNFKDInstance(&status), one, length, parts, MAX_FOLDED_UNITS,
                              &status);
    length = u_strFoldCase(lower, MAX_FOLDED_UNITS, parts, length, U_FOLD_CASE_DEFAULT, &status);
    u_strToUTF8(bytes, sizeof bytes, &length, lower, length, &status);
    if (U_SUCCESS(status))
        buffer_add(folded, bytes, (size_t)length);
    else
        folded->failed = true;
}

/* White space becomes one space, and none at the ends. `origins` may be NULL. */
static bool fold(const char *text, size_t length, Buffer *folded, Buffer *origins) {
    buffer_reserve(folded, length);
    bool after_space = true;
    for (size_t offset = 0; offset < length;) {
        size_t origin = offset, before = folded->length;
        UChar32 character = plain_character(next_character(text, length, &offset));
        bool space = u_isUWhiteSpace(character);
        if (!space || !after_space)
            add_folded(folded, space ? ' ' : character);
        if (folded->length > before)
            after_space = space;
        for (size_t i = before; origins && i < folded->length; i++)
            buffer_add(origins, &origin, sizeof origin);
    }
    if (after_space && folded->length > 0)
        buffer_truncate(folded, folded->length - 1);
    return !folded->failed && !(origins && origins->failed);
}

static UChar32 character_at(const TextIndex *index, size_t offset) {
    return offset < index->length ? next_character(index->text, index->length, &offset) : ' ';
}

static UChar32 character_before(const TextIndex *index, size_t offset) {
    if (offset == 0)
        return ' ';
    size_t start = offset - 1;
    while (start > 0 && offset - start < U8_MAX_LENGTH && U8_IS_TRAIL(index->text[start]))
        start--;
    return character_at(index, start);
}

static bool splits_word(const TextIndex *index, size_t offset) {
    return is_word_character(character_before(index, offset)) &&
           is_word_character(character_at(index, offset));
}

/* False if the match starts or ends within what one character was folded to, as "s" in "ß". */
static bool unfold_span(const TextIndex *index, TextSpan *span) {
    const size_t *origins = (const size_t *)index->origins.data;
    if (!origins)
        return false;
    size_t start = origins[span->start], last = origins[span->end - 1];
    if ((span->start > 0 && origins[span->start - 1] == start) ||
        (span->end < index->folded.length && origins[span->end] == last))
        return false;
    next_character(index->text, index->length, &last);
    *span = (TextSpan){start, last};
    return true;
}

static int merit(const TextMatch *match, size_t from) {
    return match->found
               ? 1 + 4 * match->whole_words + 2 * match->exact + (match->span.start >= from)
               : 0;
}

/* Returns true when no later match of this kind could be better. */
static bool consider(const TextIndex *index, TextSpan span, bool exact, size_t from,
                     TextMatch *best) {
    /* An "e" before a combining accent is no more a match than the "e" within "é". */
    if ((!exact && !unfold_span(index, &span)) ||
        u_getCombiningClass(character_at(index, span.end)) != 0)
        return false;
    TextMatch match = {true, span, exact,
                       !splits_word(index, span.start) && !splits_word(index, span.end)};
    if (merit(&match, from) > merit(best, from))
        *best = match;
    return match.whole_words && span.start >= from;
}

/* Knuth-Morris-Pratt, since calling memmem again after each rejected match takes quadratic time. */
static bool scan(const TextIndex *index, bool exact, const char *value, size_t length, size_t from,
                 TextMatch *best) {
    size_t *borders = calloc(length + 1, sizeof *borders); /* by length of prefix */
    if (!borders)
        return false;
    for (size_t i = 1, matched = 0; i < length; i++) {
        while (matched > 0 && value[i] != value[matched])
            matched = borders[matched];
        matched += value[i] == value[matched];
        borders[i + 1] = matched;
    }
    const char *text = exact ? index->text : index->folded.data;
    size_t text_length = exact ? index->length : index->folded.length;
    for (size_t i = 0, matched = 0; i < text_length; i++) {
        while (matched == length || (matched > 0 && text[i] != value[matched]))
            matched = borders[matched];
        matched += text[i] == value[matched];
        if (matched == length &&
            consider(index, (TextSpan){i + 1 - length, i + 1}, exact, from, best))
            break;
    }
    free(borders);
    return true;
}

static bool fold_text(TextIndex *index) {
    if (index->folded.data)
        return !index->folded.failed && !index->origins.failed;
    return fold(index->text, index->length, &index->folded, &index->origins);
}

bool text_locate(TextIndex *index, const char *value, size_t length, size_t from, TextMatch *match,
                 Error *error) {
    *match = (TextMatch){0};
    Buffer folded = {0};
    bool done = fold(value, length, &folded, NULL);
    if (done && length > 0 && folded.length > 0) {
        done = scan(index, true, value, length, from, match);
        if (done && !match->whole_words)
            done = fold_text(index) && scan(index, false, folded.data, folded.length, from, match);
    }
    buffer_free(&folded);
    return done || fail_memory(error);
}
