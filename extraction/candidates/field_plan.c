/* Gives each field its role, its weights and the stems of its name. */
#include "extraction/candidates/field_plan.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#include "extraction/candidates/scoring/word_list.h"
#include "grammar/subschemas.h"

static const char NO_ROLE[] = "none";

enum { MAX_TEXT_BYTES = 400 };

/* A name or a description as stems are spelled; "dueDate" gives " due date ". */
static void fold(const char *text, char folded[MAX_TEXT_BYTES]) {
    size_t used = 0;
    folded[used++] = ' ';
    for (const char *at = text; *at && used + 4 < MAX_TEXT_BYTES; at++) {
        bool is_hump = at > text && isupper((unsigned char)*at) && islower((unsigned char)at[-1]);
        if (folded[used - 1] != ' ' && (is_hump || !passage_letter(*at)))
            folded[used++] = ' ';
        if (passage_letter(*at))
            folded[used++] = passage_letter(*at);
    }
    if (folded[used - 1] != ' ')
        folded[used++] = ' ';
    folded[used] = '\0';
}

static ClassSet classes_of(const WordClasses *classes, const char *text) {
    char folded[MAX_TEXT_BYTES];
    fold(text, folded);
    return word_classes_in(classes, folded);
}

/* What follows a denial, as in "not the due date", is left out, and so are filler words. */
static size_t read_stems(const WordClasses *classes, const char *text, size_t least,
                         uint32_t *stems, size_t most) {
    char folded[MAX_TEXT_BYTES];
    fold(text, folded);
    ClassSet filler = word_class(classes, "filler"), negation = word_class(classes, "negation");
    size_t count = 0;
    for (char *word = folded; word[1] && count < most; word = strchr(word + 1, ' ')) {
        size_t length = strcspn(word + 1, " ");
        ClassSet own = 0;
        for (const Stem *stem = NULL; (stem = word_classes_match(classes, word, stem));)
            own |= stem->classes;
        if (own & negation && count > 0)
            break;
        if (length >= least && !(own & (filler | negation)))
            stems[count++] = stem_of(word + 1, length);
    }
    return count;
}

static const Scorer *role_of(const ExtractProfile *profile, const SchemaSlot *slot, bool *is_open) {
    *is_open = !slot->role || strcmp(slot->role, NO_ROLE) != 0;
    if (slot->role)
        return scorer_named(profile->roles, slot->role);
    return field_role(profile, &slot->slot, slot->is_repeated ? NULL : slot->parent_key, is_open);
}

static ValueType value_type_of(const FieldPlan *field, bool copies_text) {
    const SchemaSlot *slot = field->slot;
    if (!slot->is_open)
        return slot->option_count > 0 && !(slot->slot.types & TYPE_INTEGER) ? VALUE_OPTION
                                                                            : VALUE_ANY;
    ValueType asked = scorer_value_type(field->learned ? field->learned : field->role);
    FieldKind kind = slot->slot.types & TYPE_INTEGER && asked != VALUE_TEXT
                         ? FIELD_NUMBER
                         : field_kind(&slot->slot, asked, '"');
    bool is_free = kind == FIELD_OTHER && slot->slot.types & TYPE_STRING && !*slot->slot.format;
    return is_free && copies_text ? VALUE_TEXT : kind_value_type(kind);
}

/* Weights that know a field's meaning err less than a small model does, which will not find the
 * right one among many weak candidates either. Fitted weights have a `sure` of 1. */
static void set_firmness(const FieldPlans *plans, FieldPlan *field) {
    const float by_role = 2, by_fit = 3, small_model_sure = 0.99F;
    bool is_firm = plans->has_small_model && field_is_known(field);
    field->firmness = !is_firm ? 1 : field->sure < 1 ? by_role : by_fit;
    field->weights_part = is_firm ? 0.5 : 0.25;
    field->bounds_steering = !is_firm && field->sure < 1;
    field->null_meets_best = is_firm || field->value_type == VALUE_OPTION;
    if (!is_firm)
        return;
    field->sure = fmaxf(field->sure, small_model_sure);
    field->max_null_lead = fmaxf(field->max_null_lead, field->max_cost / 2);
}

