/* The global functions, and the methods of strings and dicts. */
#include <locale.h>
#include <string.h>
#include <time.h>
#include <unicode/uchar.h>

#include "base/utf8.h"
#include "engine/text/jinja/value.h"

enum { MAX_RANGE = 100000, MAX_SHOWN_BYTES = 200, MAX_DATE_BYTES = 128 };

typedef JinjaValue Value;

bool jinja_bind(JinjaRun *run, JinjaArguments arguments, const char *const *names, Value *bound) {
    uint64_t given = 0;
    for (size_t i = 0; i < arguments.count; i++) {
        const char *keyword = arguments.keywords[i];
        size_t at = 0;
        while (names[at] && (keyword ? strcmp(names[at], keyword) != 0 : at < i))
            at++;
        if (!names[at] || given >> at & 1)
            jinja_fail(run, "argument %zu of this call is not supported", i + 1);
        else
            bound[at] = arguments.values[i];
        given |= UINT64_C(1) << at;
    }
    return !run->failed;
}

static bool is_string(JinjaRun *run, Value value) {
    if (value.type != V_STRING)
        jinja_misuse(run, "use as a string", value);
    return !run->failed;
}

static Value range(JinjaRun *run, JinjaArguments arguments) {
    Value given[] = {JINJA_UNDEFINED, JINJA_UNDEFINED, jinja_integer(1)};
    jinja_bind(run, arguments, (const char *[]){"", "", "", NULL}, given);
    if (arguments.count == 1) {
        given[1] = given[0];
        given[0] = jinja_integer(0);
    }
    for (size_t i = 0; i < 3; i++)
        if (!jinja_is_number(given[i]) || given[i].number != (int32_t)given[i].number)
            return jinja_misuse(run, "this range", given[i]);
    int64_t start = given[0].number, step = given[2].number;
    int64_t count = step ? (given[1].number - start + step + (step < 0 ? 1 : -1)) / step : 0;
    if (step == 0 || count > MAX_RANGE)
        return jinja_fail(run, "a range has over %d items", MAX_RANGE);
    Value numbers = jinja_collection(run, V_VIEW, count > 0 ? (size_t)count : 0);
    for (size_t i = 0; i < numbers.count; i++)
        numbers.items[i] = jinja_integer(start + (int64_t)i * step);
    return numbers;
}

static Value dict(JinjaRun *run, JinjaArguments arguments) {
    Value made = {.type = V_DICT};
    for (size_t i = 0; i < arguments.count; i++) {
        const char *keyword = arguments.keywords[i];
        Value value = arguments.values[i];
        if (keyword)
            jinja_put(run, &made, jinja_string(keyword, strlen(keyword)), value);
        else if (i > 0 || value.type != V_DICT)
            return jinja_misuse(run, "making a dict", value);
        for (size_t k = 0; !keyword && k < value.count && !run->failed; k++)
            jinja_put(run, &made, value.items[2 * k], value.items[2 * k + 1]);
    }
    return made;
}

static Value format_date(JinjaRun *run, Value format) {
    static const struct tm DAY = {.tm_year = 2026 - 1900, .tm_mday = 1, .tm_wday = 4};
    char pattern[MAX_DATE_BYTES] = {0}, *text = jinja_allocate(run, 4, MAX_DATE_BYTES);
    if (!text || format.count >= sizeof pattern)
        return jinja_fail(run, "this format of a date is not supported");
    memcpy(pattern, format.text, format.count);
    for (const char *at = pattern; (at = strchr(at, '%')); at += 2)
        if (!at[1] || !strchr("aAbBdeFHIjmMpSTyY%", at[1 + (at[1] == '-')]))
            return jinja_fail(run, "this format of a date is not supported");
    locale_t plain = newlocale(LC_ALL_MASK, "C", NULL);
    if (!plain)
        return jinja_keep(run, &(Buffer){.failed = true});
    size_t length = strftime_l(text, 4 * (size_t)MAX_DATE_BYTES, pattern, &DAY, plain);
    freelocale(plain);
    return jinja_string(text, length);
}

Value jinja_function(const char *name) {
    static const char *const NAMES[] = {"range", "dict", "namespace", "strftime_now",
                                        "raise_exception"};
    for (size_t i = 0; i < sizeof NAMES / sizeof *NAMES; i++)
        if (strcmp(name, NAMES[i]) == 0)
            return (Value){V_FUNCTION, .text = NAMES[i]};
    return (Value){V_UNDEFINED, strlen(name), .text = name};
}

