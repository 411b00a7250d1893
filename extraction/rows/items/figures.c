/* The last mark is the decimal one, unless three digits follow it. */
#include "extraction/rows/items/figures.h"

#include <math.h>
#include <string.h>

#include "base/ascii.h"

static const double CENT = 0.0101;

/* The length of the mark at `at` if digits of the same number follow it; otherwise 0. */
static size_t mark_length(const char *text, size_t at, size_t end) {
    static const char *const MARKS[] = {".", ",", "'", "’", " ", "\u00A0", "\u202F"};
    for (size_t i = 0; i < sizeof MARKS / sizeof *MARKS; i++) {
        size_t length = strlen(MARKS[i]), digits = 0;
        if (at + length >= end || memcmp(text + at, MARKS[i], length) != 0)
            continue;
        while (at + length + digits < end && is_digit(text[at + length + digits]))
            digits++;
        return digits == 3 || (i < 2 && digits > 0) ? length : 0;
    }
    return 0;
}

Figure figure_read(const char *text, TextSpan span) {
    size_t at = span.start, decimals = 0;
    while (at < span.end && !is_digit(text[at]))
        at++;
    Figure figure = {.span = {at, at}};
    bool has_point = false;
    for (size_t length; at < span.end; at += length) {
        length = is_digit(text[at]) ? 1 : mark_length(text, at, span.end);
        if (length == 0)
            break;
        if (is_digit(text[at]))
            figure.value = 10 * figure.value + (text[at] - '0'), decimals++;
        else
            has_point = text[at] == '.' || text[at] == ',', decimals = 0;
    }
    figure.span.end = at;
    while (at < span.end && !is_digit(text[at]))
        at++;
    if (at < span.end || figure.span.end == figure.span.start)
        return (Figure){0};
    bool is_grouped = decimals == 3 && text[figure.span.start] != '0';
    figure.may_be_mills = has_point && is_grouped;
    figure.value /= has_point && !is_grouped ? pow(10, (double)decimals) : 1;
    size_t lead = figure.span.start - span.start;
    bool is_negative = memchr(text + span.start, '-', lead) ||
                       memmem(text + span.start, lead, "−", strlen("−")) ||
                       (text[span.start] == '(' && text[span.end - 1] == ')') ||
                       (figure.span.end < span.end && text[figure.span.end] == '-');
    figure.value *= is_negative ? -1 : 1;
    return figure;
}

bool figures_multiply(Figure quantity, Figure price, Figure amount) {
    if (!has_figure(quantity) || !has_figure(price) || !has_figure(amount))
        return false;
    double product = fabs(quantity.value * price.value), printed = fabs(amount.value);
    double slack = CENT + fmin(fabs(quantity.value) * CENT / 2, printed / 100);
    for (int i = 0; i <= quantity.may_be_mills + price.may_be_mills; i++)
        if (fabs(product / pow(1000, i) - printed) <= slack)
            return true;
    return false;
}

bool figure_equals(Figure figure, double sum) {
    return has_figure(figure) && fabs(figure.value - sum) <= CENT;
}