static void plan_field(const FieldPlans *plans, const char *about, FieldPlan *field) {
    const ExtractProfile *profile = plans->profile;
    enum { NAME_LETTERS = 3, ABOUT_LETTERS = 4 };
    const WordClasses *classes = &profile->words;
    const Slot *slot = &field->slot->slot;
    bool is_open;
    field->role = role_of(profile, field->slot, &is_open);
    field->learned = scorer_named(profile->fields, field->slot->pointer);
    field->value_type = value_type_of(field, plans->copies_text);
    if (scorer_value_type(field->role) != field->value_type)
        field->role = NULL;
    /* The schema has changed since. */
    if (field->learned && strcmp(field->learned->kind, value_type_name(field->value_type)) != 0)
        field->learned = NULL;
    /* The "no" of "no smoking" does not deny a boolean of that name. */
    if (field->value_type == VALUE_OPTION && !slot->is_enum &&
        classes_of(classes, slot->key) & word_class(classes, "negation"))
        is_open = false;
    /* An item's labels are its row's affair. */
    bool is_cell = field->slot->is_repeated && !field->role && !field->learned;
    if (is_open && (!is_cell || field->value_type == VALUE_TEXT))
        field->prior = field->role
                           ? field->role
                           : scorer_named(profile->kinds, value_type_name(field->value_type));
    const Scorer *limits = field->learned ? field->learned : field->prior;
    field->max_cost = limits ? limits->max_cost / (is_cell ? 2.0F : 1) : 0;
    field->max_null_lead = limits ? limits->max_null_lead : 0;
    field->sure = limits ? limits->sure : DEFAULT_SURE;

    field->name_count = read_stems(classes, slot->key, NAME_LETTERS, field->name, MAX_NAME_WORDS);
    field->about_count = read_stems(classes, *slot->description ? slot->description : slot->title,
                                    ABOUT_LETTERS, field->about, MAX_ABOUT_WORDS);
    field->answer_classes = word_class(classes, "negation") | word_class(classes, "yes");
    ClassSet own = classes_of(classes, slot->description) | classes_of(classes, about);
    field->is_stated = slot->types & TYPE_NULL && own & word_class(classes, "unstated") &&
                       !(classes_of(classes, slot->key) & word_class(classes, "judgement"));
    if (field->value_type == VALUE_OPTION && !field->is_stated && !field->learned) {
        field->max_null_lead = 0;
        field->sure = slot->is_enum ? DEFAULT_SURE : field->sure;
    }
    set_firmness(plans, field);
}

bool field_plans_make(const Grammar *grammar, Arena *arena, FieldPlans *plans) {
    SchemaSlots slots;
    if (!grammar_slots(grammar, arena, &slots))
        return false;
    FieldPlan *items = arena_alloc(arena, slots.count + 1, sizeof *items);
    plans->items = items;
    plans->count = slots.count;
    for (size_t i = 0; items && i < slots.count; i++) {
        items[i].slot = &slots.items[i];
        plan_field(plans, slots.description, &items[i]);
        if (items[i].prior || items[i].learned)
            items[i].order = plans->scored_count++;
        if (slots.items[i].option_count > plans->most_options)
            plans->most_options = slots.items[i].option_count;
    }
    return items;
}

const FieldPlan *field_plans_find(const FieldPlans *plans, const Slot *slot) {
    for (size_t i = 0; plans && i < plans->count; i++)
        if (plans->items[i].slot->slot.path == slot->path)
            return &plans->items[i];
    return NULL;
}

typedef struct {
    WorkLimit limit;
    const Grammar *grammar;
} RoleCheck;

static void check_role(WorkLimit *limit, const Subschema *owner) {
    const ExtractProfile *profile = profile_builtin();
    if (!profile)
        work_stop(limit, WORK_NO_MEMORY);
    const Json *name = subschema_get(owner, "x-role");
    const char *pointer = subschema_pointer(limit, owner, "x-role"), *known = "";
    const Scorer *role =
        name->type == JSON_STRING ? scorer_named(profile->roles, name->text) : NULL;
    for (size_t i = 0; !role && i < profile->roles.count; i++)
        known = work_printf(limit, "%s%s, ", known, profile->roles.items[i].name);
    if (!role && !json_is_text(name, NO_ROLE))
        work_refuse(limit, "\"x-role\" at %s names no role; use one of %sor %s", pointer, known,
                    NO_ROLE);
    unsigned types = subschemas_types(limit, (Subschemas){.items = &owner, .count = 1});
    bool is_number = scorer_value_type(role) == VALUE_NUMBER;
    if (role && types && !(types & (TYPE_ARRAY | (is_number ? TYPE_INTEGER : TYPE_STRING))))
        work_refuse(limit, "\"x-role\" at %s: the role %s is for a %s; change the type or the role",
                    pointer, role->name, is_number ? "number" : "string");
}

static void check_roles(void *context) {
    RoleCheck *check = context;
    Subschemas owners = grammar_find_keyword(&check->limit, check->grammar, "x-role");
    for (size_t i = 0; i < owners.count; i++)
        check_role(&check->limit, owners.items[i]);
}

bool field_roles_check(const Grammar *grammar, Error *error) {
    enum { STEPS = 1 << 24 };
    Arena arena = {0};
    RoleCheck check = {{.arena = &arena, .steps = STEPS}, grammar};
    WorkLimitOutcome outcome = work_run(&check.limit, check_roles, &check);
    arena_free(&arena);
    if (outcome == WORK_NO_MEMORY)
        return fail_memory(error);
    return outcome == WORK_DONE ||
           fail(error, "%s",
                outcome == WORK_REFUSED
                    ? check.limit.problem.message
                    : "the schema has too many branches for its roles; simplify it");
}
