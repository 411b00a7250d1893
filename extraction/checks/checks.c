/* Runs the checks over a result: judges, repairs, and then reports. */
#include "extraction/checks/checks.h"

#include <string.h>

#include "extraction/checks/confidence.h"
#include "extraction/checks/repair/repair.h"
#include "extraction/checks/report.h"

typedef struct {
    const Checks *checks;
    Arena *arena; /* of the result */
    ExtractResult result;
    Evaluation evaluation;
    Mentions mentions;
    Buffer text;
} Pass;

static bool lacks_rows(const ExtractResult *result) {
    for (size_t i = 0; i < result->warning_count; i++)
        if (strcmp(result->warnings[i].code, "rows_missing") == 0)
            return true;
    return false;
}

static bool rewrite_json(Pass *pass) {
    if (!json_write(&pass->text, pass->evaluation.tree.root.json))
        return false;
    pass->result.json = arena_copy(pass->arena, pass->text.data, pass->text.length);
    pass->result.json_length = pass->text.length;
    buffer_truncate(&pass->text, 0);
    return pass->result.json;
}

static void run(void *context) {
    Pass *pass = context;
    Evaluation *evaluation = &pass->evaluation;
    Mentions *mentions = &pass->mentions;
    ExtractResult *result = &pass->result;
    tree_build(evaluation->limit, result, &evaluation->tree);
    evaluation_bind(evaluation, pass->checks);
    bool is_changed = false;
    if (evaluation_judge(evaluation)) {
        repair_excuse_rounding(evaluation, mentions);
        is_changed = !evaluation->input.keeps_values &&
                     repair_values(evaluation, mentions, pass->checks->grammar, lacks_rows(result));
    }
    if ((is_changed && !rewrite_json(pass)) ||
        !confidence_update(evaluation, mentions, pass->arena, result) ||
        !report_failures(evaluation, mentions, pass->checks, &pass->text, pass->arena, result))
        work_stop(evaluation->limit, WORK_NO_MEMORY);
}

bool checks_apply(const Checks *checks, CheckInput input, Arena *arena, ExtractResult *result,
                  Error *error) {
    if (!checks)
        return true;
    Arena scratch = {0};
    WorkLimit limit = {.arena = &scratch, .steps = INT64_MAX};
    Pass pass = {checks, arena, *result, .evaluation = {.limit = &limit, .input = input},
                 .mentions = {.limit = &limit, .input = input}};
    bool is_done = work_run(&limit, run, &pass) == WORK_DONE;
    if (is_done)
        *result = pass.result;
    mentions_free(&pass.mentions);
    buffer_free(&pass.text);
    arena_free(&scratch);
    return is_done || fail_memory(error);
}
