/* Gathers the checks of a schema and of a job. */
#include <stdlib.h>
#include <string.h>

#include "base/utf8.h"
#include "extraction/checks/checks.h"
#include "extraction/checks/language/syntax.h"

enum { MAX_CHECKS = 100, MAX_CHECK_BYTES = 2000, COMPILE_STEPS = 8000000 };

static const char KEYWORD[] = "x-checks";

typedef struct {
    WorkLimit limit;
    Checks *checks;
    const char *const *texts;
    size_t count;
    const char *place; /* of the check at hand, for a message */
} Compilation;

static void add_check(Compilation *compilation, const Subschema *owner, const char *text,
                      size_t length) {
    WorkLimit *limit = &compilation->limit;
    Checks *checks = compilation->checks;
    if (checks->list.count == MAX_CHECKS)
        work_refuse(limit, "there are more than %d checks; leave some out", MAX_CHECKS);
    if (length > MAX_CHECK_BYTES)
        work_refuse(limit, "it has %zu bytes, and the limit is %d; split it", length,
                    MAX_CHECK_BYTES);
    for (size_t at = 0, start = 0; at < length; start = at)
        if (utf8_next(text, length, &at) <= 0)
            work_refuse(limit, "byte %zu is NUL or not UTF-8; remove it", start + 1);
    for (size_t i = 0; i < checks->list.count; i++)
        if (checks->list.items[i].owner == owner && strcmp(checks->list.items[i].text, text) == 0)
            return;
    Check check = {.text = work_copy(limit, text, length), .owner = owner};
    check_parse(limit, &check);
    check_resolve(limit, &check);
    list_add(limit, &checks->list, check);
    checks->has_inner |= owner != grammar_root(checks->grammar);
}

static void add_keyword(Compilation *compilation, const Subschema *owner) {
    WorkLimit *limit = &compilation->limit;
    const Json *list = subschema_get(owner, KEYWORD);
    const char *pointer = subschema_pointer(limit, owner, KEYWORD);
    compilation->place = work_printf(limit, "\"%s\" at %s", KEYWORD, pointer);
    bool is_list = list->type == JSON_ARRAY;
    for (size_t i = 0; is_list && i < list->count; i++)
        is_list = list->items[i].type == JSON_STRING;
    if (!is_list)
        work_refuse(limit, "expected a list of strings, as in [\"total = net + tax\"]");
    for (size_t i = 0; i < list->count; i++) {
        compilation->place = work_printf(limit, "\"%s\" at %s/%zu", KEYWORD, pointer, i);
        add_check(compilation, owner, list->items[i].text, list->items[i].length);
    }
}

static void compile(void *context) {
    Compilation *compilation = context;
    const Grammar *grammar = compilation->checks->grammar;
    Subschemas owners = grammar_find_keyword(&compilation->limit, grammar, KEYWORD);
    for (size_t i = 0; i < owners.count; i++)
        add_keyword(compilation, owners.items[i]);
    for (size_t i = 0; i < compilation->count; i++) {
        const char *text = compilation->texts[i] ? compilation->texts[i] : "";
        compilation->place = work_printf(&compilation->limit, "check %zu cannot be used", i + 1);
        add_check(compilation, grammar_root(grammar), text, strlen(text));
    }
}

bool checks_compile(const Grammar *grammar, const char *const *texts, size_t count, Checks **checks,
                    Error *error) {
    *checks = NULL;
    if (!grammar)
        return count == 0 || fail(error, "checks need a schema");
    Checks *made = calloc(1, sizeof *made);
    if (!made)
        return fail_memory(error);
    made->grammar = grammar;
    Compilation compilation = {
        {.arena = &made->arena, .steps = COMPILE_STEPS}, made, texts, count, "the checks"};
    WorkLimitOutcome outcome = work_run(&compilation.limit, compile, &compilation);
    if (outcome == WORK_NO_MEMORY)
        (void)fail_memory(error);
    else if (outcome != WORK_DONE)
        error_set(error, "%s: %s", compilation.place,
                  outcome != WORK_REFUSED ? "the schema has too many branches for them; simplify it"
                                          : compilation.limit.problem.message);
    if (outcome == WORK_DONE && made->list.count > 0)
        *checks = made;
    else
        checks_free(made);
    return outcome == WORK_DONE;
}

void checks_free(Checks *checks) {
    if (checks)
        arena_free(&checks->arena);
    free(checks);
}
