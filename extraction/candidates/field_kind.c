/* Reads a field's kind from its format, its name and its description. */
#include "extraction/candidates/field_kind.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

static const char *const DATE_NAMES[] = {"date",  "dates", "dated",    "datum",
                                         "fecha", "dob",   "deadline", NULL};
static const char *const TIME_NAMES[] = {"time", "range", "period", "format", "type", NULL};
static const char *const AMOUNT_NAMES[] = {
    "total", "subtotal", "amount", "price", "cost",  "fee",     "tax",  "vat",     "net",
    "gross", "balance",  "betrag", "summe", "preis", "montant", "prix", "importe", NULL};
static const char *const COUNT_NAMES[] = {
    "rate",  "percent", "percentage", "pct",    "count", "quantity", "qty",  "number", "items",
    "pages", "hours",   "days",       "weight", "id",    "code",     "year", NULL};
static const char *const CURRENCY_NAMES[] = {"currency", "ccy", "devise", "moneda", NULL};
static const char *const SYMBOL_NAMES[] = {"symbol", "sign", "name", NULL};
static const char *const WHOLE_NAMES[] = {"name",  "names", "full", "amount", "total",
                                          "gross", "date",  "time", "number", "no",
                                          "nr",    "num",   "id",   NULL};
static const char *const AS_PRINTED[] = {
    "as printed", "as written", "as it appears", "as shown", "as first written", "verbatim", NULL};
static const char *const AS_NAME[] = {"name of", "names of", "'s name", NULL};
static const char *const AS_ISO[] = {"YYYY-MM-DD", "ISO 8601",   "ISO-8601",
                                     "ISO date",   "ISO format", NULL};
static const char *const AS_CODE[] = {"ISO", "code", NULL};
static const char *const NEGATIONS[] = {"not",     "no",     "non", "never", "without", "rather",
                                        "instead", "unless", "don", "avoid", NULL};
static const char *const AS_REWORKED[] = {"translat", "in English", "convert",   "calculat",
                                          "comput",   "normali",    "abbreviat", NULL};
static const char *const OTHER_SPELLING[] = {"YY", "MM", "yy", NULL};

static const char *const IDENTIFIER_NAMES[] = {
    "number",    "numbers", "no",  "nr",     "num",        "id",     "ids",    "ref",
    "reference", "code",    "sku", "serial", "identifier", "nummer", "numero", NULL};
static const char *const PREFIXES[] = {"#", "№", "prefix", "hash", "number sign", NULL};
static const char *const KEEPING[] = {"with", "include", "includes", "including", "incl",
                                      "keep", "keeping", "retain",   "preserve",  NULL};
static const char *const DROPPING[] = {"after", "strip",   "stripped", "remove",   "removed",
                                       "omit",  "omitted", "exclude",  "excluded", "excluding",
                                       "drop",  "dropped", "ignore",   "ignoring", NULL};
static const char *const DENIALS[] = {"not", "never", "without", "don", NULL};
static const char *const NO_PREFIX[] = {
    "digits only", "only the digits", "only digits",  "last ",   "numeric part", "no prefix",
    "no #",        "no leading",      "not included", "removed", "stripped",     "omitted",
    NULL};
/* Stems, and whole words, that speak of a scale. */
static const char *const SCALE_STEMS[] = {
    "thousand", "million", "millón", "millon",  "milion",    "miljo",    "milhõ",      "billion",
    "milliard", "lakh",    "crore",  "tausend", "millier",   "$m",       "$k",         "$b",
    "€m",       "£m",      "m€",     "k€",      "t€",        "'000",     "万",         "億",
    "亿",       "千円",    "млн",    "тыс",     "\"scale\"", "_scale\"", "multiplier", NULL};
static const char *const SCALE_WORDS[] = {"mn",   "mio",  "mln",  "mrd",  "bn",   "tsd",  "teur",
                                          "keur", "meur", "kusd", "musd", "msek", "tsek", NULL};
static const char *const SCALE_LETTERS[] = {"k", "m", "mm", "b", "cr", NULL};
static const char *const WHOLE_UNITS[] = {
    "in whole",  "in full",       "full amount",      "full number",  "full value",
    "in actual", "not thousands", "not in thousands", "not millions", "not in millions",
    NULL};
static const char *const MONEY_NAMES[] = {
    "revenue", "revenues",    "sales", "income", "profit",  "loss",     "salary", "budget",
    "assets",  "liabilities", "debt",  "loan",   "capital", "expenses", "umsatz", NULL};
