/* Applies NFKC case folding to all but the characters whose meaning it would change. */
#include "cli/score/fold.h"

#include <stdlib.h>
#include <unicode/uchar.h>
#include <unicode/unorm2.h>
#include <unicode/ustring.h>

#include "base/utf8.h"

enum { SOFT_HYPHEN = 0xAD };

static int decomposition_of(int32_t c) {
    return u_getIntPropertyValue(c, UCHAR_DECOMPOSITION_TYPE);
}

/* Whether the character means something else than its compatibility form: ², ₂, ①, ⒈, ℝ, ㎡. */
static bool keeps_its_form(int32_t c) {
    int type = decomposition_of(c);
    return type == U_DT_SUPER || type == U_DT_SUB || type == U_DT_CIRCLE || type == U_DT_FONT ||
           type == U_DT_SQUARE || (type == U_DT_COMPAT && u_charType(c) == U_OTHER_NUMBER);
}

static int32_t plain_form(int32_t c) {
    if (c == u'‘' || c == u'’' || c == u'‚' || c == u'‹' || c == u'›' || c == u'′')
        return '\'';
    if (c == u'“' || c == u'”' || c == u'„' || c == u'«' || c == u'»' || c == u'″')
        return '"';
    if (c == u'−' || c == SOFT_HYPHEN || u_charType(c) == U_DASH_PUNCTUATION)
        return '-';
    return u_isUWhiteSpace(c) ? ' ' : c;
}

static void add_utf16(Buffer *out, int32_t c) {
    UChar units[2];
    size_t count = 0;
    U16_APPEND_UNSAFE(units, count, c);
    must_push(out, units, count * sizeof *units);
}

/* Folds `run` onto the end of `out`, and empties it. Both hold UTF-16. */
static void flush(Buffer *out, Buffer *run) {
    UErrorCode code = U_ZERO_ERROR;
    const UNormalizer2 *folder = must((void *)unorm2_getNFKCCasefoldInstance(&code));
    const UChar *text = (const UChar *)must_data(run);
    int32_t length = (int32_t)(run->length / sizeof *text);
    int32_t units = unorm2_normalize(folder, text, length, NULL, 0, &code);
    UChar *folded = must(calloc((size_t)units + 1, sizeof *folded));
    code = U_ZERO_ERROR;
    unorm2_normalize(folder, text, length, folded, units + 1, &code);
    for (int32_t i = 0; i < units; i++)
        if (folded[i] == u'⁄')
            folded[i] = '/';
    must_push(out, folded, (size_t)units * sizeof *folded);
    free(folded);
    buffer_truncate(run, 0);
}

static const char *to_utf8(Arena *arena, Buffer *utf16, size_t *length) {
    const UChar *text = (const UChar *)must_data(utf16);
    int32_t units = (int32_t)(utf16->length / sizeof *text), bytes = 0;
    UErrorCode code = U_ZERO_ERROR;
    u_strToUTF8(NULL, 0, &bytes, text, units, &code);
    char *result = must_alloc(arena, (size_t)bytes + 1, 1);
    code = U_ZERO_ERROR;
    u_strToUTF8(result, bytes + 1, NULL, text, units, &code);
    *length = (size_t)bytes;
    return result;
}

const char *fold_text(Arena *arena, const char *text, size_t length, size_t *folded_length) {
    Buffer out = {0}, run = {0};
    int32_t c = 0;
    for (size_t at = 0; at < length;) {
        int32_t before = c;
        c = utf8_next(text, length, &at);
        /* Outside a word, a soft hyphen is a dash or a minus as some PDFs give it. */
        size_t next = at;
        if (c == SOFT_HYPHEN && u_isalpha(before) && at < length &&
            u_isalpha(utf8_next(text, length, &next)))
            continue;
        if (decomposition_of(c) == U_DT_FRACTION)
            add_utf16(&run, ' ');
        if (keeps_its_form(c)) {
            flush(&out, &run);
            add_utf16(&out, c);
        } else {
            add_utf16(&run, plain_form(c));
        }
    }
    flush(&out, &run);
    const char *folded = to_utf8(arena, &out, folded_length);
    buffer_free(&out);
    buffer_free(&run);
    return folded;
}
