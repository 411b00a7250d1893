/* libFuzzer target: a profile, and after a NUL a document. What is read must survive being written,
 * and must give every candidate a cost within its limits. */
#include <stdlib.h>
#include <string.h>

#include "extraction/candidates/analysis.h"

static const char SCHEMA[] =
    "{\"properties\":{\"total\":{\"type\":[\"number\",\"null\"]},\"batch\":{\"type\":\"string\"},"
    "\"day\":{\"type\":\"string\",\"format\":\"date\"},\"gift_wrap\":{\"type\":\"boolean\"},"
    "\"unit\":{\"enum\":[\"EUR\",\"fast food\",\"\",null]}}}";

static void rank(const ExtractProfile *profile, const char *text, size_t length) {
    static Grammar *grammar;
    static ValueReader *reader;
    Error error;
    grammar = grammar ? grammar : grammar_compile(SCHEMA, strlen(SCHEMA), 0, &error);
    reader = reader ? reader : value_reader_open(NULL, &error);
    FieldPlans plans = {.profile = profile};
    Analysis analysis = {.plans = &plans};
    if (!field_plans_make(grammar, &analysis.arena, &plans) ||
        !analysis_copy_text(&analysis, text, length) ||
        !analysis_run(&analysis, reader, false, &error))
        abort();
    for (const FieldPlan *field = plans.items; field < plans.items + plans.count; field++) {
        const Ranking *ranking = analysis_ranking(&analysis, field);
        if (ranking && !(ranking->null_cost >= 0 && ranking->value_cost <= field->max_null_lead))
            abort();
    }
    arena_free(&analysis.arena);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const char *json = (const char *)data;
    size_t length = strnlen(json, size);
    Error error;
    ExtractProfile *profile = extract_profile_parse(json, length, &error);
    rank(profile ? profile : profile_builtin(), json + (length < size ? length + 1 : 0),
         length < size ? size - length - 1 : size);
    if (!profile)
        return 0;
    char *first = extract_profile_json(profile, &error);
    ExtractProfile *again = extract_profile_parse(first, strlen(first), &error);
    char *second = again ? extract_profile_json(again, &error) : NULL;
    if (!second || strcmp(first, second) != 0)
        abort();
    free(first);
    free(second);
    extract_profile_free(again);
    extract_profile_free(profile);
    return 0;
}
