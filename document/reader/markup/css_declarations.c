/* Reduces each property's value to what says whether its text shows. */
#include "document/reader/markup/css_declarations.h"

#include <glib.h>
#include <stdlib.h>
#include <string.h>

#include "document/reader/markup/colour.h"

enum { OFF_SCREEN_OFFSET = -999, MAX_GRID_COLUMNS = 64, MAX_FONT_SIZE = 10000 };

char *css_find_outside(char *at, const char *stops) {
    size_t depth = 0;
    for (char quote = 0; *at; at++) {
        if (*at == '\\' && at[1])
            at++;
        else if (quote)
            quote = *at == quote || *at == '\n' ? 0 : quote;
        else if (depth == 0 && strchr(stops, *at))
            break;
        else if (*at == '"' || *at == '\'')
            quote = *at;
        else if (strchr("({[", *at))
            depth++;
        else if (strchr(")}]", *at) && depth > 0)
            depth--;
    }
    return at;
}

char *css_cut(char **rest, const char *stops) {
    char *start = *rest, *end = css_find_outside(start, stops);
    *rest = *end ? end + 1 : end;
    *end = '\0';
    return g_strstrip(start);
}

char *css_without_comments(const char *text) {
    char *copy = g_strdup(text), quote = 0;
    for (char *at = copy; *at; at++) {
        size_t blank = 0;
        if (*at == '\\' && at[1]) {
            at++;
        } else if (quote) {
            quote = *at == quote || *at == '\n' ? 0 : quote;
        } else if (*at == '"' || *at == '\'') {
            quote = *at;
        } else if (at[0] == '/' && at[1] == '*') {
            const char *end = strstr(at + 2, "*/");
            blank = end ? (size_t)(end + 2 - at) : strlen(at);
        } else {
            blank = strncmp(at, "<!--", 4) == 0 ? 4 : strncmp(at, "-->", 3) == 0 ? 3 : 0;
        }
        memset(at, ' ', blank);
    }
    return copy;
}

/* Each of these gives a property's value. */

static uint32_t display_of(char *value) {
    static const struct {
        const char *value;
        Display display;
    } DISPLAYS[] = {{"none", DISPLAY_NONE},       {"inline", DISPLAY_INLINE},
                    {"contents", DISPLAY_INLINE}, {"flex", DISPLAY_FLEX},
                    {"grid", DISPLAY_GRID},       {"table", DISPLAY_TABLE},
                    {"table-row", DISPLAY_ROW},   {"table-cell", DISPLAY_CELL}};
    for (size_t i = 0; i < G_N_ELEMENTS(DISPLAYS); i++)
        if (strcmp(value, DISPLAYS[i].value) == 0)
            return DISPLAYS[i].display;
    return g_str_has_prefix(value, "inline") ? DISPLAY_INLINE_BLOCK : DISPLAY_BLOCK;
}

static uint32_t answer(bool is_yes) {
    return is_yes ? CSS_YES : CSS_NO;
}

static uint32_t if_zero(char *value) {
    char *end;
    return answer(g_ascii_strtod(value, &end) == 0 && end > value);
}

static uint32_t if_tiny(char *value) {
    return strcmp(value, "1px") == 0 ? CSS_YES : if_zero(value);
}

static uint32_t if_off_screen(char *value) {
    return answer(g_ascii_strtod(value, NULL) <= OFF_SCREEN_OFFSET);
}

static uint32_t if_clipped_away(char *value) {
    return answer(g_regex_match_simple("^rect\\(([01](px)?[ ,]*){4}\\)$|^inset\\((50|100)%\\)$",
                                       value, G_REGEX_RAW, 0));
}

static uint32_t if_wide(char *value) {
    char *unit;
    double length = g_ascii_strtod(value, &unit);
    return answer(length >= (strstr(unit, "em") || strstr(unit, "cm") ? 0.25 : 4));
}

