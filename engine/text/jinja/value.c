/* The budget of a rendering, and the making, printing and comparing of values. */
#include "engine/text/jinja/value.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/utf8.h"

/* A real template takes a few hundred steps a message. */
enum { MAX_STEPS = 20 << 20, MAX_BYTES = 64 << 20, MAX_DEPTH = 256, BYTES_PER_STEP = 16 };

typedef JinjaValue Value;

Value jinja_fail(JinjaRun *run, const char *format, ...) {
    if (!run->failed) {
        char cause[sizeof run->error->message];
        va_list arguments;
        va_start(arguments, format);
        vsnprintf(cause, sizeof cause, format, arguments);
        va_end(arguments);
        error_set(run->error, "line %u: %s", run->line, cause);
    }
    run->failed = true;
    return JINJA_UNDEFINED;
}

Value jinja_misuse(JinjaRun *run, const char *what, Value value) {
    static const char *const NAMES[] = {"an undefined value",
                                        "none",
                                        "a boolean",
                                        "an integer",
                                        "a string",
                                        "a list",
                                        "a tuple",
                                        "a view",
                                        "a dict",
                                        "an iterator",
                                        "a namespace",
                                        "a loop",
                                        "a method",
                                        "a function",
                                        "a macro"};
    if (value.type == V_UNDEFINED && value.text)
        return jinja_fail(run, "'%.*s' is undefined", (int)value.count, value.text);
    return jinja_fail(run, "%s is not supported for %s", what, NAMES[value.type]);
}

static void fail_for_memory(JinjaRun *run) {
    if (!run->failed)
        (void)fail_memory(run->error);
    run->failed = true;
}

bool jinja_spend(JinjaRun *run, size_t steps) {
    if ((run->steps += steps) > MAX_STEPS)
        jinja_fail(run, "it takes over %d steps", MAX_STEPS);
    return !run->failed;
}

bool jinja_enter(JinjaRun *run) {
    if (run->depth == MAX_DEPTH)
        jinja_fail(run, "it is nested too deeply");
    return jinja_spend(run, 1) && ++run->depth;
}

static bool reserve(JinjaRun *run, size_t count, size_t size) {
    if (count > MAX_BYTES || (run->bytes += count * size) > MAX_BYTES)
        jinja_fail(run, "it takes over %d MiB of memory", MAX_BYTES >> 20);
    return !run->failed;
}

void *jinja_allocate(JinjaRun *run, size_t count, size_t size) {
    void *memory = reserve(run, count, size) && reserve(run, 1, sizeof(max_align_t))
                       ? arena_alloc(&run->arena, count, size)
                       : NULL;
    if (!memory)
        fail_for_memory(run);
    return memory;
}

Value jinja_collection(JinjaRun *run, JinjaType type, size_t count) {
    Value *items = jinja_allocate(run, count, (type == V_DICT ? 2 : 1) * sizeof *items);
    return (Value){type, items ? count : 0, .items = items};
}

Value jinja_wrap(JinjaRun *run, JinjaType type, Value first, Value second) {
    Value made = jinja_collection(run, type, 2);
    if (made.count == 0)
        return JINJA_UNDEFINED;
    made.items[0] = first;
    made.items[1] = second;
    return made;
}

void jinja_write(JinjaRun *run, Buffer *out, Value value) {
    Value text = jinja_text(run, value);
    if (reserve(run, text.count, 1) && !buffer_add(out, text.text, text.count))
        fail_for_memory(run);
}

Value jinja_keep(JinjaRun *run, Buffer *text) {
    if (text->failed)
        fail_for_memory(run);
    char *kept = jinja_allocate(run, text->length, 1);
    Value string = kept && text->length > 0
                       ? jinja_string(memcpy(kept, text->data, text->length), text->length)
                       : jinja_string("", 0);
    buffer_free(text);
    return string;
}

