/* Parses and compares colours. */
#include "document/reader/markup/colour.h"

#include <glib.h>
#include <stdlib.h>
#include <string.h>

enum { MIN_CONTRAST = 13 }; /* of 255, as for a PDF */

Colour colour_parse(const char *text) {
    static const struct {
        const char *name;
        Colour colour;
    } NAMES[] = {{"white", COLOUR_WHITE}, {"black", COLOUR_BLACK}, {"transparent", COLOUR_CLEAR},
                 {"none", COLOUR_CLEAR},  {"snow", 0x1FFFAFA},     {"whitesmoke", 0x1F5F5F5},
                 {"red", 0x1FF0000},      {"yellow", 0x1FFFF00},   {"blue", 0x10000FF},
                 {"navy", 0x1000080}};
    if (!text)
        return COLOUR_UNSET;
    for (size_t i = 0; i < G_N_ELEMENTS(NAMES); i++)
        if (g_ascii_strcasecmp(text, NAMES[i].name) == 0)
            return NAMES[i].colour;
    text += *text == '#';
    size_t length = strspn(text, "0123456789abcdefABCDEF");
    if (text[length] || (length != 3 && length != 6 && length != 8))
        return COLOUR_UNKNOWN;
    uint32_t rgb = strtoul(text, NULL, 16) & 0xFFFFFF;
    if (length == 3)
        rgb = ((rgb & 0xF00) << 8 | (rgb & 0xF0) << 4 | (rgb & 0xF)) * 0x11;
    return COLOUR_BLACK + rgb;
}

Colour colour_over(Colour own, Colour behind) {
    return own > COLOUR_CLEAR ? own : behind;
}

bool colour_hides(Colour ink, Colour backdrop) {
    if (backdrop < COLOUR_BLACK || ink < COLOUR_BLACK)
        return backdrop >= COLOUR_BLACK && ink == COLOUR_CLEAR;
    for (int shift = 0; shift < 24; shift += 8)
        if (abs((int)(ink >> shift & 0xFF) - (int)(backdrop >> shift & 0xFF)) >= MIN_CONTRAST)
            return false;
    return true;
}
