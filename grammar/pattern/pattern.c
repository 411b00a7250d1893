/* Runs patterns with PCRE2.
 *
 * PCRE2 and ECMA-262 disagree on `.`, `$`, \s, \v, property names and more, so PCRE2 is given the
 * parsed tree, spelt with explicit ranges, rather than the schema's text. */
#include "grammar/pattern/pattern.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <ctype.h>
#include <pcre2.h>
#include <stdlib.h>
#include <string.h>

#include "base/buffer.h"
#include "base/utf8.h"

enum { MAX_MATCH_STEPS = 2000000, MAX_HEAP_KIB = 65536 };

struct PatternScratch {
    pcre2_match_data *data;
    pcre2_match_context *context;
};

enum { LARGE_SET = 64 };

typedef struct {
    Buffer text, definitions;
    int repeats; /* the number of enclosing counted groups */
} Writer;

static void write_regex(Writer *writer, const Regex *regex);

static void write_character(Buffer *out, uint32_t character) {
    char bytes[4];
    if (character < 0x80 && !isalnum((int)character))
        buffer_add_text(out, "\\");
    buffer_add(out, bytes, utf8_put(bytes, character));
}

static void write_set(Buffer *out, const CharSet *set) {
    buffer_add_text(out, "[");
    for (size_t i = 0; i < set->count; i++) {
        write_character(out, set->items[i].first);
        if (set->items[i].last > set->items[i].first) {
            buffer_add_text(out, "-");
            write_character(out, set->items[i].last);
        }
    }
    buffer_add_text(out, "]");
}

/* PCRE2 copies a group for each count, so a large class within one is written once and called. */
static void write_or_call_set(Writer *writer, const CharSet *set) {
    if (writer->repeats == 0 || set->count < LARGE_SET) {
        write_set(&writer->text, set);
        return;
    }
    buffer_printf(&writer->text, "(?&s%zu)", writer->definitions.length);
    buffer_printf(&writer->definitions, "(?<s%zu>", writer->definitions.length);
    write_set(&writer->definitions, set);
    buffer_add_text(&writer->definitions, ")");
}

static void write_group(Writer *writer, const char *opener, const Regex *inner) {
    buffer_add_text(&writer->text, opener);
    write_regex(writer, inner);
    buffer_add_text(&writer->text, ")");
}

/* Writes the regex as an atom, so that a quantifier may follow it. */
static void write_atom(Writer *writer, const Regex *regex) {
    if (regex->kind == REGEX_SET || regex->kind == REGEX_CAPTURE)
        write_regex(writer, regex);
    else
        write_group(writer, "(?:", regex);
}

static void write_repeat(Writer *writer, const Regex *repeat) {
    bool is_copied = repeat->inner->kind != REGEX_SET && (repeat->min > 1 || repeat->max > 1);
    writer->repeats += is_copied;
    write_atom(writer, repeat->inner);
    writer->repeats -= is_copied;
    if (repeat->max == REGEX_UNBOUNDED)
        buffer_printf(&writer->text, "{%d,}", repeat->min);
    else
        buffer_printf(&writer->text, "{%d,%d}", repeat->min, repeat->max);
    buffer_add_text(&writer->text, repeat->lazy ? "?" : "");
}

static void write_parts(Writer *writer, const Regex *regex) {
    for (size_t i = 0; i < regex->parts.count; i++) {
        const Regex *part = regex->parts.items[i];
        buffer_add_text(&writer->text, i > 0 && regex->kind == REGEX_CHOICE ? "|" : "");
        if (part->kind == REGEX_CHOICE)
            write_atom(writer, part);
        else
            write_regex(writer, part);
    }
}

static void write_regex(Writer *writer, const Regex *regex) {
    switch (regex->kind) {
    case REGEX_SET:
        write_or_call_set(writer, &regex->set);
        break;
    case REGEX_SEQUENCE:
    case REGEX_CHOICE:
        write_parts(writer, regex);
        break;
    case REGEX_REPEAT:
        write_repeat(writer, regex);
        break;
    case REGEX_CAPTURE:
        write_group(writer, "(", regex->inner);
        break;
    case REGEX_START:
    case REGEX_END:
        buffer_add_text(&writer->text, regex->kind == REGEX_START ? "\\A" : "\\z");
        break;
    case REGEX_WORD_BOUNDARY:
        buffer_add_text(&writer->text, regex->negated ? "\\B" : "\\b");
        break;
    case REGEX_LOOK_AHEAD:
        write_group(writer, regex->negated ? "(?!" : "(?=", regex->inner);
        break;
    case REGEX_LOOK_BEHIND:
        write_group(writer, regex->negated ? "(?<!" : "(?<=", regex->inner);
        break;
    case REGEX_BACK_REFERENCE:
        buffer_printf(&writer->text, "\\g{%d}", regex->group);
        break;
    }
}