Value jinja_text(JinjaRun *run, Value value) {
    const char *word = "";
    if (value.type == V_STRING)
        return value;
    if (value.type == V_INTEGER) {
        Buffer digits = {0};
        buffer_printf(&digits, "%" PRId64, value.number);
        return jinja_keep(run, &digits);
    }
    if (value.type == V_NONE || value.type == V_BOOLEAN)
        word = value.type == V_NONE ? "None" : value.number ? "True" : "False";
    else if (value.type != V_UNDEFINED)
        jinja_misuse(run, "printing", value);
    return jinja_string(word, strlen(word));
}

Value jinja_iterate(JinjaRun *run, Value value) {
    Value list = {.type = V_LIST};
    if (value.type == V_LIST || value.type == V_TUPLE || value.type == V_VIEW) {
        list = (Value){V_LIST, value.count, .items = value.items};
    } else if (value.type == V_ITERATOR) {
        list = value.items[0];
        value.items[0].count = 0;
    } else if (value.type == V_DICT) {
        list = jinja_collection(run, V_LIST, value.count);
        for (size_t i = 0; i < list.count; i++)
            list.items[i] = value.items[2 * i];
    } else if (value.type == V_STRING && jinja_spend(run, value.count)) {
        list = jinja_collection(run, V_LIST, utf8_count(value.text, value.count));
        for (size_t i = 0, at = 0; i < list.count; i++) {
            size_t start = at;
            utf8_next(value.text, value.count, &at);
            list.items[i] = jinja_string(value.text + start, at - start);
        }
    } else if (value.type != V_UNDEFINED) {
        jinja_misuse(run, "iteration", value);
    }
    return jinja_spend(run, list.count) ? list : (Value){.type = V_LIST};
}

bool jinja_truth(Value value) {
    if (value.type <= V_INTEGER)
        return jinja_is_number(value) && value.number != 0;
    return value.type > V_DICT || value.count > 0;
}

bool jinja_is_text(Value value, const char *text) {
    return value.type == V_STRING && value.count == strlen(text) &&
           memcmp(value.text, text, value.count) == 0;
}

static bool equal_items(JinjaRun *run, Value a, Value b) {
    for (size_t i = 0; i < a.count; i++) {
        const Value *other = a.type == V_DICT ? jinja_find(run, b, a.items[2 * i]) : &b.items[i];
        if (!other || !jinja_equal(run, a.items[a.type == V_DICT ? 2 * i + 1 : i], *other))
            return false;
    }
    return true;
}

bool jinja_equal(JinjaRun *run, Value a, Value b) {
    if (!jinja_enter(run))
        return false;
    bool equal = false;
    if (jinja_is_number(a) && jinja_is_number(b))
        equal = a.number == b.number;
    else if (a.type != b.type || a.type <= V_NONE)
        equal = a.type == b.type;
    else if (a.type == V_STRING)
        equal = a.count == b.count && jinja_spend(run, a.count / BYTES_PER_STEP) &&
                memcmp(a.text, b.text, a.count) == 0;
    else if (a.type == V_LIST || a.type == V_TUPLE || a.type == V_DICT)
        equal = a.count == b.count && equal_items(run, a, b);
    else
        jinja_misuse(run, "comparison", a);
    run->depth--;
    return equal;
}

Value *jinja_find(JinjaRun *run, Value dict, Value key) {
    if (key.type > V_STRING)
        jinja_misuse(run, "use as a key", key);
    for (size_t i = 0; i < dict.count && !run->failed; i++)
        if (jinja_equal(run, dict.items[2 * i], key))
            return &dict.items[2 * i + 1];
    return NULL;
}

void jinja_put(JinjaRun *run, Value *dict, Value key, Value value) {
    Value *place = jinja_find(run, *dict, key);
    if (!place) {
        Value larger = jinja_collection(run, V_DICT, dict->count + 1);
        if (larger.count == 0)
            return;
        for (size_t i = 0; i < 2 * dict->count; i++)
            larger.items[i] = dict->items[i];
        larger.items[2 * dict->count] = key;
        place = &larger.items[2 * dict->count + 1];
        *dict = larger;
    }
    *place = value;
}
