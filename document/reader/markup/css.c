/* Parses style rules, and finds those that win for an element. */
#include "document/reader/markup/css.h"

#include <glib.h>
#include <string.h>
#include <xxhash.h>

/* Rules past these limits are ignored, so that an element takes a bounded time. */
enum {
    MAX_COMPOUNDS = 6,
    MAX_COMPOUND_CLASSES = 4,
    MAX_RULES_PER_KEY = 64,
    MAX_ANCESTOR_STEPS = 64,
};
enum { OFF_SCREEN_OFFSET = -999 };

/* A declaration's rank is the sum of these, and of its rule's place in the sheet. */
static const uint64_t RANK_NAME = 1ULL << 32, RANK_CLASS = 1ULL << 40, RANK_ID = 1ULL << 48,
                      RANK_ATTRIBUTE = 1ULL << 56, RANK_IMPORTANT = 1ULL << 57;

typedef struct {
    CssStyle style;
    bool is_important[CSS_PROPERTIES];
} Declarations;

typedef struct {
    uint64_t name, id, classes[MAX_COMPOUND_CLASSES];
    int class_count;
    bool is_child; /* of the compound before it, and not any descendant */
} Compound;

typedef struct {
    Compound compounds[MAX_COMPOUNDS];
    int count;
    uint64_t rank;
    Declarations declarations;
} Rule;

struct StyleSheet {
    GHashTable *rules; /* by a name in their last compound, or 0: GArray of Rule */
    uint32_t count;
};

static uint64_t hash_name(const char *name, size_t length, char kind) {
    return XXH3_64bits_withSeed(name, length, (unsigned char)kind) | 1;
}

