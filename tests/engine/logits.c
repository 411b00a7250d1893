/* Writes a model's logits for a run of tokens, for comparison with other engines. USAGE says how.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "engine/load.h"
#include "engine/memory/placement.h"
#include "engine/model/drafter.h"
#include "engine/run/blocks.h"

enum { MAX_TOKENS = 1 << 18, MTP_DEPTH = 2 };

static const char USAGE[] =
    "usage: logits MODEL TOKENS.i32 OUT.f32 [--floats] [--chunk N] [--threads N] [--cache FOLDER]\n"
    "  --kv-cache TYPE\n"
    "  --from N   leaves out the rows before position N\n"
    "  --pages N  repeats the first page of keys and values, so that the rest start at page N\n"
    "  --mtp      writes instead, after each chunk, the multi-token head's next two guesses\n"
    "  --draft FILE  writes instead, after each chunk, that drafter's guesses for a whole block\n";

typedef struct {
    size_t chunk, from, pages;
    bool floats, mtp;
} Wishes;

static Batch batch;
static Token tokens[MAX_TOKENS];

static bool write_outputs(FILE *out) {
    size_t vocabulary = batch.model->shape->vocabulary;
    for (size_t i = 0; i < batch.step.output_count; i++)
        if (fwrite(batch_logits(&batch, i), sizeof(float), vocabulary, out) != vocabulary)
            return false;
    return true;
}

static bool write_guesses(State *state, const Token *next, FILE *out) {
    batch_mtp_sync_begin(&batch);
    batch_mtp_sync_row(&batch, batch.step.rows - 1, next[0], true);
    bool ok = batch_mtp_sync(&batch);
    for (size_t depth = 0; ok && depth < MTP_DEPTH; depth++) {
        batch_begin(&batch);
        ok = batch_add_mtp_draft(&batch, state, depth, next[depth]) &&
             batch_run_pass(&batch, forward_mtp_draft) && write_outputs(out);
    }
    return ok;
}

static bool write_block(State *state, Token next, FILE *out) {
    size_t masks = batch.model->drafter->model.shape->drafter.block - 1;
    batch_begin(&batch);
    return batch_add_block(&batch, state, next, masks < MAX_DRAFTS ? masks : MAX_DRAFTS) &&
           batch_run_pass(&batch, drafter_forward) && write_outputs(out);
}

/* `owner` takes the state's only page. */
static bool repeat_page(State *state, State *owner, size_t pages) {
    owner->pages = state->pages;
    *state = (State){.position = pages * PAGE_TOKENS, .shared_pages = pages, .slot = state->slot};
    for (size_t i = 0; i < pages; i++)
        buffer_add(&state->pages, owner->pages.data, sizeof(uint8_t *));
    return !state->pages.failed;
}

static bool write_logits(const Model *model, const Wishes *wishes, FILE *in, FILE *out,
                         Error *error) {
    size_t total = fread(tokens, sizeof *tokens, MAX_TOKENS, in);
    for (size_t i = 0; i < total; i++)
        if ((size_t)tokens[i] >= model->shape->vocabulary)
            return fail(error, "token %d is outside the vocabulary", tokens[i]);
    if (wishes->mtp && !model_has_mtp(model))
        return fail(error, "there is no multi-token head");
    if (wishes->pages && model->slot_bytes > 0)
        return fail(error, "a recurrent state cannot skip positions");
    State state = {0}, first_page = {0};
    bool ok = batch_open(&batch, model, wishes->chunk + MAX_DRAFTS);
    size_t ahead = wishes->mtp ? MTP_DEPTH : model->drafter != NULL;
    for (size_t at = 0, end = 0; ok && at + ahead < total; at = end) {
        size_t last = wishes->pages && at < PAGE_TOKENS ? PAGE_TOKENS : total - ahead;
        end = at + wishes->chunk < last ? at + wishes->chunk : last;
        size_t first = wishes->from < at ? at : wishes->from < end ? wishes->from : end;
        batch_begin(&batch);
        ok = batch_add(&batch, &state, tokens + at, end - at, end - first, end - at) &&
             batch_run(&batch) &&
             (wishes->mtp      ? write_guesses(&state, tokens + end, out)
              : model->drafter ? write_block(&state, tokens[end], out)
                               : write_outputs(out));
        if (ok && wishes->pages && end == PAGE_TOKENS)
            ok = repeat_page(&state, &first_page, wishes->pages);
    }
    state_free(&batch.pool, &state);
    state_free(&batch.pool, &first_page);
    batch_close(&batch);
    return ok ||
           (ferror(out) ? fail(error, "cannot write the logits") : placement_fail(model, error));
}

static bool read_value(const char *name, const char *value, ExtractModelOptions *options,
                       Wishes *wishes) {
    size_t number = strtoul(value, NULL, 10);
    if (strcmp(name, "--chunk") == 0)
        wishes->chunk = number;
    else if (strcmp(name, "--from") == 0)
        wishes->from = number;
    else if (strcmp(name, "--pages") == 0)
        wishes->pages = number;
    else if (strcmp(name, "--threads") == 0)
        options->threads = (int)number;
    else if (strcmp(name, "--cache") == 0)
        options->cache_dir = value;
    else if (strcmp(name, "--draft") == 0)
        options->draft = value;
    else if (strcmp(name, "--kv-cache") == 0)
        options->kv_cache = value;
    else
        return false;
    return true;
}

int main(int argc, char **argv) {
    ExtractModelOptions options = {.size = sizeof options};
    Wishes wishes = {.chunk = STEP_ROWS};
    bool understood = argc >= 4;
    for (int i = 4; understood && i < argc; i++) {
        if (strcmp(argv[i], "--floats") == 0)
            wishes.floats = true;
        else if (strcmp(argv[i], "--mtp") == 0)
            wishes.mtp = true;
        else if (i + 1 < argc && read_value(argv[i], argv[i + 1], &options, &wishes))
            i++;
        else
            understood = false;
    }
    if (!understood || wishes.chunk < 1 || wishes.chunk > STEP_ROWS) {
        fputs(USAGE, stderr);
        return 2;
    }

    Error error = {.message = "cannot open the token file or the output"};
    FILE *in = fopen(argv[2], "rbe");
    FILE *out = fopen(argv[3], "wbe");
    Model *model = in && out ? model_open(argv[1], &options, wishes.floats, &error) : NULL;
    bool ok = model && write_logits(model, &wishes, in, out, &error);
    if (model && model->info.notice)
        fprintf(stderr, "%s\n", model->info.notice);
    extract_model_close(model);
    if (in)
        fclose(in);
    if (out && fclose(out) != 0)
        ok = fail(&error, "cannot write the logits");
    if (!ok)
        fprintf(stderr, "%s\n", error.message);
    return ok ? 0 : 1;
}
