/* Looks at what stands before each occurrence of an identifier. */
#include "extraction/candidates/identifier.h"

#include <ctype.h>
#include <string.h>

#include "extraction/candidates/grid.h"
#include "extraction/candidates/label.h"

enum { MAX_OCCURRENCES = 64 };

/* Among places with equally good labels, the later of these wins. */
typedef enum { PREFIX_NOT_A_PLACE, PREFIX_LETTERS, PREFIX_NONE, PREFIX_SIGN, PREFIX_KINDS } Prefix;

/* Labels that may touch their value, as in "NO-1042". */
static const char LABELS[] = " invoice | receipt | order | bill | rechnung | factu| no | nr | num|"
                             " id | ref | vat | gst | tel | fax | xx";

static bool is_alphanumeric(char byte) {
    return isalnum((unsigned char)byte);
}

/* The bytes of the number sign that ends at `end`, or 0. */
static size_t sign_length(const char *text, size_t end) {
    static const char *const SIGNS[] = {"#", "№", "＃"};
    for (size_t i = 0; i < sizeof SIGNS / sizeof *SIGNS; i++) {
        size_t length = strlen(SIGNS[i]);
        if (length <= end && memcmp(text + end - length, SIGNS[i], length) == 0)
            return length;
    }
    return 0;
}

/* "A", "INV-" or "-", and where a prefix is asked for also "RE/" or "INV-2025-". Not "2025-" or
 * "A17/", after which a second identifier may start. */
static bool is_series(const char *text, TextSpan span, const Slot *slot) {
    enum { MAX_UNASKED_BYTES = 4 };
    bool has_digit = false, has_slash = false;
    for (size_t at = span.start; at < span.end; at++) {
        has_digit |= isdigit((unsigned char)text[at]) != 0;
        has_slash |= text[at] == '/';
    }
    size_t length = span.end - span.start;
    if (text[span.start] == '-') /* in India ":-" ends a label */
        return length == 1 && (span.start == 0 || isspace((unsigned char)text[span.start - 1]));
    if (field_prefix_rule(slot) != PREFIX_ASKED && (length > MAX_UNASKED_BYTES || has_slash))
        return false;
    Words words = grid_words(&(Grid){.text = text}, span);
    return isupper((unsigned char)text[span.start]) &&
           !(has_digit && (has_slash || text[span.end - 1] != '-')) && !words_have(&words, LABELS);
}

static Prefix prefix_before(const char *text, size_t end, const Slot *slot, TextSpan *span) {
    size_t start = end;
    while (start > 0 && end - start < MAX_PREFIX_BYTES - sizeof "№" &&
           (is_alphanumeric(text[start - 1]) || text[start - 1] == '-' || text[start - 1] == '/') &&
           !islower((unsigned char)text[start - 1]))
        start--;
    size_t sign = sign_length(text, start);
    bool after_accented =
        start > 1 && (unsigned char)text[start - 2] > 0xC2 && (unsigned char)text[start - 2] < 0xE0;
    bool within_word = after_accented || (start > 0 && is_alphanumeric(text[start - 1]));
    *span = (TextSpan){start - sign, end};
    if (start == end && sign > 0)
        return PREFIX_SIGN;
    if (start < end && !within_word && is_series(text, (TextSpan){start, end}, slot))
        return PREFIX_LETTERS;
    *span = (TextSpan){end, end};
    return end > 0 && isdigit((unsigned char)text[end - 1]) ? PREFIX_NOT_A_PLACE : PREFIX_NONE;
}

/* As 1042 does in "1042A" and "1042.50". */
static bool runs_on(const char *after) {
    return is_alphanumeric(after[0]) ||
           ((after[0] == '.' || after[0] == ',') && isdigit((unsigned char)after[1]));
}

TextSpan identifier_prefix(const Analysis *analysis, const char *value, size_t length,
                           const Slot *slot) {
    const char *text = analysis->text;
    TextSpan best = {0, 0};
    size_t best_rank = 0, from = 0;
    bool agree = true;
    if (length == 0 || !is_alphanumeric(*value) || strcspn(value, "0123456789") >= length)
        return best;
    for (size_t tried = 0; tried < MAX_OCCURRENCES; tried++) {
        const char *found = memmem(text + from, analysis->length - from, value, length);
        if (!found)
            break;
        size_t start = (size_t)(found - text);
        from = start + length;
        TextSpan span;
        Prefix prefix = prefix_before(text, start, slot, &span);
        if (prefix == PREFIX_NOT_A_PLACE || runs_on(text + from))
            continue;
        size_t rank = PREFIX_KINDS * label_words_before(text, start, slot->key) + prefix;
        if (rank == best_rank)
            agree &= bytes_compare(text + best.start, best.end - best.start, text + span.start,
                                   span.end - span.start) == 0;
        if (rank > best_rank) {
            best = span;
            best_rank = rank;
            agree = true;
        }
    }
    return agree ? best : (TextSpan){0, 0};
}
