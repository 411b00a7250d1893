/* Parses style rules, and finds those that win for an element. */
#include "document/reader/markup/css.h"

#include <glib.h>
#include <stdio.h>
#include <string.h>
#include <xxhash.h>

#include "document/reader/markup/css_declarations.h"

/* Rules past these limits are ignored, so that an element takes a bounded time. */
enum {
    MAX_COMPOUNDS = 6,
    MAX_COMPOUND_CLASSES = 4,
    MAX_RULES_PER_KEY = 64,
    MAX_ANCESTOR_STEPS = 64,
};

/* A declaration's rank is the sum of these, and of its rule's place in the sheet. */
static const uint64_t RANK_NAME = 1ULL << 32, RANK_CLASS = 1ULL << 40, RANK_ID = 1ULL << 48,
                      RANK_ATTRIBUTE = 1ULL << 56, RANK_IMPORTANT = 1ULL << 57;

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
    bool has_unknown_colours;
};

static uint64_t hash_name(const char *name, size_t length, char kind) {
    return XXH3_64bits_withSeed(name, length, (unsigned char)kind) | 1;
}

static size_t name_length(const char *at) {
    size_t length = 0;
    while (g_ascii_isalnum(at[length]) || at[length] == '-' || at[length] == '_' ||
           (unsigned char)at[length] >= 0x80)
        length++;
    return length;
}

static uint64_t hash_attribute(const char *name, size_t length, const char *value) {
    return hash_name(name, length, '[') + (value ? 2 * hash_name(value, strlen(value), '=') : 0);
}

/* Each of these reads a selector's part after its first character, and moves *at past it. It
 * returns the part's hash, or 0 if the part is not followed. */

static uint64_t parse_name(char **at, char kind) {
    char *start = *at, *end = start;
    for (; name_length(*at) > 0 || (**at == '\\' && (*at)[1]); ++*at) {
        *at += **at == '\\';
        *end++ = **at;
    }
    return end > start ? hash_name(start, (size_t)(end - start), kind) : 0;
}

static uint64_t parse_attribute(char **at) {
    char *name = css_cut(at, "]");
    size_t length = name_length(name);
    if (name[length] != '=')
        return name[length] ? 0 : hash_attribute(name, length, NULL);
    char *value = name + length + 1;
    if (*value == '"' || *value == '\'') {
        const char quote[] = {*value++, '\0'};
        value[strcspn(value, quote)] = '\0';
    }
    return hash_attribute(name, length, value);
}