Value jinja_call_function(JinjaRun *run, const char *name, JinjaArguments arguments) {
    if (strcmp(name, "range") == 0)
        return range(run, arguments);
    if (strcmp(name, "dict") == 0)
        return dict(run, arguments);
    if (strcmp(name, "namespace") == 0)
        return jinja_wrap(run, V_NAMESPACE, dict(run, arguments), JINJA_UNDEFINED);
    Value text = JINJA_UNDEFINED;
    if (!jinja_bind(run, arguments, (const char *[]){"", NULL}, &text) || !is_string(run, text))
        return JINJA_UNDEFINED;
    if (strcmp(name, "strftime_now") == 0)
        return format_date(run, text);
    /* The message goes to a terminal, so it is kept to printable ASCII. */
    char shown[MAX_SHOWN_BYTES + 1] = {0};
    for (size_t i = 0; i < text.count && i < MAX_SHOWN_BYTES; i++)
        shown[i] = (char)(text.text[i] >= ' ' && text.text[i] <= '~' ? text.text[i] : ' ');
    return jinja_fail(run, "it raises \"%s\"", shown);
}

static Value strip(JinjaRun *run, Value text, Value set, bool left, bool right) {
    size_t start = 0, end = text.count;
    if (set.type == V_NONE) {
        start = left ? jinja_leading_space(text.text, end) : 0;
        end -= right ? jinja_trailing_space(text.text + start, end - start) : 0;
    } else if (is_string(run, set) && jinja_spend(run, text.count * set.count)) {
        size_t first = text.count, last = 0;
        for (size_t at = 0, next = 0; at < text.count; at = next) {
            utf8_next(text.text, text.count, &next);
            if (!memmem(set.text, set.count, text.text + at, next - at)) {
                first = at < first ? at : first;
                last = next;
            }
        }
        start = left ? first : 0;
        end = right ? last : end;
    }
    return jinja_string(text.text + start, end > start ? end - start : 0);
}

/* Cuts the next part off `rest`; false if it is the last. */
static bool cut(Value *rest, Value separator, Value *part) {
    size_t at = 0, skipped = separator.count;
    if (separator.type == V_STRING) {
        const char *found = memmem(rest->text, rest->count, separator.text, separator.count);
        at = found ? (size_t)(found - rest->text) : rest->count;
    } else {
        while (at < rest->count &&
               !(skipped = jinja_leading_space(rest->text + at, rest->count - at)))
            utf8_next(rest->text, rest->count, &at);
    }
    if (at == rest->count)
        return false;
    *part = jinja_string(rest->text, at);
    *rest = jinja_string(rest->text + at + skipped, rest->count - at - skipped);
    return true;
}

static Value split(JinjaRun *run, Value text, Value separator, Value most) {
    bool at_spaces = separator.type == V_NONE;
    if (!jinja_is_number(most) || (!at_spaces && (!is_string(run, separator) || !separator.count)))
        return jinja_fail(run, "splitting with these arguments is not supported");
    text = at_spaces ? strip(run, text, separator, true, false) : text;
    size_t cuts = 0;
    for (Value rest = text, part; (int64_t)cuts != most.number && cut(&rest, separator, &part);)
        cuts++;
    Value parts = jinja_collection(run, V_LIST, cuts + 1);
    if (parts.count == 0)
        return parts;
    for (size_t i = 0; i < cuts; i++)
        cut(&text, separator, &parts.items[i]);
    parts.items[cuts] = text;
    parts.count -= at_spaces && text.count == 0;
    return parts;
}

static Value join(JinjaRun *run, Value separator, Value items) {
    Value list = jinja_iterate(run, items);
    Buffer text = {0};
    for (size_t i = 0; i < list.count && is_string(run, list.items[i]); i++) {
        if (i > 0)
            jinja_write(run, &text, separator);
        jinja_write(run, &text, list.items[i]);
    }
    return jinja_keep(run, &text);
}