static uint32_t font_size_of(char *value) {
    static const struct {
        const char *unit;
        double scale;
        uint32_t kind;
    } UNITS[] = {{"px", 0.75, 0},
                 {"pt", 1, 0},
                 {"rem", 12, 0},
                 {"em", 1, CSS_RELATIVE},
                 {"%", 0.01, CSS_RELATIVE}};
    char *unit;
    double size = g_ascii_strtod(strcmp(value, "smaller") == 0 ? "83%" : value, &unit);
    if (if_zero(value) == CSS_YES)
        return 1;
    for (size_t i = 0; i < G_N_ELEMENTS(UNITS) && size > 0 && size < MAX_FONT_SIZE; i++)
        if (g_str_has_prefix(unit, UNITS[i].unit))
            return UNITS[i].kind + (uint32_t)(100 * size * UNITS[i].scale) + 1;
    return strcmp(value, "inherit") == 0 ? CSS_RELATIVE + 100 : CSS_UNKNOWN_SIZE;
}

/* The size is the first part of the shorthand that has a unit. */
static uint32_t font_size_in(char *value) {
    while (*value) {
        uint32_t size = font_size_of(css_cut(&value, " "));
        if (size != CSS_UNKNOWN_SIZE)
            return size;
    }
    return CSS_UNKNOWN_SIZE;
}

static uint32_t colour_of(char *value) {
    if (!g_str_has_prefix(value, "rgb"))
        return strlen(value) == strlen("#rrggbbaa") ? COLOUR_UNKNOWN : colour_parse(value);
    double parts[4] = {0, 0, 0, 1};
    value += strcspn(value, "(");
    for (int i = 0; i < 4 && *value && *value != ')'; i++) {
        value += strspn(value, "(, /");
        char *start = value;
        parts[i] = g_ascii_strtod(start, &value);
        if (value == start || *value == '%' || !(parts[i] >= 0 && parts[i] <= 255))
            return COLOUR_UNKNOWN;
    }
    if (parts[3] < 1)
        return parts[3] == 0 ? COLOUR_CLEAR : COLOUR_UNKNOWN;
    return COLOUR_BLACK + ((uint32_t)parts[0] << 16 | (uint32_t)parts[1] << 8 | (uint32_t)parts[2]);
}

static uint32_t columns_of(char *value) {
    long count = 0;
    while (*value && count < MAX_GRID_COLUMNS) {
        const char *track = css_cut(&value, " ");
        if (g_str_has_prefix(track, "repeat("))
            count += CLAMP(strtol(track + strlen("repeat("), NULL, 10), 1, MAX_GRID_COLUMNS);
        else
            count += *track && *track != '[';
    }
    return (uint32_t)count;
}

/* The characters of icon fonts are left out. */
static uint32_t content_of(char *value) {
    g_autoptr(GString) text = g_string_new("");
    char quote = *value == '"' || *value == '\'' ? *value++ : '\0';
    while (quote && *value && *value != quote) {
        if (*value == '\\' && g_ascii_isxdigit(value[1])) {
            char digits[7];
            g_strlcpy(digits, ++value, sizeof digits);
            char *end;
            gunichar character = (gunichar)strtoul(digits, &end, 16);
            value += end - digits;
            value += *value == ' ';
            if (character && g_unichar_validate(character) &&
                g_unichar_type(character) != G_UNICODE_PRIVATE_USE)
                g_string_append_unichar(text, character);
        } else {
            value += *value == '\\' && value[1];
            g_string_append_c(text, *value++);
        }
    }
    return g_quark_from_string(text->str);
}

