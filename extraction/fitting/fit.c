/* Fits a profile's fields to documents with their right answers. */
#include <string.h>
#include <unicode/uchar.h>
#include <unicode/utf8.h>

#include "extraction/candidates/analysis.h"
#include "extraction/fitting/training.h"
#include "extraction/input_check.h"
#include "extraction/schema.h"

enum {
    MIN_SAMPLES = 2,
    TRUSTED_SAMPLES = 10, /* from which on the weights may overrule a model that is sure */
};

/* A profile holds no digits of the documents. Words with ASCII ones make no features. */
static bool has_no_wide_digit(const Atom *atoms, size_t count) {
    const Atom *word = &atoms[count - 1];
    for (int32_t at = 0, length = (int32_t)word->length; at < length;) {
        UChar32 code;
        U8_NEXT(word->text, at, length, code);
        if (code > 0x7F && u_isdigit(code))
            return false;
    }
    return true;
}

static const Training TRAINING = {
    .variance = 0.4, .least = 0.02, .rounds = 3, .has_words = true, .keeps = has_no_wide_digit};

typedef struct {
    Analysis analysis;
    const Json *answer;
} Labelled;

typedef struct {
    Arena arena;
    FieldPlans plans;
    Labelled *documents;
    size_t count;
} Fitting;

static bool read_documents(Fitting *fitting, const char *locale, const ExtractExample *examples,
                           Error *error) {
    ValueReader *reader = value_reader_open(locale, error);
    bool ok = reader;
    for (size_t i = 0; ok && i < fitting->count; i++) {
        const ExtractExample *example = &examples[i];
        Analysis *analysis = &fitting->documents[i].analysis;
        analysis->plans = &fitting->plans;
        const char *fault = input_check_text(example->text, example->text_length, error);
        if (fault && strcmp(fault, "empty") == 0)
            continue;
        const Json *answer =
            fault ? NULL : json_read(&fitting->arena, example->json, example->json_length, error);
        fitting->documents[i].answer = answer;
        ok = (answer || fail(error, "document %zu cannot be used: %s", i + 1, error->message)) &&
             (analysis_copy_text(analysis, example->text, example->text_length) ||
              fail_memory(error)) &&
             analysis_run(analysis, reader, locale != NULL, error);
    }
    value_reader_close(reader);
    return ok;
}

/* A field whose values the documents often lack is computed or reworded, and is left to the model.
 */
static bool is_learnable(const FieldPlan *field, const Sample *samples, size_t count,
                         size_t missed) {
    size_t filled = 0;
    for (size_t i = 0; i < count; i++)
        filled += samples[i].value->type != JSON_NULL;
    bool is_free = field->value_type == VALUE_TEXT && !field->role &&
                   field_kind(&field->slot->slot, VALUE_ANY, '"') == FIELD_OTHER;
    return count - missed >= MIN_SAMPLES && missed * (is_free ? 5 : 3) <= filled &&
           (filled > 0 || !is_free);
}

static void write_field(const FieldPlan *field, size_t samples, const char *weights, Buffer *out) {
    bool is_trusted = samples >= TRUSTED_SAMPLES && !field->slot->is_repeated;
    buffer_add_text(out, out->length > 1 ? "," : "");
    json_write_string(out, field->slot->pointer, strlen(field->slot->pointer));
    buffer_printf(out, ":{\"kind\":\"%s\",%s,\"weights\":%s}", value_type_name(field->value_type),
                  is_trusted ? "\"max_cost\":7,\"max_null_lead\":5,\"sure\":1"
                             : "\"max_cost\":4,\"max_null_lead\":1,\"sure\":0.9",
                  weights);
}

static bool fit_field(const Fitting *fitting, const FieldPlan *field, Buffer *out) {
    /* The cells of a table are led by their rows. */
    bool is_cell = field->slot->is_repeated && !field->slot->slot.is_item && !field->role;
    if (field->value_type == VALUE_ANY || is_cell)
        return true;
    Buffer found = {0}, weights = {0};
    for (const Labelled *one = fitting->documents; one < fitting->documents + fitting->count; one++)
        if (one->answer)
            samples_add(&one->analysis.scored, field, one->answer, &found);
    const Sample *samples = (const void *)found.data;
    size_t count = found.length / sizeof *samples, missed;
    bool ok = !found.failed && train(samples, count, TRAINING, &weights, &missed);
    if (ok && is_learnable(field, samples, count, missed))
        write_field(field, count - missed, weights.data, out);
    buffer_free(&found);
    buffer_free(&weights);
    return ok;
}

static ExtractProfile *fit_fields(const Fitting *fitting, Error *error) {
    Buffer fields = {0};
    bool ok = buffer_add_text(&fields, "{");
    for (size_t i = 0; ok && fitting->count > 0 && i < fitting->plans.count; i++)
        ok = fit_field(fitting, &fitting->plans.items[i], &fields);
    ExtractProfile *profile =
        (ok && buffer_add_text(&fields, "}")) || fail_memory(error)
            ? profile_with(fitting->plans.profile, "fields", fields.data, error)
            : NULL;
    buffer_free(&fields);
    return profile;
}

ExtractProfile *extract_profile_fit(const ExtractSchema *schema, const ExtractJobOptions *options,
                                    const ExtractExample *documents, size_t count,
                                    ExtractError *error) {
    Fitting fitting = {.plans = {profile_builtin(), .copies_text = true}, .count = count};
    fitting.documents = arena_alloc(&fitting.arena, count + 1, sizeof(Labelled));
    bool ok = (schema || count == 0 || fail(error, "fitting a profile needs a schema")) &&
              ((fitting.documents && fitting.plans.profile &&
                (count == 0 ||
                 field_plans_make(schema_grammar(schema), &fitting.arena, &fitting.plans))) ||
               fail_memory(error));
    fitting.plans.scored_count = 0; /* training has rankings of its own */
    ExtractProfile *profile =
        ok && (count == 0 ||
               read_documents(&fitting, options ? options->locale : NULL, documents, error))
            ? fit_fields(&fitting, error)
            : NULL;
    for (size_t i = 0; fitting.documents && i < count; i++)
        arena_free(&fitting.documents[i].analysis.arena);
    arena_free(&fitting.arena);
    return profile;
}