static uint64_t parse_place(char **at) {
    static const char NTH[] = "nth-child(";
    const char *start = *at;
    if (g_str_has_prefix(start, NTH)) {
        *at += strlen(NTH) + strspn(start + strlen(NTH), "0123456789");
        return **at == ')' ? hash_name(start, (size_t)(++*at - start), ':') : 0;
    }
    bool is_known = g_str_has_prefix(start, "first-child") || g_str_has_prefix(start, "last-child");
    return is_known ? parse_name(at, ':') : 0;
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
    for (at += *at == '*' ? 1 : length; *at && strchr(".#[:", *at);) {
        char kind = *at++;
        uint64_t hash = kind == '['   ? parse_attribute(&at)
                        : kind == ':' ? parse_place(&at)
                                      : parse_name(&at, kind);
        if (!hash ||
            (kind == '#' ? compound->id != 0 : compound->class_count == MAX_COMPOUND_CLASSES))
            return NULL;
        *(kind == '#' ? &compound->id : &compound->classes[compound->class_count++]) = hash;
        *rank += kind == '#' ? RANK_ID : RANK_CLASS;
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

static bool add_rule(StyleSheet *sheet, const Rule *rule) {
    const Compound *last = &rule->compounds[rule->count - 1];
    uint64_t key = last->id ? last->id : last->class_count ? last->classes[0] : last->name;
    GArray *rules = g_hash_table_lookup(sheet->rules, &key);
    if (!rules) {
        rules = g_array_new(false, false, sizeof(Rule));
        g_hash_table_insert(sheet->rules, g_memdup2(&key, sizeof key), rules);
    }
    return rules->len < MAX_RULES_PER_KEY && g_array_append_vals(rules, rule, 1);
}

/* Makes a rule for ::before or ::after one that gives its element that text, and nothing else. */
static bool take_pseudo_element(char *selector, Rule *rule) {
    bool is_before = g_str_has_suffix(selector, ":before");
    if (!is_before && !g_str_has_suffix(selector, ":after"))
        return false;
    char *colon = strrchr(selector, ':');
    colon[colon > selector && colon[-1] == ':' ? -1 : 0] = '\0';
    const uint32_t *values = rule->declarations.style.values;
    uint32_t content = values[CSS_DISPLAY] == DISPLAY_NONE || values[CSS_INVISIBLE] == CSS_YES
                           ? g_quark_from_static_string("")
                           : values[CSS_CONTENT];
    rule->declarations = (Declarations){0};
    rule->declarations.style.values[is_before ? CSS_BEFORE : CSS_AFTER] = content;
    return true;
}

static bool is_for_a_moment(const char *selector) {
    return strstr(selector, ":hover") || strstr(selector, ":focus") ||
           strstr(selector, ":active") || strstr(selector, ":selection");
}

static void add_rule_set(StyleSheet *sheet, char *selectors, char *block) {
    Declarations declarations = css_parse_declarations(block);
    if (memcmp(&declarations.style, &(CssStyle){0}, sizeof(CssStyle)) == 0)
        return;
    sheet->count++;
    const uint32_t *values = declarations.style.values;
    bool has_colour = values[CSS_INK] || values[CSS_BACKDROP] || values[CSS_PATTERNED];
    while (*selectors) {
        Rule rule = {.rank = sheet->count, .declarations = declarations};
        char *selector = css_cut(&selectors, ",");
        bool may_colour = has_colour && !is_for_a_moment(selector);
        bool is_pseudo = take_pseudo_element(selector, &rule);
        bool is_added = parse_selector(selector, &rule) && add_rule(sheet, &rule);
        sheet->has_unknown_colours |= may_colour && (is_pseudo || !is_added);
    }
}

bool css_media_applies(const char *query) {
    g_autofree char *lower = g_ascii_strdown(query, -1);
    for (char *rest = lower; *rest;) {
        const char *one = css_cut(&rest, ",");
        if (!strstr(one, "print") && !strstr(one, "not ") && !strstr(one, "speech") &&
            !strstr(one, "max-") && (!strchr(one, '(') || strstr(one, "(min-width")))
            return true;
    }
    return !*query;
}

static void add_rule_list(StyleSheet *sheet, char *text, bool is_in_media) {
    while (*(text += strspn(text, " \t\r\n\f"))) {
        bool has_block = *css_find_outside(text, *text == '@' ? "{;" : "{") == '{';
        char *prelude = css_cut(&text, *text == '@' ? "{;" : "{");
        sheet->has_unknown_colours |=
            g_str_has_prefix(prelude, "@import")
                ? !strstr(prelude, "font")
                : g_str_has_prefix(prelude, "@layer") || g_str_has_prefix(prelude, "@supports");
        if (!has_block)
            continue;
        char *block = css_cut(&text, "}");
        if (*prelude != '@')
            add_rule_set(sheet, prelude, block);
        else if (!is_in_media && g_ascii_strncasecmp(prelude, "@media", 6) == 0 &&
                 css_media_applies(prelude + 6))
            add_rule_list(sheet, block, true);
    }
}

void css_add_rules(StyleSheet *sheet, const char *text) {
    g_autofree char *copy = css_without_comments(text);
    add_rule_list(sheet, copy, false);
}

bool css_has_unknown_colours(const StyleSheet *sheet) {
    return sheet->has_unknown_colours;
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

static void add_class(CssElement *element, uint64_t hash) {
    if (element->class_count < MAX_ELEMENT_CLASSES)
        element->classes[element->class_count++] = hash;
}

void css_add_attribute(CssElement *element, const char *name, const char *value) {
    add_class(element, hash_attribute(name, strlen(name), NULL));
    add_class(element, hash_attribute(name, strlen(name), value));
}

void css_add_place(CssElement *element, size_t place, bool is_last) {
    char nth[32];
    add_class(element,
              hash_name(nth, (size_t)snprintf(nth, sizeof nth, "nth-child(%zu)", place), ':'));
    if (place == 1)
        add_class(element, hash_name("first-child", strlen("first-child"), ':'));
    if (is_last)
        add_class(element, hash_name("last-child", strlen("last-child"), ':'));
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
        g_autofree char *copy = css_without_comments(attribute);
        Declarations declarations = css_parse_declarations(copy);
        cascade_add(&cascade, &declarations, RANK_ATTRIBUTE);
    }
    return cascade.style;
}