/* Without a function, a property is CSS_YES if its value holds one of the words. */
static const struct {
    const char *name;
    CssProperty property;
    uint32_t (*parse)(char *value);
    const char *words[2];
} PROPERTIES[] = {
    {"display", CSS_DISPLAY, .parse = display_of},
    {"color", CSS_INK, .parse = colour_of},
    {"background", CSS_BACKDROP, .parse = colour_of},
    {"background-color", CSS_BACKDROP, .parse = colour_of},
    {"font-size", CSS_FONT_SIZE, .parse = font_size_of},
    {"font", CSS_FONT_SIZE, .parse = font_size_in},
    {"grid-template-columns", CSS_COLUMNS, .parse = columns_of},
    {"content", CSS_CONTENT, .parse = content_of},
    {"background-image", CSS_PATTERNED, .words = {"("}},
    {"background", CSS_PATTERNED, .words = {"url(", "gradient("}},
    {"text-shadow", CSS_PATTERNED, .words = {"px", "em"}},
    {"box-shadow", CSS_PATTERNED, .words = {"inset"}},
    {"position", CSS_POSITIONED, .words = {"absolute", "fixed"}},
    {"visibility", CSS_INVISIBLE, .words = {"hidden", "collapse"}},
    {"opacity", CSS_TRANSPARENT, .parse = if_zero},
    {"height", CSS_NO_HEIGHT, .parse = if_tiny},
    {"max-height", CSS_NO_HEIGHT, .parse = if_tiny},
    {"width", CSS_NO_WIDTH, .parse = if_tiny},
    {"max-width", CSS_NO_WIDTH, .parse = if_tiny},
    {"overflow", CSS_CLIPPED, .words = {"hidden", "clip"}},
    {"clip", CSS_CLIPPED_AWAY, .parse = if_clipped_away},
    {"clip-path", CSS_CLIPPED_AWAY, .parse = if_clipped_away},
    {"left", CSS_OFF_SCREEN, .parse = if_off_screen},
    {"top", CSS_OFF_SCREEN, .parse = if_off_screen},
    {"text-indent", CSS_OFF_SCREEN, .parse = if_off_screen},
    {"margin-left", CSS_SPACE_BEFORE, .parse = if_wide},
    {"padding-left", CSS_SPACE_BEFORE, .parse = if_wide},
    {"margin-right", CSS_SPACE_AFTER, .parse = if_wide},
    {"padding-right", CSS_SPACE_AFTER, .parse = if_wide},
    {"text-decoration", CSS_STRUCK, .words = {"line-through"}},
    {"text-decoration-line", CSS_STRUCK, .words = {"line-through"}},
    {"vertical-align", CSS_RAISED, .words = {"super"}},
    {"white-space", CSS_PREFORMATTED, .words = {"pre"}},
    {"float", CSS_FLOATED, .words = {"left", "right"}},
    {"flex-direction", CSS_FLEX_COLUMN, .words = {"column"}},
};

/* Several names share a property, and only the one that said yes takes that back, as "top: auto"
 * does not undo "left: -9999px". `sources` has the latest name of each property. */
static void declare(Declarations *declarations, size_t *sources, const char *name, char *value,
                    bool is_important) {
    for (size_t i = 0; i < G_N_ELEMENTS(PROPERTIES); i++) {
        CssProperty property = PROPERTIES[i].property;
        const char *const *words = PROPERTIES[i].words;
        if (g_ascii_strcasecmp(name, PROPERTIES[i].name) != 0 ||
            declarations->is_important[property] > is_important)
            continue;
        for (char *at = value; *at && property != CSS_CONTENT; at++)
            *at = g_ascii_tolower(*at);
        uint32_t parsed = PROPERTIES[i].parse ? PROPERTIES[i].parse(value)
                                              : answer(strstr(value, words[0]) ||
                                                       (words[1] && strstr(value, words[1])));
        uint32_t *own = &declarations->style.values[property];
        if (property >= CSS_PATTERNED && *own == CSS_YES && sources[property] != i)
            continue;
        *own = parsed;
        sources[property] = i;
        declarations->is_important[property] = is_important;
    }
}

Declarations css_parse_declarations(char *text) {
    Declarations declarations = {0};
    size_t sources[CSS_PROPERTIES] = {0};
    while (*text) {
        char *rest = css_cut(&text, ";");
        const char *name = css_cut(&rest, ":");
        char *value = css_cut(&rest, "!");
        if (*value)
            declare(&declarations, sources, name, value, strcasestr(rest, "important") != NULL);
    }
    return declarations;
}
