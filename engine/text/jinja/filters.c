/* Filters and tests. */
#include <string.h>

#include "base/utf8.h"
#include "engine/text/jinja/value.h"

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))
#define TEXT(literal) jinja_string(literal, sizeof(literal) - 1)

typedef JinjaValue Value;

static JinjaArguments after(JinjaArguments arguments, size_t skipped) {
    return (JinjaArguments){arguments.values + skipped, arguments.keywords + skipped,
                            arguments.count - skipped};
}

static Value unknown(JinjaRun *run, const char *kind, Value name) {
    name = jinja_text(run, name);
    return jinja_fail(run, "the %s '%.*s' is not supported, or not with these arguments", kind,
                      (int)name.count, name.text);
}

bool jinja_test(JinjaRun *run, Value name, Value value, JinjaArguments arguments) {
    static const char *const COMPARISONS[][2] = {
        {"eq", "=="}, {"equalto", "=="}, {"==", "=="}, {"ne", "!="}, {"!=", "!="},
        {"lt", "<"},  {"le", "<="},      {"gt", ">"},  {"ge", ">="}, {"in", "in"}};
    for (size_t i = 0; arguments.count == 1 && i < COUNT_OF(COMPARISONS); i++)
        if (jinja_is_text(name, COMPARISONS[i][0]))
            return jinja_truth(jinja_binary(run, COMPARISONS[i][1], value, arguments.values[0]));
    JinjaType type = value.type;
    const struct {
        const char *name;
        bool is_known, holds;
    } tests[] = {
        {"defined", true, type != V_UNDEFINED},
        {"undefined", true, type == V_UNDEFINED},
        {"none", true, type == V_NONE},
        {"string", true, type == V_STRING},
        {"mapping", true, type == V_DICT},
        {"boolean", true, type == V_BOOLEAN},
        {"true", true, type == V_BOOLEAN && value.number},
        {"false", true, type == V_BOOLEAN && !value.number},
        {"integer", true, type == V_INTEGER},
        {"number", true, jinja_is_number(value)},
        {"float", true, false},
        {"odd", jinja_is_number(value), jinja_is_number(value) && value.number % 2 != 0},
        {"even", jinja_is_number(value), jinja_is_number(value) && value.number % 2 == 0},
        {"sequence", type != V_VIEW, type == V_UNDEFINED || (type >= V_STRING && type <= V_DICT)},
        {"iterable", true,
         type == V_UNDEFINED || type == V_LOOP || (type >= V_STRING && type <= V_ITERATOR)},
    };
    for (size_t i = 0; arguments.count == 0 && i < COUNT_OF(tests); i++)
        if (jinja_is_text(name, tests[i].name) && tests[i].is_known)
            return tests[i].holds;
    return jinja_truth(unknown(run, "test", name));
}

static Value member(JinjaRun *run, Value item, Value name) {
    if (name.type == V_STRING && jinja_spend(run, name.count) && name.count > 0 &&
        (memchr(name.text, '.', name.count) || (*name.text >= '0' && *name.text <= '9')))
        return jinja_fail(run, "a path of attributes is not supported");
    return jinja_item(run, item, name);
}

/* These filters take any false value as an empty sequence. */
static Value items_of(JinjaRun *run, Value value) {
    return jinja_iterate(run, jinja_truth(value) ? value : JINJA_UNDEFINED);
}

static Value select_items(JinjaRun *run, Value value, JinjaArguments arguments, bool by_member,
                          bool wanted) {
    Value list = items_of(run, value), kept = jinja_collection(run, V_LIST, list.count);
    JinjaArguments test = after(arguments, by_member);
    kept.count = 0;
    for (size_t i = 0; i < list.count && !run->failed; i++) {
        Value subject = by_member ? member(run, list.items[i], arguments.values[0]) : list.items[i];
        if (wanted == (test.count > 0 ? jinja_test(run, test.values[0], subject, after(test, 1))
                                      : jinja_truth(subject)))
            kept.items[kept.count++] = list.items[i];
    }
    return jinja_wrap(run, V_ITERATOR, kept, JINJA_UNDEFINED);
}

