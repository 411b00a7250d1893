/* libFuzzer target: the first line as a check, and the rest as the document of a fixed value. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "extraction/checks/checks.h"

static const char SCHEMA[] =
    "{\"type\":\"object\",\"properties\":{\"total\":{\"type\":\"number\",\"minimum\":0},"
    "\"tax\":{\"type\":[\"integer\",\"null\"]},\"d\":{\"type\":\"string\",\"format\":\"date\"},"
    "\"t\":{\"type\":\"string\",\"format\":\"date-time\"},\"s\":{\"type\":[\"number\",\"string\"]},"
    "\"r\":{\"type\":\"array\",\"items\":{\"type\":\"object\",\"x-checks\":[\"a = sum(v[])\"],"
    "\"properties\":{\"a\":{\"type\":\"number\"},\"v\":{\"items\":{\"type\":\"number\"}}}}}}}";
static const char VALUE[] = "{\"total\":12.50,\"tax\":null,\"d\":\"2025-03-04\","
                            "\"t\":\"0001-01-01T23:59:59.5+01:00\",\"s\":\"-1\","
                            "\"r\":[{\"a\":3,\"v\":[1,1e70]},{\"a\":0,\"v\":[]},{\"v\":[1e-50]}]}";
static const char *const POINTERS[] = {"/total", "/tax",   "/d",       "/t",
                                       "/s",     "/r/0/a", "/r/0/v/0", "/r/0/v/1",
                                       "/r/1/a", "/r/1/v", "/r/2/v/0"};
enum { LEAVES = sizeof POINTERS / sizeof *POINTERS };

/* The leaves stand at the document's words, in their order. */
static void apply(const Grammar *grammar, const Checks *checks, CheckInput input) {
    static const char *const none[] = {NULL};
    ExtractLeaf leaves[LEAVES];
    const ExtractLeaf *list[LEAVES];
    for (size_t i = 0, at = 0; i < LEAVES; i++) {
        size_t start = at + strspn(input.text + at, " \n");
        at = start + strcspn(input.text + start, " \n");
        leaves[i] =
            (ExtractLeaf){POINTERS[i],         strlen(POINTERS[i]), at % 2 ? 0.5 : 1, at > start,
                          .start_byte = start, .end_byte = at,      .warnings = none};
        list[i] = &leaves[i];
    }
    ExtractResult result = {VALUE, strlen(VALUE), .leaves = list, .leaf_count = LEAVES};
    Arena arena = {0};
    Error error;
    if (!checks_apply(checks, input, &arena, &result, &error) ||
        !grammar_validate(grammar, result.json, result.json_length, &error))
        abort();
    arena_free(&arena);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static Grammar *grammar;
    static ValueReader *reader;
    Error error;
    grammar = grammar ? grammar : grammar_compile(SCHEMA, strlen(SCHEMA), 0, &error);
    reader = reader ? reader : value_reader_open(NULL, &error);
    char *copy = strndup((const char *)data, size), *text = copy;
    if (!grammar || !reader || !copy)
        abort();
    const char *check = strsep(&text, "\n");
    Checks *checks;
    if (checks_compile(grammar, &check, 1, &checks, &error))
        apply(grammar, checks,
              (CheckInput){text ? text : "", text ? strlen(text) : 0, .reader = reader});
    checks_free(checks);
    free(copy);
    return 0;
}
