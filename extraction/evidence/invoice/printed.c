/* Collects the pages' values with their cues. */
#include "extraction/evidence/invoice/printed.h"

#include <math.h>
#include <string.h>

#include "extraction/candidates/cues/cues.h"

typedef void CueFinder(const Grid *grid, ValueList values, unsigned *cues);

static bool add_values(Printed *printed, const Grid *grid, ValueList values, FactKind kind,
                       CueFinder *find_cues, Arena *arena) {
    unsigned *cues = arena_alloc(arena, values.count + 1, sizeof *cues);
    if (!cues)
        return false;
    find_cues(grid, values, cues);
    for (size_t i = 0; i < values.count; i++)
        facts_add_readings(&printed->facts, kind, &values.items[i], cues[i]);
    return true;
}

/* The one cue to a total that holds in every language. */
static void add_largest_amount(Printed *printed, ValueList numbers) {
    Fact largest = {FACT_NUMBER, .text = ""}, fact;
    for (const Value *number = numbers.items; number < numbers.items + numbers.count; number++)
        if (number->money && !number->doubtful && fact_of_number(number->readings[0], &fact) &&
            fabs(fact.number) > fabs(largest.number))
            largest = fact;
    largest.tag = CUE_LARGEST;
    if (largest.number != 0)
        facts_add(&printed->facts, largest);
}

static bool add_document_numbers(Printed *printed, const Grid *grid, const Values *values,
                                 Arena *arena) {
    Buffer found = {0};
    find_document_numbers(grid, values, &found);
    bool failed = found.failed;
    const Phrase *phrases = (const Phrase *)(void *)found.data;
    for (size_t i = 0; i < found.length / sizeof *phrases; i++) {
        TextSpan span = phrases[i].span;
        Fact fact = fact_of_text(grid->text + span.start, span.end - span.start, arena, &failed);
        fact.tag = phrases[i].cues;
        facts_add(&printed->facts, fact);
    }
    buffer_free(&found);
    return !failed;
}

static size_t join_cues(size_t a, size_t b) {
    return a | b;
}

bool printed_read(Printed *printed, const char *text, size_t length, const ValueReader *reader,
                  Arena *arena, Error *error) {
    Values values;
    if (!values_find(reader, text, length, arena, &values, error))
        return false;
    Buffer cells = {0};
    Grid grid;
    bool failed =
        !(grid_cut(text, length, &cells, &grid) &&
          add_values(printed, &grid, values.numbers, FACT_NUMBER, cues_of_amounts, arena) &&
          add_values(printed, &grid, values.dates, FACT_DATE, cues_of_dates, arena) &&
          add_document_numbers(printed, &grid, &values, arena));
    buffer_free(&cells);
    if (values.numbers.count > 0)
        add_largest_amount(printed, values.numbers);
    facts_sort(&printed->facts, join_cues);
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
