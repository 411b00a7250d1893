/* Walks a result beside its leaves and its schema, and pairs its items with the invoice's lines. */
#include "extraction/evidence/invoice/cross_check.h"

#include <string.h>

#include "extraction/evidence/invoice/compare.h"

typedef struct {
    Comparison comparison;
    const ExtractResult *result;
    Finding *findings;
    size_t next_leaf;
    Matcher *matcher; /* gives each value's title and description, until it refuses a part */
    bool is_refused;
    Buffer pointer, json;
} Walk;

typedef struct {
    FieldPlace place;
    size_t origin; /* where the pointer from the invoice, or from the line item, starts */
} Context;

static void feed(Walk *walk, const char *bytes, size_t length) {
    walk->is_refused =
        walk->is_refused || !bytes || matcher_feed(walk->matcher, bytes, length) != MATCH_OK;
}

/* Feeds what was written to `json`. */
static void feed_json(Walk *walk) {
    feed(walk, walk->json.data, walk->json.length);
    buffer_truncate(&walk->json, 0);
}

/* The finding for the value at the pointer, or NULL if that is no leaf. */
static Finding *take_leaf(Walk *walk) {
    if (walk->next_leaf == walk->result->leaf_count)
        return NULL;
    const ExtractLeaf *leaf = walk->result->leaves[walk->next_leaf];
    if (bytes_compare(leaf->pointer, leaf->pointer_length, walk->pointer.data,
                      walk->pointer.length) != 0)
        return NULL;
    return &walk->findings[walk->next_leaf++];
}

static Finding check_scalar(Walk *walk, const Json *value, Context context) {
    Slot slot;
    if (walk->is_refused || !matcher_slot(walk->matcher, &slot))
        slot = (Slot){.title = "", .description = ""};
    FieldPlace *place = &context.place;
    if (!place->in_list || place->line)
        place->terms = field_terms(walk->pointer.data + context.origin, &slot, place->line);
    return compare_value(&walk->comparison, value, place);
}

/* By a name or an item number that only one line has, or else by position. */
static void find_line(Walk *walk, const Json *array, size_t index, FieldPlace *place) {
    Comparison *comparison = &walk->comparison;
    const EInvoice *invoice = &comparison->invoice;
    const Statements *lines = (const Statements *)(void *)invoice->lines.data;
    const Json *item = &array->items[index];
    bool is_in_order = array->key && array->count == invoice->lines.length / sizeof *lines;
    place->line = is_in_order ? &lines[index] : NULL;
    place->is_line_guessed = true;
    for (size_t i = 0; i < item->count; i++) {
        const Json *member = &item->items[i];
        if (member->type != JSON_STRING)
            continue;
        Fact name =
            fact_of_text(member->text, member->length, comparison->arena, &comparison->failed);
        const Fact *found = *name.text ? facts_find(&invoice->line_names, &name) : NULL;
        if (found && found->tag != SIZE_MAX) {
            place->line = &lines[found->tag];
            place->is_line_guessed = false;
            return;
        }
    }
}

static void enter_item(Walk *walk, const Json *array, size_t index, Context *context) {
    bool was_in_list = context->place.in_list;
    context->origin = walk->pointer.length;
    context->place = (FieldPlace){.in_list = true};
    if (was_in_list || array->items[index].type != JSON_OBJECT)
        return;
    if (names_line_items(array->key))
        find_line(walk, array, index, &context->place);
    context->place.in_list = context->place.line || array->count > 1 || !names_invoices(array->key);
}

static void visit(Walk *walk, const Json *value, Context context) {
    Finding *finding = take_leaf(walk);
    bool is_array = value->type == JSON_ARRAY;
    if (!is_array && value->type != JSON_OBJECT) {
        if (finding && (value->type == JSON_STRING || value->type == JSON_NUMBER))
            *finding = check_scalar(walk, value, context);
        json_write(&walk->json, value);
        feed_json(walk);
        return;
    }
    size_t length = walk->pointer.length;
    feed(walk, is_array ? "[" : "{", 1);
    for (size_t i = 0; i < value->count; i++) {
        const Json *item = &value->items[i];
        Context inner = context;
        buffer_add_text(&walk->json, i > 0 ? "," : "");
        if (is_array) {
            buffer_printf(&walk->pointer, "/%zu", i);
            enter_item(walk, value, i, &inner);
        } else {
            json_write_pointer_step(&walk->pointer, item->key, item->key_length);
            json_write_string(&walk->json, item->key, item->key_length);
            buffer_add_text(&walk->json, ":");
        }
        feed_json(walk);
        visit(walk, item, inner);
        buffer_truncate(&walk->pointer, length);
    }
    feed(walk, is_array ? "]" : "}", 1);
}

static bool keep_stated_values(Finding *findings, size_t count, Arena *arena) {
    for (Finding *finding = findings; finding < findings + count; finding++)
        if (finding->stated &&
            !(finding->stated = arena_copy(arena, finding->stated, strlen(finding->stated))))
            return false;
    return true;
}

bool cross_check(const Buffer *pages, const Buffer *invoice, const JobConfig *config,
                 const Json *value, const ExtractResult *result, Arena *arena, Finding *findings,
                 Error *error) {
    Arena scratch = {0};
    Walk walk = {{config->reader, .arena = &scratch},
                 .result = result,
                 .findings = findings,
                 .matcher = matcher_new(config->grammar)};
    Comparison *comparison = &walk.comparison;
    bool done = walk.matcher && buffer_reserve(&walk.pointer, 0) &&
                e_invoice_read(&comparison->invoice, invoice->data, invoice->length, config->reader,
                               &scratch, error) &&
                printed_read(&comparison->printed, pages->data, pages->length, config->reader,
                             &scratch, error);
    if (done) {
        comparison_start(comparison);
        visit(&walk, value, (Context){.origin = 0});
        done = !comparison->failed && !walk.pointer.failed && !walk.json.failed &&
               keep_stated_values(findings, result->leaf_count, arena);
    }
    matcher_free(walk.matcher);
    buffer_free(&walk.pointer);
    buffer_free(&walk.json);
    buffer_free(&comparison->readings);
    e_invoice_free(&comparison->invoice);
    printed_free(&comparison->printed);
    arena_free(&scratch);
    return done || fail_memory(error);
}
