/* Walks an answer's value beside the sampler's record of its fields. */
#include "extraction/evidence/evidence.h"

#include <math.h>
#include <string.h>

#include "base/float_math.h"
#include "extraction/evidence/grounding.h"
#include "extraction/profile/signals.h"

enum { MAX_WARNINGS = 4, MAX_TAKEN = 64 };

typedef struct {
    const Answer *answer;
    const Analysis *analysis;
    TextIndex *index;
    Arena *arena;
    Error *error;

    size_t next_field;
    double carried; /* probability of the containers that the next leaf opens */
    Buffer taken;   /* TextSpan: of the values in lists */
    Buffer pointer;
    Buffer leaves; /* ExtractLeaf * */
} Walk;

/* Where a value stands in the answer. */
typedef struct {
    const char *label;
    size_t *from;          /* where its list's previous item was found; NULL outside lists */
    const Json *anchor;    /* the most telling value of its item, or NULL */
    Grounding row;         /* of that value */
    size_t taken_earlier;  /* by earlier items */
    const ItemCell *cells; /* of its item's members, if that stands on a table's row */
    const ItemCell *cell;  /* its own among them, or NULL */
} Context;

static Field take_field(Walk *walk) {
    const Buffer *fields = &walk->answer->fields;
    Field field = {.odds = CERTAIN};
    if ((walk->next_field + 1) * sizeof field <= fields->length)
        memcpy(&field, fields->data + walk->next_field++ * sizeof field, sizeof field);
    return field;
}

static bool was_cut(const Walk *walk) {
    const Buffer *cuts = &walk->answer->cuts;
    for (size_t at = 0; at < cuts->length; at += strlen(cuts->data + at) + 1)
        if (strcmp(cuts->data + at, walk->pointer.data) == 0)
            return true;
    return false;
}

static bool has_text(const Json *value) {
    return (value->type == JSON_STRING || value->type == JSON_NUMBER) && value->length > 0;
}

static bool find(Walk *walk, const Json *value, const Context *context, bool own_scale,
                 Grounding *grounding) {
    *grounding = value == context->anchor ? context->row : (Grounding){0};
    if (value == context->anchor || !has_text(value))
        return true;
    Hints hints = {.label = context->label, .own_scale = own_scale || walk->analysis->own_scale};
    if (context->from) {
        size_t count = walk->taken.length / sizeof(TextSpan);
        hints.in_list = true;
        hints.from = *context->from;
        hints.row = context->anchor ? &context->row.span : NULL;
        hints.taken_count = count < MAX_TAKEN ? count : MAX_TAKEN;
        hints.taken = (const TextSpan *)(void *)walk->taken.data + count - hints.taken_count;
        hints.taken_in_row = count - context->taken_earlier;
    }
    if (context->cell) {
        hints.row = &context->cell->span;
        hints.from = context->cell->span.start;
        hints.taken_count = 0;
        hints.is_cell = true;
    }
    if (!grounding_find(walk->analysis, walk->index, value, hints, grounding, walk->error))
        return false;
    if (!grounding->found && context->cell && context->cell->is_wrapped)
        *grounding = (Grounding){.found = true, .span = context->cell->span};
    return true;
}

static bool take(Walk *walk, TextSpan span) {
    return buffer_add(&walk->taken, &span, sizeof span) || fail_memory(walk->error);
}

/* A quantity of 1 stands in many rows. So an item's longest value is found first, text before
 * numbers, and the others near it. */
static bool find_row(Walk *walk, const Json *item, Context *context) {
    context->anchor = NULL;
    context->taken_earlier = walk->taken.length / sizeof(TextSpan);
    const Json *best = NULL;
    for (size_t i = 0; item->type == JSON_OBJECT && i < item->count; i++) {
        const Json *member = &item->items[i];
        Grounding grounding = {0};
        bool better = !best || (member->type == best->type ? member->length > best->length
                                                           : member->type == JSON_STRING);
        if (better && !find(walk, member, context, false, &grounding))
            return false;
        if (grounding.found) {
            best = member;
            context->row = grounding;
        }
    }
    context->anchor = best;
    return !best || take(walk, context->row.span);
}

/* Where a guide ran, a doubt about spelling or about text that the document lacks is no doubt about
 * the value. What the page has against the value lowers its odds, and so does a warning. */
static double confidence_of(Field field, bool warned) {
    const double warning_factor = 3;
    double chance = field.is_tracked ? field.odds.backing : field.odds.probability;
    double against = exp(field.odds.cost / 2.0) * (warned ? warning_factor : 1);
    return chance / (chance + (1 - chance) * against);
}

static void set_signals(float *signals, const Json *value, Odds odds) {
    signals[SIGNAL_MODEL_ODDS] = odds_signal(odds.share);
    signals[SIGNAL_MARGIN] = odds_signal(1 - odds.rival_share);
    signals[SIGNAL_COST] = odds.cost / COST_UNSUPPORTED * 2;
    signals[SIGNAL_NULL] = value->type == JSON_NULL || (value->type >= JSON_ARRAY && !value->count);
    signals[SIGNAL_LENGTH] = has_text(value) ? float_log10((float)value->length) - 1 : 0;
}

/* The model and the weights err in different places, so their log odds are averaged. */
static void add_profile_odds(const Walk *walk, const FieldPlan *plan, const Json *value,
                             ExtractLeaf *leaf) {
    double part = plan->weights_part;
    float odds = odds_signal(analysis_share(walk->analysis, plan, value));
    leaf->signals[SIGNAL_PROFILE_ODDS] = odds;
    leaf->confidence =
        logistic(LOG_ODDS_UNIT * (part * odds + (1 - part) * odds_signal(leaf->confidence)));
}

