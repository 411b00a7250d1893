/* Reads what a job's schema and instructions say of its lists and amounts. */
#include "extraction/job_config.h"

#include "extraction/candidates/field_kind.h"
#include "extraction/rows/line_kind.h"

bool job_config_read_schema(JobConfig *config, const char *instructions) {
    config->profile = config->profile ? config->profile : profile_builtin();
    /* Checks and e-invoices are read by the built-in profile, whichever the job has. */
    if (!profile_builtin())
        return false;
    if (!config->grammar)
        return true;
    instructions = instructions ? instructions : "";
    config->asks_for_cents = text_asks_for_cents(grammar_prompt_text(config->grammar)) ||
                             text_asks_for_cents(instructions);
    config->own_scale = text_asks_for_scale(grammar_prompt_text(config->grammar)) ||
                        text_asks_for_scale(instructions);
    config->has_guidance |= *instructions != '\0';
    config->selects_rows = text_selects_rows(instructions);
    config->wants_totals = text_wants_totals(instructions);
    config->plans =
        (FieldPlans){.profile = config->profile, .has_small_model = config->has_small_model};
    if (!grammar_parts(config->grammar, &config->arena, &config->parts) ||
        !field_plans_make(config->grammar, &config->arena, &config->plans))
        return false;
    for (size_t i = 0; i < config->parts.list_count && config->table_count < MAX_TABLES; i++)
        if (config->parts.lists[i].field_count > 0)
            config->tables[config->table_count++] = &config->parts.lists[i];
    config->compares_rows = text_compares_rows(instructions);
    for (size_t i = 0; i < config->table_count; i++)
        config->compares_rows |= text_compares_rows(config->tables[i]->description);
    return true;
}