static Value map(JinjaRun *run, Value value, JinjaArguments arguments) {
    Value name = JINJA_UNDEFINED;
    if (arguments.keywords[0])
        jinja_bind(run, arguments, (const char *[]){"attribute", NULL}, &name);
    Value list = items_of(run, value), mapped = jinja_collection(run, V_LIST, list.count);
    for (size_t i = 0; i < mapped.count && !run->failed; i++)
        mapped.items[i] = arguments.keywords[0] ? member(run, list.items[i], name)
                                                : jinja_filter(run, arguments.values[0],
                                                               list.items[i], after(arguments, 1));
    return jinja_wrap(run, V_ITERATOR, mapped, JINJA_UNDEFINED);
}

static void write_json(JinjaRun *run, Buffer *out, Value value) {
    if (!jinja_enter(run))
        return;
    bool is_dict = value.type == V_DICT;
    if (value.type == V_STRING) {
        Buffer quoted = {0};
        json_write_string(&quoted, value.text, value.count);
        jinja_write(run, out, jinja_keep(run, &quoted));
    } else if (value.type == V_NONE || value.type == V_BOOLEAN) {
        jinja_write(run, out,
                    value.type == V_NONE ? TEXT("null")
                    : value.number       ? TEXT("true")
                                         : TEXT("false"));
    } else if (value.type == V_INTEGER) {
        jinja_write(run, out, value);
    } else if (is_dict || value.type == V_LIST || value.type == V_TUPLE) {
        jinja_write(run, out, is_dict ? TEXT("{") : TEXT("["));
        for (size_t i = 0; i < value.count << is_dict && !run->failed; i++) {
            if (is_dict && i % 2 == 0 && value.items[i].type != V_STRING)
                jinja_misuse(run, "use as a key in JSON", value.items[i]);
            if (i > 0)
                jinja_write(run, out, is_dict && i % 2 ? TEXT(": ") : TEXT(", "));
            write_json(run, out, value.items[i]);
        }
        jinja_write(run, out, is_dict ? TEXT("}") : TEXT("]"));
    } else {
        jinja_misuse(run, "tojson", value);
    }
    run->depth--;
}

static Value length(JinjaRun *run, Value value) {
    if (value.type == V_STRING && jinja_spend(run, value.count))
        return jinja_integer((int64_t)utf8_count(value.text, value.count));
    if (value.type >= V_LIST && value.type <= V_DICT)
        return jinja_integer((int64_t)value.count);
    return value.type == V_UNDEFINED ? jinja_integer(0) : jinja_misuse(run, "length", value);
}

/* Of strings, it reads only those of digits. */
static Value to_integer(JinjaRun *run, Value value) {
    enum { MAX_DIGITS = 18 };
    if (value.type != V_STRING)
        return jinja_is_number(value) ? jinja_integer(value.number)
                                      : jinja_misuse(run, "int", value);
    int64_t number = 0;
    for (size_t i = 0; i < value.count; i++) {
        if (i == MAX_DIGITS || value.text[i] < '0' || value.text[i] > '9')
            return jinja_misuse(run, "int of more than digits", value);
        number = 10 * number + (value.text[i] - '0');
    }
    return jinja_integer(number);
}

