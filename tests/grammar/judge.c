/* Answers questions about schemas for the Python tests and the benchmark.
 *
 * Each line of input is {"schema": TEXT, "open": BOOLEAN, "texts": [TEXT...], "walks": COUNT}. Each
 * line of output has "error", or "matched" and "valid" with a verdict for each text, "walks" with
 * the texts of seeded random walks through the matcher, and "compile_us". */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "grammar/grammar.h"

enum { WANDERING_BYTES = 120, MAX_BYTES = 20000 };

static uint32_t next_random(uint64_t *seed) {
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(*seed >> 33);
}

/* A random allowed byte, or -1. One that is `hurried` prefers what ends things. */
static int pick_byte(Matcher *matcher, uint64_t *seed, bool hurried) {
    static const char *const favourites[] = {"\"", "]}", ",", "{[", "0123456789", "nt-.e", "abc@:"};
    for (size_t i = 0; i < sizeof favourites / sizeof *favourites; i++) {
        size_t count = strlen(favourites[i]), start = next_random(seed);
        if (next_random(seed) % 8 >= (hurried && i < 2 ? 7U : 2U))
            continue;
        for (size_t j = 0; j < count; j++) {
            const char *byte = &favourites[i][(start + j) % count];
            if (matcher_test(matcher, byte, 1) == MATCH_OK)
                return *byte;
        }
    }
    uint32_t start = next_random(seed), stride = next_random(seed) | 1;
    for (uint32_t i = 0; i < 256; i++) {
        char byte = (char)(start + i * stride);
        if (matcher_test(matcher, &byte, 1) == MATCH_OK)
            return (uint8_t)byte;
    }
    return -1;
}

static bool is_at_bound(Matcher *matcher) {
    for (int i = 0; i < 256; i++) {
        if (matcher_test(matcher, &(char){(char)i}, 1) == MATCH_BOUND)
            return true;
    }
    return false;
}

/* Returns how the walk ended. */
static const char *walk(Matcher *matcher, uint64_t seed, Buffer *text) {
    matcher_reset(matcher);
    while (!matcher_complete(matcher) || (!matcher_finished(matcher) && next_random(&seed) % 4)) {
        char bytes[64];
        size_t count = next_random(&seed) % 3 == 0
                           ? matcher_forced(matcher, next_random(&seed) % 3, bytes, sizeof bytes)
                           : 0;
        if (count == 0) {
            int byte = pick_byte(matcher, &seed, text->length > WANDERING_BYTES);
            if (byte < 0)
                return matcher_complete(matcher) ? "complete"
                       : is_at_bound(matcher)    ? "bound"
                                                 : "dead end";
            bytes[count++] = (char)byte;
        }
        if (matcher_feed(matcher, bytes, count) != MATCH_OK)
            return "refused its own bytes";
        if (!buffer_add(text, bytes, count) || text->length > MAX_BYTES)
            return "too long";
    }
    return "complete";
}

static void write_walks(Buffer *out, Matcher *matcher, unsigned long count) {
    for (unsigned long i = 0; i < count; i++) {
        Buffer text = {0};
        buffer_printf(out, "%s[\"%s\",\"", i ? "," : "", walk(matcher, i, &text));
        for (size_t j = 0; j < text.length; j++)
            buffer_printf(out, "%02x", (uint8_t)text.data[j]);
        buffer_add_text(out, "\"]");
        buffer_free(&text);
    }
}

/* Byte by byte, and all at once, which must agree. */
static const char *match(Matcher *matcher, const Json *text) {
    static const char *const names[] = {"accept", "reject", "bound", "full"};
    matcher_reset(matcher);
    MatchResult at_once = matcher_test(matcher, text->text, text->length), result = MATCH_OK;
    for (size_t i = 0; i < text->length && result == MATCH_OK; i++)
        result = matcher_feed(matcher, text->text + i, 1);
    if (result != at_once)
        return "inconsistent";
    return result == MATCH_OK && !matcher_complete(matcher) ? "unfinished" : names[result];
}

static void write_verdicts(Buffer *out, const Grammar *grammar, const Json *question) {
    const Json *texts = json_get(question, "texts"), *walks = json_get(question, "walks");
    Matcher *matcher = matcher_new(grammar);
    Error error;
    if (!matcher)
        abort();
    buffer_add_text(out, "\"matched\":[");
    for (size_t i = 0; i < texts->count; i++)
        buffer_printf(out, "%s\"%s\"", i ? "," : "", match(matcher, &texts->items[i]));
    buffer_add_text(out, "],\"valid\":[");
    for (size_t i = 0; i < texts->count; i++) {
        bool valid =
            grammar_validate(grammar, texts->items[i].text, texts->items[i].length, &error);
        buffer_printf(out, "%s%s", i ? "," : "", valid ? "true" : "false");
    }
    buffer_add_text(out, "],\"walks\":[");
    write_walks(out, matcher, strtoul(walks->text, NULL, 10));
    buffer_add_text(out, "]");
    matcher_free(matcher);
}

static double microseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

static void answer(const Json *question) {
    const Json *schema = json_get(question, "schema");
    unsigned flags = json_get(question, "open")->truth ? GRAMMAR_OPEN_OBJECTS : 0;
    Error error;
    Buffer out = {0};
    double start = microseconds();
    Grammar *grammar = grammar_compile(schema->text, schema->length, flags, &error);
    buffer_printf(&out, "{\"compile_us\":%.1f,", microseconds() - start);
    if (grammar) {
        write_verdicts(&out, grammar, question);
    } else {
        buffer_add_text(&out, "\"error\":");
        json_write_string(&out, error.message, strlen(error.message));
    }
    printf("%s}\n", out.data);
    buffer_free(&out);
    grammar_free(grammar);
}

int main(void) {
    char *line = NULL;
    size_t capacity = 0;
    int status = 0;
    for (ssize_t length = 0; status == 0 && (length = getline(&line, &capacity, stdin)) > 0;) {
        Arena arena = {0};
        Error error;
        const Json *question = json_read(&arena, line, (size_t)length, &error);
        if (question)
            answer(question);
        else
            status = fprintf(stderr, "%s\n", error.message) > 0;
        arena_free(&arena);
    }
    free(line);
    return status;
}
