/* The public calls on schemas. */
#include "extraction/schema.h"

#include <string.h>

#include "engine/model/model.h"
#include "extraction/candidates/field_plan.h"
#include "extraction/checks/checks.h"

ExtractSchema *extract_schema_compile(const char *json, size_t length, unsigned flags,
                                      ExtractError *error) {
    unsigned open = flags & EXTRACT_OPEN_OBJECTS ? GRAMMAR_OPEN_OBJECTS : 0;
    Grammar *grammar = grammar_compile(json, length, open, error);
    Checks *checks = NULL;
    if (grammar &&
        !(field_roles_check(grammar, error) && checks_compile(grammar, NULL, 0, &checks, error))) {
        grammar_free(grammar);
        return NULL;
    }
    checks_free(checks);
    return (ExtractSchema *)grammar;
}

void extract_schema_free(ExtractSchema *schema) {
    grammar_free((Grammar *)schema);
}

const char *extract_schema_notes(const ExtractSchema *schema) {
    return grammar_notes(schema_grammar(schema));
}

char *extract_schema_from_fields(const char *fields, ExtractError *error) {
    Buffer schema = {0};
    if (!grammar_from_fields(&schema, fields, error))
        buffer_free(&schema);
    return schema.data;
}

static void describe_field(const FieldPlan *field, int width, Buffer *out) {
    static const char *const KINDS[FIELD_KINDS] = {[FIELD_OTHER] = "free",
                                                   [FIELD_ISO_DATE] = "iso_date",
                                                   [FIELD_PRINTED_DATE] = "printed_date",
                                                   [FIELD_DATE] = "date",
                                                   [FIELD_NUMBER] = "number",
                                                   [FIELD_AMOUNT] = "amount",
                                                   [FIELD_CURRENCY] = "currency",
                                                   [FIELD_COPY] = "text",
                                                   [FIELD_OPTION] = "option"};
    const SchemaSlot *slot = field->slot;
    bool is_number = slot->slot.types & TYPE_INTEGER && field->value_type != VALUE_TEXT;
    FieldKind kind = field->value_type == VALUE_OPTION
                         ? FIELD_OPTION
                         : field_kind(&slot->slot, field->value_type, is_number ? '0' : '"');
    size_t start = out->length;
    buffer_printf(out, "%-*s  %-12s  %s%s", width, *slot->pointer ? slot->pointer : "/",
                  KINDS[kind], field->role ? field->role->name : "none",
                  field->learned ? " (learned)" : "");
    for (size_t i = start; i < out->length; i++)
        out->data[i] = (char)((unsigned char)out->data[i] < ' ' ? ' ' : out->data[i]);
    buffer_add_text(out, "\n");
}

char *extract_schema_fields(const ExtractSchema *schema, const ExtractProfile *profile,
                            ExtractError *error) {
    enum { MAX_WIDTH = 48 };
    Arena arena = {0};
    Buffer out = {0};
    FieldPlans plans = {.profile = profile ? profile : profile_builtin()};
    bool ok = plans.profile && field_plans_make(schema_grammar(schema), &arena, &plans);
    size_t width = strlen("field");
    for (size_t i = 0; ok && i < plans.count; i++) {
        size_t own = strlen(plans.items[i].slot->pointer);
        width = own > width && own <= MAX_WIDTH ? own : width;
    }
    buffer_printf(&out, "%-*s  %-12s  role\n", (int)width, "field", "kind");
    for (size_t i = 0; ok && i < plans.count; i++)
        describe_field(&plans.items[i], (int)width, &out);
    arena_free(&arena);
    if ((ok && !out.failed) || fail_memory(error))
        return out.data;
    buffer_free(&out);
    return NULL;
}

static bool feed(Matcher *matcher, const char *bytes, size_t length, size_t *fed, Error *reason) {
    MatchResult result = matcher_feed(matcher, bytes, length);
    if (result == MATCH_OK) {
        *fed += length;
        return true;
    }
    const char *unit = length > 1 ? "the token at byte" : "byte";
    if (result == MATCH_BOUND)
        return fail(reason, "at %s %zu, %s", unit, *fed + 1, matcher_bound(matcher));
    return fail(reason, "%s %zu is not allowed there", unit, *fed + 1);
}

static bool feed_tokens(Matcher *matcher, Tokenizer *tokenizer, const char *text, size_t length,
                        size_t *fed, Error *reason) {
    Buffer tokens = {0};
    bool ok = tokenizer_encode_exact(tokenizer, text, length, &tokens, reason);
    for (size_t i = 0; ok && i < tokens.length / sizeof(Token); i++) {
        size_t size;
        const char *bytes = tokenizer_bytes(tokenizer, ((Token *)(void *)tokens.data)[i], &size);
        ok = feed(matcher, bytes, size, fed, reason);
    }
    buffer_free(&tokens);
    return ok && (*fed == length || fail(reason, "the model has no token for byte %zu", *fed + 1));
}

bool extract_schema_accepts(const ExtractSchema *schema, ExtractModel *model, const char *text,
                            size_t length, ExtractError *reason) {
    Matcher *matcher = matcher_new(schema_grammar(schema));
    if (!matcher)
        return fail_memory(reason);
    size_t fed = 0;
    bool ok = !model || feed_tokens(matcher, model->tokenizer, text, length, &fed, reason);
    while (ok && fed < length)
        ok = feed(matcher, text + fed, 1, &fed, reason);
    ok = ok && (matcher_complete(matcher) || fail(reason, "the text ends before the value does"));
    matcher_free(matcher);
    return ok && grammar_validate(schema_grammar(schema), text, length, reason);
}
