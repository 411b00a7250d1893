/* Writes a list item's number in digits, letters or Roman numerals. */
#include "document/reader/markup/list_number.h"

#include <glib.h>
#include <stdio.h>
#include <string.h>

enum { LETTERS = 26, MAX_LETTERED = 10 * LETTERS, MAX_ROMAN = 3999 };

static void spell_roman(long number, char *text, size_t size) {
    static const struct {
        int value;
        const char *numeral;
    } NUMERALS[] = {{1000, "m"}, {900, "cm"}, {500, "d"}, {400, "cd"}, {100, "c"},
                    {90, "xc"},  {50, "l"},   {40, "xl"}, {10, "x"},   {9, "ix"},
                    {5, "v"},    {4, "iv"},   {1, "i"}};
    for (size_t i = 0; i < G_N_ELEMENTS(NUMERALS); i++)
        for (; number >= NUMERALS[i].value; number -= NUMERALS[i].value)
            g_strlcat(text, NUMERALS[i].numeral, size);
}

void list_number_write(Writer *writer, long number, char style) {
    char text[24] = "";
    if (g_ascii_tolower(style) == 'a' && number >= 1 && number <= MAX_LETTERED)
        memset(text, 'a' + (int)((number - 1) % LETTERS), (size_t)(number - 1) / LETTERS + 1);
    else if (g_ascii_tolower(style) == 'i' && number >= 1 && number <= MAX_ROMAN)
        spell_roman(number, text, sizeof text);
    else
        snprintf(text, sizeof text, "%ld", number);
    for (char *at = text; *at && g_ascii_isupper(style); at++)
        *at = g_ascii_toupper(*at);
    writer_add(writer, text, TEXT_COLLAPSED);
}
