/* Direction and spacing of words, from ICU's character properties. */
#include "document/layout/script.h"

#include <math.h>
#include <unicode/uchar.h>
#include <unicode/uscript.h>

#include "base/utf8.h"

int32_t first_character(const PlacedWord *word) {
    size_t at = 0;
    return utf8_next(word->text, word->length, &at);
}

int32_t last_character(const PlacedWord *word) {
    size_t at = word->length - 1;
    while (at > 0 && (word->text[at] & 0xC0) == 0x80)
        at--;
    return utf8_next(word->text, word->length, &at);
}

bool starts_in_lower_case(const PlacedWord *word) {
    return u_islower(first_character(word));
}

long right_to_left_balance(const PlacedWord *words, size_t count) {
    long balance = 0;
    for (const PlacedWord *word = words; word < words + count; word++)
        for (size_t at = 0; at < word->length;) {
            UCharDirection direction = u_charDirection(utf8_next(word->text, word->length, &at));
            balance += (direction == U_RIGHT_TO_LEFT || direction == U_RIGHT_TO_LEFT_ARABIC) -
                       (direction == U_LEFT_TO_RIGHT);
        }
    return balance;
}

static void reverse(PlacedWord *words, size_t count) {
    for (size_t i = 0; i < count / 2; i++) {
        PlacedWord word = words[i];
        words[i] = words[count - 1 - i];
        words[count - 1 - i] = word;
    }
}

/* Reverses each run that starts and ends with a word of the direction, 1 for right to left or -1,
 * and has none of the other. */
static void reverse_runs(PlacedWord *words, size_t count, long direction) {
    for (size_t start = 0; start < count; start++) {
        if (right_to_left_balance(&words[start], 1) * direction <= 0)
            continue;
        size_t last = start;
        for (size_t i = start + 1; i < count; i++) {
            long agreement = right_to_left_balance(&words[i], 1) * direction;
            if (agreement < 0)
                break;
            last = agreement > 0 ? i : last;
        }
        reverse(words + start, last - start + 1);
        start = last;
    }
}

void order_logically(PlacedWord *words, size_t count, bool in_right_to_left_text) {
    bool has_right_to_left = false;
    for (size_t i = 0; i < count && !has_right_to_left; i++)
        has_right_to_left = right_to_left_balance(&words[i], 1) > 0;
    if (!has_right_to_left)
        return;
    bool is_right_to_left = in_right_to_left_text || right_to_left_balance(words, count) > 0;
    if (is_right_to_left)
        reverse(words, count);
    reverse_runs(words, count, is_right_to_left ? -1 : 1);
}

static bool is_ideographic(int32_t character) {
    int width = u_getIntPropertyValue(character, UCHAR_EAST_ASIAN_WIDTH);
    return (width == U_EA_WIDE || width == U_EA_FULLWIDTH || width == U_EA_HALFWIDTH) &&
           !uscript_hasScript(character, USCRIPT_HANGUL);
}

static bool is_unspaced(int32_t character) {
    return is_ideographic(character) || uscript_hasScript(character, USCRIPT_HAN) ||
           u_getIntPropertyValue(character, UCHAR_LINE_BREAK) == U_LB_COMPLEX_CONTEXT;
}

bool needs_space(const PlacedWord *before, const PlacedWord *after) {
    enum { FIRST_UNSPACED = 0xE00 };
    int32_t left = last_character(before), right = first_character(after);
    bool left_unspaced = left >= FIRST_UNSPACED && is_unspaced(left);
    bool right_unspaced = right >= FIRST_UNSPACED && is_unspaced(right);
    if (!left_unspaced && !right_unspaced)
        return true;
    /* Ideographs are often set apart, and their ink does not fill their squares. */
    bool is_loose =
        left_unspaced && right_unspaced && (is_ideographic(left) || is_ideographic(right));
    return after->x0 - before->x1 > (is_loose ? 0.6F : 0.2F) * fmaxf(before->size, after->size);
}
