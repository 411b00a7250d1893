/* Arithmetic, comparison, attributes, items and slices. */
#include <string.h>

#include "engine/text/jinja/value.h"

typedef JinjaValue Value;

static Value calculate(JinjaRun *run, const char *sign, int64_t a, int64_t b) {
    int64_t result = 0;
    bool is_remainder = *sign == '%', overflows = false;
    if (is_remainder || strcmp(sign, "//") == 0) {
        if (b == 0 || a == INT64_MIN)
            return jinja_fail(run, "cannot divide these numbers");
        bool is_rounded_up = a % b != 0 && (a < 0) != (b < 0);
        result = is_remainder ? a % b + (is_rounded_up ? b : 0) : a / b - is_rounded_up;
    } else if (*sign == '/' || sign[1]) {
        return jinja_fail(run, "the operator %s is not supported", sign);
    } else {
        overflows = *sign == '+'   ? __builtin_add_overflow(a, b, &result)
                    : *sign == '-' ? __builtin_sub_overflow(a, b, &result)
                                   : __builtin_mul_overflow(a, b, &result);
    }
    return overflows ? jinja_fail(run, "integers over 64 bits are not supported")
                     : jinja_integer(result);
}

static Value concatenate(JinjaRun *run, Value a, Value b) {
    if (a.type == V_STRING) {
        char *text = jinja_allocate(run, a.count + b.count, 1);
        if (!text)
            return JINJA_UNDEFINED;
        memcpy(mempcpy(text, a.text, a.count), b.text, b.count);
        return jinja_string(text, a.count + b.count);
    }
    Value both = jinja_collection(run, a.type, a.count + b.count);
    for (size_t i = 0; i < both.count; i++)
        both.items[i] = i < a.count ? a.items[i] : b.items[i - a.count];
    return both;
}

static Value repeat(JinjaRun *run, Value text, int64_t times) {
    Buffer all = {0};
    for (int64_t i = 0; i < times && jinja_spend(run, 1); i++)
        jinja_write(run, &all, text);
    return jinja_keep(run, &all);
}

static bool contains(JinjaRun *run, Value whole, Value part) {
    if (whole.type == V_DICT)
        return jinja_find(run, whole, part);
    if (whole.type == V_STRING && part.type == V_STRING)
        return jinja_spend(run, whole.count) &&
               memmem(whole.text, whole.count, part.text, part.count);
    if (whole.type == V_STRING)
        jinja_misuse(run, "a search in a string", part);
    Value list = jinja_iterate(run, whole);
    for (size_t i = 0; i < list.count; i++) {
        if (!jinja_equal(run, list.items[i], part))
            continue;
        if (whole.type == V_ITERATOR)
            whole.items[0] = (Value){V_LIST, list.count - i - 1, .items = list.items + i + 1};
        return true;
    }
    return false;
}

static Value compare(JinjaRun *run, const char *sign, Value a, Value b) {
    int order = 0;
    if (jinja_is_number(a) && jinja_is_number(b))
        order = (a.number > b.number) - (a.number < b.number);
    else if (a.type == V_STRING && b.type == V_STRING && jinja_spend(run, a.count))
        order = bytes_compare(a.text, a.count, b.text, b.count);
    else
        return jinja_misuse(run, sign, a.type == V_UNDEFINED ? a : b);
    return jinja_boolean(order == 0 ? sign[1] == '=' : (order < 0) == (*sign == '<'));
}

Value jinja_binary(JinjaRun *run, const char *sign, Value a, Value b) {
    if (*sign == '=' || *sign == '!')
        return jinja_boolean(jinja_equal(run, a, b) == (*sign == '='));
    if (*sign == '<' || *sign == '>')
        return compare(run, sign, a, b);
    if (strcmp(sign, "in") == 0)
        return jinja_boolean(contains(run, b, a));
    if (*sign == '~')
        return concatenate(run, jinja_text(run, a), jinja_text(run, b));
    if (jinja_is_number(a) && jinja_is_number(b))
        return calculate(run, sign, a.number, b.number);
    if (*sign == '+' && a.type == b.type && a.type >= V_STRING && a.type <= V_TUPLE)
        return concatenate(run, a, b);
    if (strcmp(sign, "*") == 0 && a.type == V_STRING && jinja_is_number(b))
        return repeat(run, a, b.number);
    return jinja_misuse(run, sign, a.type == V_UNDEFINED || b.type == V_STRING ? a : b);
}