/* The first of `stops` outside strings and brackets, or the end. */
static char *find_outside(char *at, const char *stops) {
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

/* Ends the text at the first of `stops`, moves *rest past that, and returns the text stripped. */
static char *cut(char **rest, const char *stops) {
    char *start = *rest, *end = find_outside(start, stops);
    *rest = *end ? end + 1 : end;
    *end = '\0';
    return g_strstrip(start);
}

/* A copy with spaces for its comments and for the marks of HTML's. The caller frees it. */
static char *without_comments(const char *text) {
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

static Display display_of(const char *value) {
    static const struct {
        const char *value;
        Display display;
    } DISPLAYS[] = {{"none", DISPLAY_NONE},       {"inline", DISPLAY_INLINE},
                    {"contents", DISPLAY_INLINE}, {"flex", DISPLAY_FLEX},
                    {"table", DISPLAY_TABLE},     {"table-row", DISPLAY_ROW},
                    {"table-cell", DISPLAY_CELL}};
    for (size_t i = 0; i < G_N_ELEMENTS(DISPLAYS); i++)
        if (strcmp(value, DISPLAYS[i].value) == 0)
            return DISPLAYS[i].display;
    return g_str_has_prefix(value, "inline") ? DISPLAY_INLINE_BLOCK : DISPLAY_BLOCK;
}

static bool is_zero(const char *value) {
    char *end;
    return g_ascii_strtod(value, &end) == 0 && end > value;
}

static bool is_tiny(const char *value) {
    return is_zero(value) || strcmp(value, "1px") == 0;
}

static bool is_hidden(const char *value) {
    return strcmp(value, "hidden") == 0 || strcmp(value, "collapse") == 0;
}

static bool is_side(const char *value) {
    return strcmp(value, "left") == 0 || strcmp(value, "right") == 0;
}

static bool is_off_screen(const char *value) {
    return g_ascii_strtod(value, NULL) <= OFF_SCREEN_OFFSET;
}

/* A property is CSS_YES if its value passes the test, or holds the word. */
static const struct {
    const char *name;
    CssProperty property;
    bool (*test)(const char *value);
    const char *word;
} PROPERTIES[] = {
    {"display", CSS_DISPLAY, NULL, NULL},
    {"visibility", CSS_INVISIBLE, is_hidden, NULL},
    {"opacity", CSS_TRANSPARENT, is_zero, NULL},
    {"font-size", CSS_TINY_FONT, is_tiny, NULL},
    {"font", CSS_TINY_FONT, is_zero, NULL},
    {"height", CSS_NO_HEIGHT, is_zero, NULL},
    {"max-height", CSS_NO_HEIGHT, is_zero, NULL},
    {"overflow", CSS_CLIPPED, is_hidden, NULL},
    {"left", CSS_OFF_SCREEN, is_off_screen, NULL},
    {"top", CSS_OFF_SCREEN, is_off_screen, NULL},
    {"text-indent", CSS_OFF_SCREEN, is_off_screen, NULL},
    {"text-decoration", CSS_STRUCK, NULL, "line-through"},
    {"text-decoration-line", CSS_STRUCK, NULL, "line-through"},
    {"vertical-align", CSS_RAISED, NULL, "super"},
    {"white-space", CSS_PREFORMATTED, NULL, "pre"},
    {"float", CSS_FLOATED, is_side, NULL},
    {"flex-direction", CSS_FLEX_COLUMN, NULL, "column"},
};

static void declare(Declarations *declarations, const char *name, const char *value,
                    bool is_important) {
    for (size_t i = 0; i < G_N_ELEMENTS(PROPERTIES); i++) {
        CssProperty property = PROPERTIES[i].property;
        if (strcmp(name, PROPERTIES[i].name) != 0 ||
            declarations->is_important[property] > is_important)
            continue;
        declarations->is_important[property] = is_important;
        if (property == CSS_DISPLAY)
            declarations->style.values[property] = display_of(value);
        else if (PROPERTIES[i].test ? PROPERTIES[i].test(value)
                                    : strstr(value, PROPERTIES[i].word) != NULL)
            declarations->style.values[property] = CSS_YES;
        else
            declarations->style.values[property] = CSS_NO;
    }
}

static Declarations parse_declarations(char *text) {
    Declarations declarations = {0};
    for (char *at = text; *at; at++)
        *at = g_ascii_tolower(*at);
    while (*text) {
        char *rest = cut(&text, ";");
        const char *name = cut(&rest, ":"), *value = cut(&rest, "!");
        if (*value)
            declare(&declarations, name, value, strstr(rest, "important") != NULL);
    }
    return declarations;
}

static size_t name_length(const char *at) {
    size_t length = 0;
    while (g_ascii_isalnum(at[length]) || at[length] == '-' || at[length] == '_' ||
           (unsigned char)at[length] >= 0x80)
        length++;
    return length;
}

/* Returns the end of the compound, or NULL if it is not a simple one. */
static char *parse_compound(char *at, Compound *compound, uint64_t *rank) {
    size_t length = name_length(at);
    for (size_t i = 0; i < length; i++)
        at[i] = g_ascii_tolower(at[i]);
    if (length > 0) {
        compound->name = hash_name(at, length, ' ');
        *rank += RANK_NAME;
    }
    const char *start = at;
    for (at += *at == '*' ? 1 : length; *at == '.' || *at == '#'; at += 1 + length) {
        length = name_length(at + 1);
        if (length == 0 ||
            (*at == '#' ? compound->id != 0 : compound->class_count == MAX_COMPOUND_CLASSES))
            return NULL;
        *(*at == '#' ? &compound->id : &compound->classes[compound->class_count++]) =
            hash_name(at + 1, length, *at);
        *rank += *at == '#' ? RANK_ID : RANK_CLASS;
    }
    return at > start && (!*at || *at == '>' || g_ascii_isspace(*at)) ? at : NULL;
}

static bool parse_selector(char *at, Rule *rule) {
    while (*at) {
        if (rule->count == MAX_COMPOUNDS)
            return false;
        Compound *compound = &rule->compounds[rule->count++];
        for (; g_ascii_isspace(*at) || *at == '>'; at++)
            compound->is_child |= *at == '>';
        if (!(at = parse_compound(at, compound, &rule->rank)))
            return false;
    }
    return rule->count > 0;
}

static void add_rule(StyleSheet *sheet, const Rule *rule) {
    const Compound *last = &rule->compounds[rule->count - 1];
    uint64_t key = last->id ? last->id : last->class_count ? last->classes[0] : last->name;
    GArray *rules = g_hash_table_lookup(sheet->rules, &key);
    if (!rules) {
        rules = g_array_new(false, false, sizeof(Rule));
        g_hash_table_insert(sheet->rules, g_memdup2(&key, sizeof key), rules);
    }
    if (rules->len < MAX_RULES_PER_KEY)
        g_array_append_vals(rules, rule, 1);
}

static void add_rule_set(StyleSheet *sheet, char *selectors, char *block) {
    Declarations declarations = parse_declarations(block);
    if (memcmp(&declarations.style, &(CssStyle){0}, sizeof(CssStyle)) == 0)
        return;
    sheet->count++;
    while (*selectors) {
        Rule rule = {.rank = sheet->count, .declarations = declarations};
        if (parse_selector(cut(&selectors, ","), &rule))
            add_rule(sheet, &rule);
    }
}

bool css_media_applies(const char *query) {
    g_autofree char *lower = g_ascii_strdown(query, -1);
    for (char *rest = lower; *rest;) {
        const char *one = cut(&rest, ",");
        if (!strstr(one, "print") && !strstr(one, "not ") && !strstr(one, "speech") &&
            !strstr(one, "max-") && (!strchr(one, '(') || strstr(one, "(min-width")))
            return true;
    }
    return !*query;
}

static void add_rule_list(StyleSheet *sheet, char *text, bool is_in_media) {
    while (*(text += strspn(text, " \t\r\n\f"))) {
        bool has_block = *find_outside(text, *text == '@' ? "{;" : "{") == '{';
        char *prelude = cut(&text, *text == '@' ? "{;" : "{");
        if (!has_block)
            continue;
        char *block = cut(&text, "}");
        if (*prelude != '@')
            add_rule_set(sheet, prelude, block);
        else if (!is_in_media && g_ascii_strncasecmp(prelude, "@media", 6) == 0 &&
                 css_media_applies(prelude + 6))
            add_rule_list(sheet, block, true);
    }
}

void css_add_rules(StyleSheet *sheet, const char *text) {
    g_autofree char *copy = without_comments(text);
    add_rule_list(sheet, copy, false);
}

StyleSheet *css_new(void) {
    StyleSheet *sheet = g_new0(StyleSheet, 1);
    sheet->rules =
        g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, (GDestroyNotify)g_array_unref);
    return sheet;
}

void css_free(StyleSheet *sheet) {
    g_hash_table_destroy(sheet->rules);
    g_free(sheet);
}

CssElement css_element(const CssElement *parent, const char *name, const char *id,
                       const char *classes) {
    CssElement element = {.parent = parent,
                          .name = hash_name(name, strlen(name), ' '),
                          .id = id ? hash_name(id, strlen(id), '#') : 0};
    while (classes && *(classes += strspn(classes, " \t\r\n")) &&
           element.class_count < MAX_ELEMENT_CLASSES) {
        size_t length = strcspn(classes, " \t\r\n");
        element.classes[element.class_count++] = hash_name(classes, length, '.');
        classes += length;
    }
    return element;
}

static bool compound_matches(const Compound *compound, const CssElement *element) {
    if ((compound->name && compound->name != element->name) ||
        (compound->id && compound->id != element->id))
        return false;
    for (int i = 0; i < compound->class_count; i++) {
        int found = 0;
        while (found < element->class_count && element->classes[found] != compound->classes[i])
            found++;
        if (found == element->class_count)
            return false;
    }
    return true;
}

static bool matches(const Compound *compounds, int last, const CssElement *element, int *steps) {
    if (!compound_matches(&compounds[last], element))
        return false;
    if (last == 0)
        return true;
    for (const CssElement *above = element->parent; above && (*steps)++ < MAX_ANCESTOR_STEPS;
         above = compounds[last].is_child ? NULL : above->parent)
        if (matches(compounds, last - 1, above, steps))
            return true;
    return false;
}

typedef struct {
    CssStyle style;
    uint64_t ranks[CSS_PROPERTIES];
} Cascade;

static void cascade_add(Cascade *cascade, const Declarations *declarations, uint64_t rank) {
    for (int i = 0; i < CSS_PROPERTIES; i++) {
        uint64_t own = rank + (declarations->is_important[i] ? RANK_IMPORTANT : 0);
        if (declarations->style.values[i] && own > cascade->ranks[i]) {
            cascade->style.values[i] = declarations->style.values[i];
            cascade->ranks[i] = own;
        }
    }
}

static void cascade_add_rules(Cascade *cascade, const StyleSheet *sheet, uint64_t key,
                              const CssElement *element) {
    const GArray *rules = g_hash_table_lookup(sheet->rules, &key);
    for (guint i = 0; rules && i < rules->len; i++) {
        const Rule *rule = &g_array_index(rules, Rule, i);
        if (matches(rule->compounds, rule->count - 1, element, &(int){0}))
            cascade_add(cascade, &rule->declarations, rule->rank);
    }
}

CssStyle css_style(const StyleSheet *sheet, const CssElement *element, const char *attribute) {
    Cascade cascade = {0};
    cascade_add_rules(&cascade, sheet, 0, element);
    cascade_add_rules(&cascade, sheet, element->name, element);
    if (element->id)
        cascade_add_rules(&cascade, sheet, element->id, element);
    for (int i = 0; i < element->class_count; i++)
        cascade_add_rules(&cascade, sheet, element->classes[i], element);
    if (attribute) {
        g_autofree char *copy = without_comments(attribute);
        Declarations declarations = parse_declarations(copy);
        cascade_add(&cascade, &declarations, RANK_ATTRIBUTE);
    }
    return cascade.style;
}