static const char *const RATIO_NAMES[] = {"per",    "eps",  "ratio", "margin", "years",
                                          "months", "term", "age",   NULL};

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* Words of a name end at anything but a letter, and before a capital that follows a small one. */
static size_t word_length(const char *name) {
    const unsigned char *at = (const unsigned char *)name;
    size_t length = 0;
    while (isalpha(at[length]) && !(length > 0 && isupper(at[length]) && islower(at[length - 1])))
        length++;
    return length;
}

static bool is_among(const char *word, size_t length, const char *const *words) {
    for (; length > 0 && *words; words++)
        if ((*word | ' ') == **words && strncasecmp(word, *words, length) == 0 && !(*words)[length])
            return true;
    return false;
}

static bool name_has(const char *name, const char *const *words) {
    for (size_t length; *name; name += length + (length == 0))
        if (is_among(name, length = word_length(name), words))
            return true;
    return false;
}

static bool name_has_only(const char *name, const char *const *words, const char *const *more) {
    for (size_t length; *name; name += length + (length == 0)) {
        length = word_length(name);
        if (length > 0 ? !is_among(name, length, words) && !is_among(name, length, more)
                       : !strchr("_- ", *name))
            return false;
    }
    return true;
}

static bool is_named(const Slot *slot, const char *const *words, const char *const *unless) {
    return (name_has(slot->key, words) || name_has(slot->title, words)) &&
           !name_has(slot->key, unless);
}

/* Whether the clause has one of the words before `at`. */
static bool is_led_by(const char *text, const char *at, const char *const *words) {
    char clause[80];
    const char *start = at;
    while (start > text && (size_t)(at - start) + 1 < sizeof clause &&
           !strchr(",;.:()\n", start[-1]))
        start--;
    *(char *)mempcpy(clause, start, (size_t)(at - start)) = '\0';
    return name_has(clause, words);
}

/* As in "not in ISO format". */
static bool is_denied(const char *text, const char *at) {
    return is_led_by(text, at, NEGATIONS);
}

static bool says(const Slot *slot, const char *const *phrases) {
    for (; *phrases; phrases++)
        for (const char *at = slot->description; (at = strcasestr(at, *phrases)); at++)
            if (!is_denied(slot->description, at))
                return true;
    return false;
}

PrefixRule field_prefix_rule(const Slot *slot) {
    const char *text = slot->description;
    bool is_asked = false, is_refused = slot->is_enum;
    for (const char *const *mention = PREFIXES; *mention; mention++)
        for (const char *at = text; (at = strcasestr(at, *mention)); at++) {
            bool denies = is_led_by(text, at, DENIALS), drops = is_led_by(text, at, DROPPING);
            is_refused |= denies != drops;
            is_asked |= denies || is_led_by(text, at, KEEPING);
        }
    if (is_refused || says(slot, NO_PREFIX))
        return PREFIX_UNSAID;
    if (is_asked)
        return PREFIX_ASKED;
    return says(slot, AS_PRINTED) && is_named(slot, IDENTIFIER_NAMES,
                                              WORDS("of", "postal", "zip", "pin", "phone", "fax"))
               ? PREFIX_AS_PRINTED
               : PREFIX_UNSAID;
}

bool text_asks_for_scale(const char *text) {
    for (const char *const *stem = SCALE_STEMS; *stem; stem++)
        for (const char *at = text; (at = strcasestr(at, *stem)); at++) {
            const char *rest = at + strlen(*stem);
            rest += strspn(rest, "s' -");
            if (!is_denied(text, at) && strncasecmp(rest, "eparator", strlen("eparator")) != 0)
                return true;
        }
    return name_has(text, SCALE_WORDS);
}

Units field_units(const Slot *slot) {
    if (name_has(slot->key, SCALE_LETTERS) || text_asks_for_scale(slot->key) ||
        text_asks_for_scale(slot->description) || says(slot, AS_PRINTED) ||
        strcasestr(slot->description, "not multipl") || strcasestr(slot->description, "not scale"))
        return UNITS_OWN;
    if (says(slot, WHOLE_UNITS))
        return UNITS_WHOLE;
    bool is_money =
        is_named(slot, AMOUNT_NAMES, COUNT_NAMES) || is_named(slot, MONEY_NAMES, COUNT_NAMES);
    return is_money && !name_has(slot->key, RATIO_NAMES) ? UNITS_MONEY : UNITS_UNSAID;
}

static bool spells_out_a_format(const Slot *slot) {
    for (const char *const *part = OTHER_SPELLING; *part; part++) {
        const char *at = strstr(slot->description, *part);
        if (at && !is_denied(slot->description, at))
            return true;
    }
    return false;
}

