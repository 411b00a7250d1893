/* A warning has the check, both of its sides, and the lines of its values. */
#include "extraction/checks/report.h"

#include <stdlib.h>
#include <string.h>

#include "extraction/evidence/warnings.h"

enum { MAX_WARNINGS_PER_CHECK = 100, MAX_LINES = 32, MAX_NAMED_NULLS = 4 };

typedef struct {
    Evaluation *evaluation;
    Mentions *mentions;
    Buffer *text;
    Arena *arena;
    ExtractResult *result;
} Report;

static void write_side(Report *report, const Instance *instance, const Expression *side) {
    static const char *const problems[] = {
        [QUANTITY_NULL] = "is null",
        [QUANTITY_UNKNOWN] = "is unknown",
        [QUANTITY_WRONG_TYPE] = "has a value of another type",
        [QUANTITY_TOO_LARGE] = "is too large to compute",
        [QUANTITY_DIVIDED_BY_ZERO] = "divides by zero",
    };
    Quantity quantity = evaluation_side(report->evaluation, instance, side);
    if (quantity.state != QUANTITY_KNOWN) {
        buffer_add_text(report->text, problems[quantity.state]);
        return;
    }
    char value[FIXED_TEXT_SIZE];
    quantity_write(quantity, side->is_date, value);
    buffer_printf(report->text, "is %s", value);
}

static void write_message(Report *report, const Instance *instance, size_t more) {
    Buffer *out = report->text;
    buffer_printf(out, "%s: the left side ", instance->check->text);
    write_side(report, instance, instance->check->left);
    buffer_add_text(out, " and the right side ");
    write_side(report, instance, instance->check->right);
    for (size_t i = 0, named = 0; i < instance->operands.count && named < MAX_NAMED_NULLS; i++) {
        Operand operand = instance->operands.items[i];
        if (!operand.node || operand.node->content.type == JSON_NULL)
            buffer_printf(out, ", %s%.*s %s", named++ == 0 ? "with " : "",
                          (int)(operand.field->end - operand.field->at), operand.field->at,
                          operand.node ? "null" : "absent");
    }
    if (more > 0)
        buffer_printf(out, ", and it fails for %zu later %s too", more,
                      more > 1 ? "items" : "item");
}

/* Adds the lines of all operands or of none. */
static void add_lines(Report *report, Operands operands, size_t *lines, size_t *count) {
    if (*count + operands.count > MAX_LINES)
        return;
    for (size_t i = 0; i < operands.count; i++) {
        const ValueNode *node = operands.items[i].node;
        if (node && node_is_found(node))
            lines[(*count)++] = mentions_position(report->mentions, node->content.span.start).line;
    }
}

static int compare_lines(const void *a, const void *b) {
    return (*(const size_t *)a > *(const size_t *)b) - (*(const size_t *)a < *(const size_t *)b);
}

static size_t find_lines(Report *report, const Instance *instance, size_t lines[MAX_LINES]) {
    size_t count = 0, kept = 0;
    add_lines(report, instance->operands, lines, &count);
    for (size_t i = 0; i < instance->check->aggregates.count; i++)
        add_lines(report, instance->aggregates[i]->operands, lines, &count);
    qsort(lines, count, sizeof *lines, compare_lines);
    for (size_t i = 0; i < count; i++)
        if (kept == 0 || lines[kept - 1] != lines[i])
            lines[kept++] = lines[i];
    return kept;
}

/* The field that a side consists of, if that is the item's own; or else the item. */
static const ValueNode *subject_of(const Instance *instance) {
    const Check *check = instance->check;
    for (size_t i = 0; i < instance->operands.count; i++) {
        Operand operand = instance->operands.items[i];
        if ((operand.field == check->left || operand.field == check->right) && operand.node &&
            operand.field->path.to_item == check->over->to_item)
            return operand.node;
    }
    return instance->item;
}

static const char *take_text(Report *report) {
    Buffer *text = report->text;
    const char *copy = text->failed ? NULL : arena_copy(report->arena, text->data, text->length);
    buffer_truncate(text, 0);
    return copy;
}

static bool warn(Report *report, const Instance *instance, size_t more) {
    size_t lines[MAX_LINES];
    ExtractWarning warning = {"check_failed", .line_count = find_lines(report, instance, lines)};
    warning.lines = arena_copy(report->arena, lines, warning.line_count * sizeof *lines);
    node_write_pointer(report->text, subject_of(instance));
    warning.pointer_length = report->text->length;
    warning.pointer = take_text(report);
    write_message(report, instance, more);
    warning.message = take_text(report);
    return warning.lines && result_warn(report->result, report->arena, warning);
}

bool report_failures(Evaluation *evaluation, Mentions *mentions, const Checks *checks,
                     Buffer *scratch, Arena *arena, ExtractResult *result) {
    Report report = {evaluation, mentions, scratch, arena, result};
    Instances instances = evaluation->instances;
    size_t *failures = work_alloc(evaluation->limit, checks->list.count, sizeof *failures);
    size_t *warned = work_alloc(evaluation->limit, checks->list.count, sizeof *warned);
    for (size_t i = 0; i < instances.count; i++)
        failures[instances.items[i]->check - checks->list.items] +=
            instances.items[i]->verdict == CHECK_FAILS;
    for (size_t i = 0; i < instances.count; i++) {
        const Instance *instance = instances.items[i];
        size_t check = (size_t)(instance->check - checks->list.items);
        if (instance->verdict != CHECK_FAILS || warned[check] == MAX_WARNINGS_PER_CHECK)
            continue;
        bool is_last = ++warned[check] == MAX_WARNINGS_PER_CHECK;
        if (!warn(&report, instance, is_last ? failures[check] - warned[check] : 0))
            return false;
    }
    return true;
}