static Value filter_without_arguments(JinjaRun *run, Value name, Value value) {
    if (jinja_is_text(name, "length") || jinja_is_text(name, "count"))
        return length(run, value);
    if (jinja_is_text(name, "string"))
        return jinja_text(run, value);
    if (jinja_is_text(name, "int"))
        return to_integer(run, value);
    if (jinja_is_text(name, "list"))
        return jinja_iterate(run, value);
    if (jinja_is_text(name, "tojson")) {
        Buffer json = {0};
        write_json(run, &json, value);
        return jinja_keep(run, &json);
    }
    if (jinja_is_text(name, "items") && (value.type == V_DICT || value.type == V_UNDEFINED)) {
        Value pairs =
            value.type == V_DICT ? jinja_call_method(run, value, name, (JinjaArguments){0}) : value;
        return jinja_wrap(run, V_ITERATOR, jinja_iterate(run, pairs), JINJA_UNDEFINED);
    }
    bool is_first = jinja_is_text(name, "first");
    if (is_first || (jinja_is_text(name, "last") && value.type != V_ITERATOR)) {
        Value list = jinja_iterate(run, value);
        if (list.count > 0 && value.type == V_ITERATOR)
            value.items[0] = (Value){V_LIST, list.count - 1, .items = list.items + 1};
        return list.count > 0 ? list.items[is_first ? 0 : list.count - 1] : JINJA_UNDEFINED;
    }
    if (jinja_is_text(name, "reverse") && value.type != V_ITERATOR) {
        const Value bounds[] = {{.type = V_NONE}, {.type = V_NONE}, jinja_integer(-1)};
        return value.type == V_STRING
                   ? jinja_slice(run, value, bounds)
                   : jinja_wrap(run, V_ITERATOR,
                                jinja_slice(run, jinja_iterate(run, value), bounds),
                                JINJA_UNDEFINED);
    }
    return unknown(run, "filter", name);
}

static Value join_items(JinjaRun *run, Value value, JinjaArguments arguments) {
    Value separator = TEXT(""), list = jinja_iterate(run, value);
    jinja_bind(run, arguments, (const char *[]){"d", NULL}, &separator);
    separator = jinja_text(run, separator);
    Buffer text = {0};
    for (size_t i = 0; i < list.count; i++) {
        jinja_write(run, &text, i > 0 ? separator : TEXT(""));
        jinja_write(run, &text, list.items[i]);
    }
    return jinja_keep(run, &text);
}

static Value apply(JinjaRun *run, Value name, Value value, JinjaArguments arguments) {
    static const char *const METHODS[][2] = {{"trim", "strip"},
                                             {"upper", "upper"},
                                             {"lower", "lower"},
                                             {"replace", "replace"},
                                             {"capitalize", "capitalize"}};
    for (size_t i = 0; i < COUNT_OF(METHODS); i++)
        if (jinja_is_text(name, METHODS[i][0]))
            return jinja_call_method(run, jinja_text(run, value),
                                     jinja_string(METHODS[i][1], strlen(METHODS[i][1])), arguments);
    if (jinja_is_text(name, "default") || jinja_is_text(name, "d")) {
        Value given[] = {TEXT(""), jinja_boolean(false)};
        jinja_bind(run, arguments, (const char *[]){"default_value", "boolean", NULL}, given);
        bool is_absent = jinja_truth(given[1]) ? !jinja_truth(value) : value.type == V_UNDEFINED;
        return is_absent ? given[0] : value;
    }
    if (jinja_is_text(name, "join"))
        return join_items(run, value, arguments);
    if (jinja_is_text(name, "select") || jinja_is_text(name, "reject"))
        return select_items(run, value, arguments, false, *name.text == 's');
    if (arguments.count == 0)
        return filter_without_arguments(run, name, value);
    if (jinja_is_text(name, "selectattr") || jinja_is_text(name, "rejectattr"))
        return select_items(run, value, arguments, true, *name.text == 's');
    return jinja_is_text(name, "map") ? map(run, value, arguments) : unknown(run, "filter", name);
}

Value jinja_filter(JinjaRun *run, Value name, Value value, JinjaArguments arguments) {
    if (!jinja_enter(run))
        return JINJA_UNDEFINED;
    Value result = apply(run, name, value, arguments);
    run->depth--;
    return result;
}