/* Python's attributes hide a dict's keys, whether or not we can call them. */
static bool has_method(Value object, Value name) {
    const char *names =
        object.type == V_DICT    ? "copy fromkeys get items keys values "
        : object.type == V_LIST  ? "copy count index "
        : object.type == V_TUPLE ? "count index "
        : object.type == V_LOOP  ? "changed cycle "
        : object.type == V_STRING
            ? "capitalize casefold center count encode endswith expandtabs find format format_map "
              "index isalnum isalpha isascii isdecimal isdigit isidentifier islower isnumeric "
              "isprintable isspace istitle isupper join ljust lower lstrip maketrans partition "
              "removeprefix removesuffix replace rfind rindex rjust rpartition rsplit rstrip split "
              "splitlines startswith strip swapcase title translate upper zfill "
            : "";
    for (size_t length; (length = strcspn(names, " ")) > 0; names += length + 1)
        if (length == name.count && memcmp(names, name.text, length) == 0)
            return true;
    return false;
}

static Value loop_attribute(Value loop, Value name) {
    Value list = loop.items[0];
    int64_t index = loop.items[1].number, count = (int64_t)list.count;
    const struct {
        const char *name;
        Value value;
    } attributes[] = {
        {"index0", jinja_integer(index)},
        {"index", jinja_integer(index + 1)},
        {"first", jinja_boolean(index == 0)},
        {"last", jinja_boolean(index + 1 == count)},
        {"length", jinja_integer(count)},
        {"revindex", jinja_integer(count - index)},
        {"revindex0", jinja_integer(count - index - 1)},
        {"depth", jinja_integer(1)},
        {"depth0", jinja_integer(0)},
        {"previtem", index > 0 ? list.items[index - 1] : JINJA_UNDEFINED},
        {"nextitem", index + 1 < count ? list.items[index + 1] : JINJA_UNDEFINED},
    };
    for (size_t i = 0; i < sizeof attributes / sizeof *attributes; i++)
        if (jinja_is_text(name, attributes[i].name))
            return attributes[i].value;
    return JINJA_UNDEFINED;
}

Value jinja_attribute(JinjaRun *run, Value object, Value name) {
    if (object.type == V_UNDEFINED)
        return jinja_misuse(run, "an attribute", object);
    if (has_method(object, name))
        return jinja_wrap(run, V_METHOD, object, name);
    if (object.type == V_LOOP)
        return loop_attribute(object, name);
    Value members = object.type == V_NAMESPACE ? object.items[0] : object;
    const Value *found = members.type == V_DICT ? jinja_find(run, members, name) : NULL;
    return found ? *found : (Value){V_UNDEFINED, name.count, .text = name.text};
}

Value jinja_item(JinjaRun *run, Value object, Value key) {
    const Value *found = object.type == V_DICT ? jinja_find(run, object, key) : NULL;
    if (found)
        return *found;
    if (key.type == V_STRING)
        return jinja_attribute(run, object, key);
    if (object.type == V_UNDEFINED || object.type == V_VIEW)
        return jinja_misuse(run, "an index", object);
    if (!jinja_is_number(key) || object.type < V_STRING || object.type > V_TUPLE)
        return JINJA_UNDEFINED;
    Value list = object.type == V_STRING ? jinja_iterate(run, object) : object;
    int64_t index = key.number < 0 ? key.number + (int64_t)list.count : key.number;
    return index >= 0 && index < (int64_t)list.count ? list.items[index] : JINJA_UNDEFINED;
}

static int64_t clamp_bound(Value bound, int64_t absent, int64_t count, bool is_backward) {
    if (bound.type == V_NONE)
        return absent;
    int64_t index = bound.number < 0 ? bound.number + count : bound.number;
    return index < 0 ? -(int64_t)is_backward : index >= count ? count - is_backward : index;
}

Value jinja_slice(JinjaRun *run, Value object, const Value bounds[3]) {
    if (object.type < V_STRING || object.type > V_TUPLE)
        return jinja_misuse(run, "a slice", object);
    for (size_t i = 0; i < 3; i++)
        if (bounds[i].type != V_NONE && !jinja_is_number(bounds[i]))
            return jinja_misuse(run, "use as a slice's bound", bounds[i]);
    int64_t step = bounds[2].type == V_NONE ? 1 : bounds[2].number;
    if (step == 0 || step > INT32_MAX || step < INT32_MIN)
        return jinja_fail(run, "this step of a slice is not supported");
    Value list = jinja_iterate(run, object);
    int64_t count = (int64_t)list.count;
    int64_t at = clamp_bound(bounds[0], step < 0 ? count - 1 : 0, count, step < 0);
    int64_t stop = clamp_bound(bounds[1], step < 0 ? -1 : count, count, step < 0);
    Value part = jinja_collection(run, object.type, list.count);
    for (part.count = 0; !run->failed && (step < 0 ? at > stop : at < stop); at += step)
        part.items[part.count++] = list.items[at];
    if (object.type != V_STRING)
        return part;
    Buffer text = {0};
    for (size_t i = 0; i < part.count; i++)
        jinja_write(run, &text, part.items[i]);
    return jinja_keep(run, &text);
}
