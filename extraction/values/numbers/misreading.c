/* Compares the digits that were written with those that are printed. */
#include "extraction/values/numbers/misreading.h"

#include <string.h>

#include "base/ascii.h"
#include "base/json.h"
#include "extraction/values/values.h"

enum { MIN_DECIMALS = 2, MANY_DECIMALS = 4 };

static const char *unsigned_part(const char *number) {
    return number + (*number == '-');
}

static bool are_equal(const char *a, const char *b) {
    return json_compare_numbers(a, strlen(a), b, strlen(b)) == 0;
}

/* Whether `written` is the printed number less its decimal mark. A model loses count of a run of
 * zeros, but writes two decimals at least. */
static bool drops_mark(const Value *number, const char *text, const char *written) {

    const char *point = strchr(number->readings[0], '.');
    size_t decimals = point ? strlen(point + 1) : 0, at = number->span.start;
    if (decimals < MIN_DECIMALS || number->digits_end - at <= decimals)
        return false;
    size_t mark = number->digits_end - decimals - 1, copied = 0;
    if (text[mark] != ',' && decimals < MANY_DECIMALS)
        return false;
    for (; at < number->digits_end; at++) {
        if (at < mark && text[at] == '.' && *written == '.') {
            written++;
        } else if (is_digit(text[at]) && *written == text[at]) {
            written++;
            copied += at > mark;
        } else if (is_digit(text[at]) && (*written || text[at] != '0')) {
            return false;
        }
    }
    return copied >= MIN_DECIMALS && written[strspn(written, "0")] == '\0';
}

/* The number that `written` is the start of, as 1.000 is of "1.000,50"; or NULL. */
static const char *find_cut_short(ValueList numbers, const char *text, TextSpan span,
                                  const char *written) {
    const char *meant = NULL;
    size_t length = strlen(written);
    for (size_t i = values_from(numbers, span.start);
         i < numbers.count && numbers.items[i].span.start < span.end; i++) {
        const Value *number = &numbers.items[i];
        const char *reading = unsigned_part(number->readings[0]);
        size_t at = number->span.start;
        while (at < number->digits_end && !is_digit(text[at]))
            at++;
        bool starts_it = at + length < number->digits_end &&
                         memcmp(text + at, written, length) == 0 && text[at + length] == ',';
        if (strcmp(reading, written) == 0 || (starts_it && meant && !are_equal(meant, reading)))
            return NULL;
        meant = starts_it && !number->doubtful && number->scale == SCALE_NONE ? reading : meant;
    }
    return meant;
}

Misreading misreading_find(ValueList numbers, const char *text, TextSpan span,
                           const char *written) {
    enum { TELLING_DIGITS = 4 };
    written = unsigned_part(written);
    const char *meant = strchr(written, '.') ? find_cut_short(numbers, text, span, written) : NULL;
    if (meant)
        return (Misreading){.meant = meant};
    for (size_t i = values_from(numbers, span.start);
         i < numbers.count && numbers.items[i].span.start < span.end; i++) {
        const Value *number = &numbers.items[i];
        for (size_t j = 0; j < number->count; j++)
            if (are_equal(unsigned_part(number->readings[j]), written))
                return (Misreading){0};
        if (number->doubtful || number->likely > 1 || number->scale != SCALE_NONE ||
            !drops_mark(number, text, written))
            continue;
        if (meant && !are_equal(meant, unsigned_part(number->readings[0])))
            return (Misreading){0};
        meant = meant ? meant : unsigned_part(number->readings[0]);
    }
    char digits[MAX_NUMBER_DIGITS + 1];
    significant_digits(written, strlen(written), digits);
    if (!meant || strchr(written, '.'))
        return (Misreading){.meant = meant};
    return (Misreading){meant, strlen(strchr(meant, '.') + 1) < MANY_DECIMALS,
                        strlen(digits) < TELLING_DIGITS};
}