static bool add_leaf(Walk *walk, const Json *value, Field field, const Context *context) {
    Grounding grounding;
    if (!find(walk, value, context, field.own_scale, &grounding) ||
        (grounding.found && context->from && !take(walk, grounding.span)))
        return false;
    if (context->cell && context->cell->is_signed_by_column && grounding.doubt &&
        strcmp(grounding.doubt, "sign_changed") == 0)
        grounding.doubt = NULL;
    ExtractLeaf *leaf = arena_alloc(walk->arena, 1, sizeof *leaf);
    const char **warnings = arena_alloc(walk->arena, MAX_WARNINGS + 1, sizeof *warnings);
    const char *pointer = arena_copy(walk->arena, walk->pointer.data, walk->pointer.length);
    if (!leaf || !warnings || !pointer || !buffer_add(&walk->leaves, &leaf, sizeof(ExtractLeaf *)))
        return fail_memory(walk->error);

    bool missing = has_text(value) && !grounding.found && !field.listed;
    *leaf = (ExtractLeaf){pointer, walk->pointer.length, .warnings = warnings};
    leaf->found = grounding.found;
    leaf->start_byte = grounding.span.start;
    leaf->end_byte = grounding.span.end;
    if (grounding.found && context->from && !context->anchor)
        *context->from = grounding.span.end;
    if (was_cut(walk))
        *warnings++ = "cut_by_schema";
    if (missing)
        *warnings++ = "not_in_document";
    if (field.odds.is_overruled)
        *warnings++ = "overruled";
    if (grounding.doubt || field.doubt)
        *warnings = grounding.doubt ? grounding.doubt : field.doubt;
    leaf->confidence = walk->carried * confidence_of(field, leaf->warnings[0] != NULL);
    set_signals(leaf->signals, value, field.odds);
    if (field.plan && field_is_known(field.plan) && value->type < JSON_ARRAY)
        add_profile_odds(walk, field.plan, value, leaf);
    walk->carried = 1;
    return true;
}

static bool visit(Walk *walk, const Json *value, const Context *context);

static bool visit_members(Walk *walk, const Json *object, Context context) {
    size_t length = walk->pointer.length;
    const ItemCell *cells = context.cells;
    context.cells = NULL;
    for (size_t i = 0; i < object->count; i++) {
        const Json *member = &object->items[i];
        context.cell = cells && i < MAX_COLUMNS && cells[i].span.end > 0 ? &cells[i] : NULL;
        context.label = member->key;
        if (!json_write_pointer_step(&walk->pointer, member->key, member->key_length))
            return fail_memory(walk->error);
        if (!visit(walk, member, &context))
            return false;
        buffer_truncate(&walk->pointer, length);
    }
    return true;
}

/* Where the items of the array that is being visited were placed as they were written, or NULL. */
static const ItemPlace *places_of(const Walk *walk, const Json *array) {
    const RowTracker *rows = walk->answer->rows;
    for (size_t i = 0; rows && i < rows->table_count; i++)
        if (strcmp(rows->tables[i].list->pointer, walk->pointer.data) == 0 &&
            count_items(&rows->tables[i]) == array->count)
            return items_of(&rows->tables[i]);
    return NULL;
}

static bool visit_items(Walk *walk, const Json *array, Context context) {
    size_t length = walk->pointer.length;
    size_t from = context.anchor ? context.row.span.start : context.from ? *context.from : 0;
    if (!context.from)
        buffer_truncate(&walk->taken, 0);
    context.from = &from;
    const ItemPlace *places = places_of(walk, array);
    for (size_t i = 0; i < array->count; i++) {
        if (!buffer_printf(&walk->pointer, "/%zu", i))
            return fail_memory(walk->error);
        bool is_on_row = places && places[i].is_on_row;
        context.cells = is_on_row ? places[i].cells : NULL;
        if (is_on_row) {
            context.anchor = &array->items[i];
            context.row.span = (TextSpan){places[i].place, places[i].place + 1};
            context.taken_earlier = walk->taken.length / sizeof(TextSpan);
            from = places[i].row.start;
        }
        if ((!is_on_row && !find_row(walk, &array->items[i], &context)) ||
            !visit(walk, &array->items[i], &context))
            return false;
        from = context.anchor ? context.row.span.end : from;
        buffer_truncate(&walk->pointer, length);
    }
    return true;
}

static bool visit(Walk *walk, const Json *value, const Context *context) {
    Field field = take_field(walk);
    if (value->count > 0 && !was_cut(walk))
        walk->carried *= field.odds.probability;
    else if (!add_leaf(walk, value, field, context))
        return false;
    return value->type == JSON_ARRAY ? visit_items(walk, value, *context)
                                     : visit_members(walk, value, *context);
}

bool evidence_gather(const Json *value, const Answer *answer, const Analysis *analysis,
                     Arena *arena, ExtractLeaf ***leaves, size_t *count, Error *error) {
    Walk walk = {answer, analysis, .arena = arena, .error = error, .carried = 1};
    walk.index = text_index_open(analysis->text, analysis->length, error);
    if (!walk.index)
        return false;
    bool ok = ((buffer_reserve(&walk.pointer, 0) && buffer_reserve(&walk.taken, 0)) ||
               fail_memory(error)) &&
              visit(&walk, value, &(Context){.label = ""});
    if (ok) {
        *leaves = arena_copy(arena, walk.leaves.data, walk.leaves.length);
        *count = walk.leaves.length / sizeof(ExtractLeaf *);
        ok = *leaves || fail_memory(error);
    }
    text_index_close(walk.index);
    buffer_free(&walk.pointer);
    buffer_free(&walk.taken);
    buffer_free(&walk.leaves);
    return ok;
}