static void compile_code(WorkLimit *limit, Pattern *pattern) {
    /* PCRE2 10.42's shortcuts at the start miss matches, as of (?:(?=b)\b1*\b){1,3}b in "b". */
    const uint32_t options =
        PCRE2_UTF | PCRE2_ALLOW_EMPTY_CLASS | PCRE2_MATCH_UNSET_BACKREF | PCRE2_NO_START_OPTIMIZE;
    Writer writer = {0};
    write_regex(&writer, pattern->regex);
    Buffer text = writer.text;
    buffer_reserve(&text, 0);
    if (writer.definitions.length > 0) {
        buffer_add_text(&text, "(?(DEFINE)");
        buffer_add(&text, writer.definitions.data, writer.definitions.length);
        buffer_add_text(&text, ")");
    }
    text.failed |= writer.definitions.failed;
    buffer_free(&writer.definitions);
    int code = PCRE2_ERROR_HEAP_FAILED;
    size_t offset = 0, length = text.length;
    if (!text.failed)
        pattern->code = pcre2_compile((PCRE2_SPTR)text.data, length, options, &code, &offset, NULL);
    buffer_free(&text);
    if (!pattern->code) {
        PCRE2_UCHAR message[256];
        pcre2_get_error_message(code, message, sizeof message);
        work_refuse(limit, "PCRE2 cannot run it (%s); simplify it", (const char *)message);
    }
    pcre2_pattern_info(pattern->code, PCRE2_INFO_SIZE, &length);
    work_spend(limit, length / 4);
}

static const Pattern *compile(WorkLimit *limit, Patterns *owner, const char *text, size_t length,
                              const Format *format) {
    void **slot = format ? table_slot_at(limit, &owner->by_text, format)
                         : table_slot(limit, &owner->by_text, text, length);
    if (*slot)
        return *slot;
    Pattern *pattern = work_alloc(limit, 1, sizeof *pattern);
    pattern->format = format;
    pattern->regex = regex_parse(limit, text, length, &pattern->irregular);
    list_add(limit, &owner->all, pattern);
    if (!format || !format->check)
        compile_code(limit, pattern);
    *slot = pattern;
    return pattern;
}

const Pattern *pattern_compile(WorkLimit *limit, Patterns *owner, const char *text, size_t length) {
    return compile(limit, owner, text, length, NULL);
}

const Pattern *pattern_of_format(WorkLimit *limit, Patterns *owner, const Format *format) {
    return compile(limit, owner, format->regex, strlen(format->regex), format);
}

void pattern_jit_compile(const Pattern *pattern) {
    pcre2_jit_compile(pattern->code, PCRE2_JIT_COMPLETE | PCRE2_JIT_PARTIAL_HARD);
}

void patterns_free(Patterns *owner) {
    for (size_t i = 0; i < owner->all.count; i++)
        pcre2_code_free(owner->all.items[i]->code);
    *owner = (Patterns){0};
}

PatternScratch *pattern_scratch_new(void) {
    PatternScratch *scratch = malloc(sizeof *scratch);
    if (!scratch)
        return NULL;
    scratch->data = pcre2_match_data_create(1, NULL);
    scratch->context = pcre2_match_context_create(NULL);
    if (!scratch->data || !scratch->context) {
        pattern_scratch_free(scratch);
        return NULL;
    }
    pcre2_set_match_limit(scratch->context, MAX_MATCH_STEPS);
    pcre2_set_heap_limit(scratch->context, MAX_HEAP_KIB);
    return scratch;
}

void pattern_scratch_free(PatternScratch *scratch) {
    if (!scratch)
        return;
    pcre2_match_data_free(scratch->data);
    pcre2_match_context_free(scratch->context);
    free(scratch);
}

static PatternVerdict run(const Pattern *pattern, PatternScratch *scratch, const char *text,
                          size_t length, uint32_t options) {
    options |= PCRE2_NO_UTF_CHECK;
    int result = pcre2_match(pattern->code, (PCRE2_SPTR)text, length, 0, options, scratch->data,
                             scratch->context);
    if (result == PCRE2_ERROR_JIT_STACKLIMIT)
        return run(pattern, scratch, text, length, options | PCRE2_NO_JIT);
    if (result >= 0 || result == PCRE2_ERROR_PARTIAL)
        return PATTERN_YES;
    return result == PCRE2_ERROR_NOMATCH ? PATTERN_NO : PATTERN_GAVE_UP;
}

PatternVerdict pattern_search(const Pattern *pattern, PatternScratch *scratch, const char *text,
                              size_t length) {
    if (!pattern->code)
        return strlen(text) == length && pattern->format->check(text, length) ? PATTERN_YES
                                                                              : PATTERN_NO;
    return run(pattern, scratch, text, length, 0);
}

PatternVerdict pattern_search_prefix(const Pattern *pattern, PatternScratch *scratch,
                                     const char *text, size_t length) {
    uint32_t options = 0;
    pcre2_pattern_info(pattern->code, PCRE2_INFO_ALLOPTIONS, &options);
    /* Without an anchor, a match may yet begin after the text. */
    if (!(options & PCRE2_ANCHORED) || length == 0)
        return PATTERN_YES;
    return run(pattern, scratch, text, length, PCRE2_PARTIAL_HARD);
}
