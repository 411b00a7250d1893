/* Collects the pages' values with the roles for which the built-in profile ranks them first. */
#include "extraction/evidence/invoice/printed.h"

#include <math.h>
#include <string.h>

#include "extraction/candidates/analysis.h"

/* In the order of their bits. */
static const char *const ROLES[] = {"total", "tax", "date", "due_date", "document_number"};
enum { ROLE_COUNT = sizeof ROLES / sizeof *ROLES };

static bool is_first(const Ranking *ranking, float score) {
    return ranking->null_cost > (ranking->field->value_type == VALUE_TEXT ? COST_NULL : 0) &&
           score > ranking->best - 1;
}

static bool add_document_numbers(Printed *printed, const Ranking *ranking, Arena *arena) {
    const RunScores *runs = &ranking->runs;
    bool failed = false;
    for (size_t i = 0; i < runs->list->count; i++) {
        if (!is_first(ranking, runs->words[i].best))
            continue;
        RunWalk walk = run_start(runs, i, false);
        do {
            size_t start = runs->list->words[i].start, end = runs->list->words[walk.run.last].end;
            if (!is_first(ranking, run_score(runs, &walk)))
                continue;
            Fact fact = fact_of_text(runs->list->text + start, end - start, arena, &failed);
            fact.tag = PRINTED_NUMBER;
            facts_add(&printed->facts, fact);
        } while (walk.run.count < MAX_RUN_WORDS && run_grow(runs, &walk));
    }
    return !failed;
}

static bool add_roles(Printed *printed, const Analysis *analysis, Arena *arena) {
    for (size_t bit = 0; bit < ROLE_COUNT; bit++) {
        const FieldPlan *field = &analysis->plans->items[bit];
        const Ranking *ranking = analysis_ranking(analysis, field);
        if (field->value_type == VALUE_TEXT)
            return add_document_numbers(printed, ranking, arena);
        const PlacedValues *figures = scored_figures(&analysis->scored, field);
        for (const PlacedValue *figure = figures->items; figure < figures->items + figures->count;
             figure++)
            if (!figure->is_partial)
                facts_add_readings(&printed->facts, figures->are_dates ? FACT_DATE : FACT_NUMBER,
                                   figure->value,
                                   (size_t)is_first(ranking, ranking->scores[figure->same]) << bit);
    }
    return true;
}

/* The one sign of a total that holds in every language. */
static void add_largest_amount(Printed *printed, ValueList numbers) {
    Fact largest = {FACT_NUMBER, .text = ""}, fact;
    for (const Value *number = numbers.items; number < numbers.items + numbers.count; number++)
        if (number->money && !number->doubtful && fact_of_number(number->readings[0], &fact) &&
            fabs(fact.number) > fabs(largest.number))
            largest = fact;
    largest.tag = PRINTED_TOTAL;
    if (largest.number != 0)
        facts_add(&printed->facts, largest);
}

static size_t join_roles(size_t a, size_t b) {
    return a | b;
}

bool printed_read(Printed *printed, const char *text, size_t length, const ValueReader *reader,
                  Arena *arena, Error *error) {
    static const SchemaSlot ANY_SLOT;
    FieldPlan fields[ROLE_COUNT];
    FieldPlans plans = {profile_builtin(), .items = fields, .count = ROLE_COUNT,
                        .scored_count = ROLE_COUNT};
    if (!plans.profile)
        return fail_memory(error);
    for (size_t i = 0; i < ROLE_COUNT; i++) {
        const Scorer *role = scorer_named(plans.profile->roles, ROLES[i]);
        fields[i] = (FieldPlan){&ANY_SLOT,  scorer_value_type(role),   role, role,
                                .order = i, .max_cost = role->max_cost};
    }
    Analysis analysis = {*arena, text, length, .plans = &plans};
    bool is_read = analysis_run(&analysis, reader, false, error);
    *arena = analysis.arena;
    if (!is_read)
        return false;
    bool failed = !add_roles(printed, &analysis, arena);
    if (analysis.values.numbers.count > 0)
        add_largest_amount(printed, analysis.values.numbers);
    facts_sort(&printed->facts, join_roles);
    printed->letters = fact_of_text(text, length, arena, &failed).text;
    return !(failed || printed->facts.failed) || fail_memory(error);
}

bool printed_has(const Printed *printed, const Fact *fact) {
    return fact->kind == FACT_TEXT ? strstr(printed->letters, fact->text) != NULL
                                   : facts_find(&printed->facts, fact) != NULL;
}

void printed_free(Printed *printed) {
    buffer_free(&printed->facts);
}