/* The "name" of a vendor stands for the vendor, but the "company" of an address is a part of it. */
static bool has_name(const NameRule *rule, const char *name, const Slot *slot) {
    return name_has(name, rule->heads) && name_has_only(name, rule->heads, rule->extras) &&
           (name_has(slot->key, rule->heads) || name_has(slot->key, WHOLE_NAMES)) &&
           (!*rule->needs || name_has(name, rule->needs) ||
            name_has(slot->description, rule->needs));
}

const Scorer *field_role(const ExtractProfile *profile, const Slot *slot, const char *parent,
                         bool *is_printed) {
    char whole[128]; /* "name" within "vendor" is "vendor name" */
    *is_printed = !says(slot, AS_REWORKED);
    if (!*is_printed || slot->is_enum)
        return NULL;
    if (!parent || snprintf(whole, sizeof whole, "%s %s", parent, slot->key) >= (int)sizeof whole)
        *whole = '\0';
    bool is_ruled_out = false;
    for (int is_alone = 0; is_alone <= 1; is_alone++)
        for (size_t i = 0; i < profile->roles.count; i++) {
            const Scorer *role = &profile->roles.items[i];
            for (const NameRule *rule = role->rules; rule && rule < role->rules + role->rule_count;
                 rule++) {
                if ((is_alone && !rule->is_nested) ||
                    !has_name(rule, is_alone ? slot->key : whole, slot))
                    continue;
                if (!says(slot, rule->unless))
                    return role;
                is_ruled_out = true;
            }
        }
    *is_printed = !is_ruled_out;
    return NULL;
}

static const char *const VALUE_NAMES[] = {"", "text", "number", "date", "option"};

const char *value_type_name(ValueType value_type) {
    return VALUE_NAMES[value_type];
}

ValueType scorer_value_type(const Scorer *scorer) {
    ValueType value_type = scorer ? VALUE_OPTION : VALUE_ANY;
    while (value_type != VALUE_ANY && strcmp(scorer->kind, VALUE_NAMES[value_type]) != 0)
        value_type--;
    return value_type;
}

ValueType kind_value_type(FieldKind kind) {
    static const ValueType TYPES[FIELD_KINDS] = {
        [FIELD_ISO_DATE] = VALUE_DATE, [FIELD_PRINTED_DATE] = VALUE_DATE, [FIELD_DATE] = VALUE_DATE,
        [FIELD_NUMBER] = VALUE_NUMBER, [FIELD_AMOUNT] = VALUE_NUMBER,     [FIELD_COPY] = VALUE_TEXT,
        [FIELD_OPTION] = VALUE_OPTION};
    return TYPES[kind];
}

static FieldKind string_kind(const Slot *slot, ValueType value_type) {
    if (*slot->format)
        return strcmp(slot->format, "date") == 0 ? FIELD_ISO_DATE : FIELD_OTHER;
    if (value_type == VALUE_TEXT)
        return FIELD_COPY;
    if (value_type == VALUE_DATE || is_named(slot, DATE_NAMES, TIME_NAMES)) {
        if (says(slot, AS_ISO))
            return says(slot, AS_PRINTED) ? FIELD_DATE : FIELD_ISO_DATE;
        if (spells_out_a_format(slot))
            return FIELD_OTHER;
        return says(slot, AS_PRINTED) ? FIELD_PRINTED_DATE : FIELD_DATE;
    }
    if (is_named(slot, CURRENCY_NAMES, SYMBOL_NAMES) && !says(slot, AS_PRINTED) &&
        (slot->has_pattern || says(slot, AS_CODE)))
        return FIELD_CURRENCY;
    bool is_name = says(slot, AS_NAME) && !says(slot, AS_REWORKED);
    return is_name || says(slot, AS_PRINTED) || field_prefix_rule(slot) ? FIELD_COPY : FIELD_OTHER;
}

FieldKind field_kind(const Slot *slot, ValueType value_type, char first) {
    if (slot->is_enum)
        return FIELD_OTHER;
    if (first == '"' && slot->types & TYPE_STRING)
        return string_kind(slot, value_type);
    /* A number may also come in quotes or brackets, or with a sign that is not ASCII. */
    bool starts_number = (first && strchr("0123456789-(\"", first)) || first & 0x80;
    if (!starts_number || !(slot->types & TYPE_INTEGER))
        return FIELD_OTHER;
    return slot->types & TYPE_NUMBER && is_named(slot, AMOUNT_NAMES, COUNT_NAMES) ? FIELD_AMOUNT
                                                                                  : FIELD_NUMBER;
}