static Value has_affix(JinjaRun *run, Value text, Value affix, bool at_end) {
    Value all = affix.type == V_TUPLE ? affix : (Value){V_TUPLE, 1, .items = &affix};
    for (size_t i = 0; i < all.count && is_string(run, all.items[i]); i++) {
        Value one = all.items[i];
        if (jinja_spend(run, 1 + one.count) && one.count <= text.count &&
            memcmp(text.text + (at_end ? text.count - one.count : 0), one.text, one.count) == 0)
            return jinja_boolean(true);
    }
    return jinja_boolean(false);
}

/* The first `raised` bytes become capitals, and the rest small letters. */
static Value change_case(JinjaRun *run, Value text, size_t raised) {
    char *changed = jinja_allocate(run, text.count, 1);
    if (!changed)
        return JINJA_UNDEFINED;
    memcpy(changed, text.text, text.count);
    for (size_t at = 0, next = 0; at < text.count; at = next) {
        int32_t letter = utf8_next(text.text, text.count, &next);
        if (letter < 0x80)
            changed[at] = (char)(at < raised ? u_toupper(letter) : u_tolower(letter));
        else if (u_hasBinaryProperty(letter, UCHAR_CHANGES_WHEN_CASEMAPPED))
            return jinja_fail(run, "changing the case of letters outside ASCII is not supported");
    }
    return jinja_string(changed, text.count);
}

static Value unknown_method(JinjaRun *run, Value name) {
    return jinja_fail(run, "the method '%.*s' is not supported", (int)name.count, name.text);
}

static Value string_method(JinjaRun *run, Value text, Value name, JinjaArguments arguments) {
    Value given[] = {{.type = V_NONE}, jinja_integer(-1), jinja_integer(-1)};
    if (jinja_is_text(name, "split"))
        return jinja_bind(run, arguments, (const char *[]){"sep", "maxsplit", NULL}, given)
                   ? split(run, text, given[0], given[1])
                   : JINJA_UNDEFINED;
    if (jinja_is_text(name, "replace"))
        return jinja_bind(run, arguments, (const char *[]){"", "", "", NULL}, given) &&
                       is_string(run, given[0]) && is_string(run, given[1])
                   ? join(run, given[1], split(run, text, given[0], given[2]))
                   : JINJA_UNDEFINED;
    bool upper = jinja_is_text(name, "upper"), lower = jinja_is_text(name, "lower");
    if (arguments.count == 0 && (upper || lower || jinja_is_text(name, "capitalize")))
        return change_case(run, text, upper ? text.count : !lower);
    if (!jinja_bind(run, arguments, (const char *[]){"", NULL}, given))
        return JINJA_UNDEFINED;
    bool left = jinja_is_text(name, "lstrip"), right = jinja_is_text(name, "rstrip");
    if (left || right || jinja_is_text(name, "strip"))
        return strip(run, text, given[0], !right, !left);
    if (jinja_is_text(name, "startswith") || jinja_is_text(name, "endswith"))
        return has_affix(run, text, given[0], *name.text == 'e');
    return jinja_is_text(name, "join") ? join(run, text, given[0]) : unknown_method(run, name);
}

static Value dict_method(JinjaRun *run, Value dict, Value name, JinjaArguments arguments) {
    if (jinja_is_text(name, "get") && arguments.count > 0) {
        Value given[] = {JINJA_UNDEFINED, {.type = V_NONE}};
        jinja_bind(run, arguments, (const char *[]){"", "", NULL}, given);
        const Value *found = jinja_find(run, dict, given[0]);
        return found ? *found : given[1];
    }
    bool keys = jinja_is_text(name, "keys"), values = jinja_is_text(name, "values");
    if (arguments.count > 0 || (!keys && !values && !jinja_is_text(name, "items")))
        return unknown_method(run, name);
    Value view = jinja_collection(run, V_VIEW, dict.count);
    for (size_t i = 0; i < view.count; i++) {
        Value *pair = &dict.items[2 * i];
        view.items[i] = keys || values ? pair[values] : (Value){V_TUPLE, 2, .items = pair};
    }
    return view;
}

Value jinja_call_method(JinjaRun *run, Value object, Value name, JinjaArguments arguments) {
    if (!jinja_spend(run, object.count))
        return JINJA_UNDEFINED;
    if (object.type == V_STRING)
        return string_method(run, object, name, arguments);
    return object.type == V_DICT ? dict_method(run, object, name, arguments)
                                 : unknown_method(run, name);
}
