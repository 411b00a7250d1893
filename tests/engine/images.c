/* Runs a prompt with images through the queue, for comparison with transformers. USAGE says how. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "engine/load.h"
#include "engine/model/vision/tower.h"
#include "engine/model/vision/views.h"
#include "engine/run/queue.h"

static const char USAGE[] =
    "usage: images MODEL OUT [OPTION=N...] ITEM... [-- TOKEN...]\n"
    "An item is a token, or an image as WIDTH:HEIGHT:MAX_TOKENS:FILE of raw RGB. The tokens after "
    "--\n"
    "are fed as the answer. Writes OUT.tokens, OUT.views, and OUT.logits: [copies][answer + 1].\n"
    "  floats=1 threads=N memory=BYTES cache=FOLDER\n"
    "  copies=N   of the sequence, in one batch; with 0 nothing is run\n"
    "  prefix=N   tokens that the copies share\n"
    "  drafts=1   the answer is drafted too\n"
    "  squeeze=N  the budget is empty after N steps, which preempts all copies but one\n"
    "  late=1     one more copy goes first, and runs out of time in its first step\n";

enum { MAX_COPIES = 8 };

typedef struct {
    size_t floats, threads, memory, copies, prefix, drafts, squeeze, late;
    const char *cache;
} Wishes;

typedef struct {
    Sequence sequence;
    Buffer answer, logits;
} Copy;

static Buffer script; /* Token: the answer */

static SequenceStatus start(Sequence *sequence, Error *error) {
    (void)error;
    sequence->answer = &((Copy *)sequence)->answer;
    return SEQUENCE_OPEN;
}

static SequenceStatus choose(Sequence *sequence, const Logits *logits, Error *error) {
    Copy *copy = (Copy *)sequence;
    const float *row = logits->row(logits->context, logits->index);
    size_t known = count_tokens(&copy->answer);
    if (!row || !buffer_add(&copy->logits, row, logits->vocabulary * sizeof *row)) {
        error_set(error, "cannot read the logits");
        return SEQUENCE_FAILED;
    }
    if (known == count_tokens(&script))
        return SEQUENCE_DONE;
    buffer_add(&copy->answer, token_at(&script, known), sizeof(Token));
    return SEQUENCE_OPEN;
}

static void draft(Sequence *sequence, Draft *guess) {
    size_t next = count_tokens(sequence->answer);
    for (guess->count = 0; next < count_tokens(&script) && guess->count < MAX_DRAFTS; next++) {
        guess->tokens[guess->count] = *token_at(&script, next);
        guess->kinds[guess->count++] = FIRST_CALLER_DRAFT_KIND;
    }
}

static bool finish(Sequence *sequence, Error *error) {
    (void)error;
    (void)sequence;
    return true;
}

static void interrupt(Sequence *sequence, Interruption why) {
    (void)why;
    (void)sequence;
}

static bool save(const char *out, const char *ending, const Buffer *bytes, Error *error) {
    char path[MAX_PATH_BYTES];
    snprintf(path, sizeof path, "%s.%s", out, ending);
    FILE *file = fopen(path, "wbe");
    bool saved = file && (!bytes->length || fwrite(bytes->data, bytes->length, 1, file) == 1);
    return (file && fclose(file) == 0 && saved) || fail(error, "cannot write %s", path);
}

static bool run_copies(Model *model, const Wishes *wishes, const Buffer *tokens,
                       const Buffer *images, Buffer *logits, Error *error) {
    const SequenceOps ops = {start, choose, wishes->drafts ? draft : NULL, finish,
                             .interrupt = interrupt};
    size_t count = wishes->copies + wishes->late, shared = wishes->prefix * sizeof(Token);
    SequenceGroup group = {.prefix = {tokens->data, .length = shared}, .batch = count};
    Copy copies[MAX_COPIES + 1] = {0};
    if (!queue_open_group(model, &group, error))
        return false;
    for (size_t i = 0; i < count; i++) {
        copies[i].sequence =
            (Sequence){.ops = &ops,
                       .group = &group,
                       .prompt = {tokens->data + shared, .length = tokens->length - shared},
                       .images = *images,
                       .max_tokens = count_tokens(&script),
                       .timeout_seconds = i < wishes->late ? 1e-9 : 0};
        queue_submit(model, &copies[i].sequence);
    }
    bool ok = true;
    for (size_t steps = 1; ok && group.waiting + group.running > 0; steps++) {
        ok = queue_step(model, error);
        model->budget.room = steps == wishes->squeeze ? 0 : model->budget.room;
    }
    for (size_t i = 0; i < count; i++) {
        queue_withdraw(model, &copies[i].sequence);
        if (i >= wishes->late)
            buffer_add(logits, copies[i].logits.data, copies[i].logits.length);
        buffer_free(&copies[i].logits);
        buffer_free(&copies[i].answer);
    }
    printf("on %s, %zu prompt tokens, %zu accepted drafts\n", model->info.device,
           group.stats.prompt_tokens, group.stats.accepted_tokens);
    queue_close_group(model, &group);
    return ok;
}

static bool add_views(const Model *model, const PromptImage *image, Buffer *pixels) {
    Views views;
    bool made = views_make(&views, model->tower->shape, image, 2);
    for (size_t i = 0; made && i < views.plan.views; i++) {
        View view = views_at(&views, i);
        for (size_t y = 0; y < views.plan.pixels.height; y++)
            buffer_add(pixels, view.pixels + y * view.row_bytes,
                       (size_t)views.plan.pixels.width * CHANNELS);
    }
    views_free(&views);
    return made;
}

typedef struct {
    Arena arena;
    Buffer tokens, images, views, logits;
} Results;

/* Without a file, the image has no pixels and only its tokens count. */
static bool add_image(Model *model, char *item, Results *r, Error *error) {
    Image image = {0};
    image.width = (uint32_t)strtoul(item, &item, 10);
    image.height = (uint32_t)strtoul(item + 1, &item, 10);
    size_t max_tokens = strtoul(item + 1, &item, 10);
    if (*item == ':') {
        size_t bytes = (size_t)image.width * image.height * CHANNELS;
        uint8_t *pixels = arena_alloc(&r->arena, bytes, 1);
        FILE *file = fopen(item + 1, "rbe");
        image.pixels = pixels && file && fread(pixels, bytes, 1, file) == 1 ? pixels : NULL;
        if ((file && fclose(file) != 0) || !image.pixels)
            return fail(error, "cannot read %s", item + 1);
    }
    return image_append(model, &image, max_tokens, &r->tokens, &r->images, error) &&
           (!image.pixels || add_views(model, &(PromptImage){image, max_tokens}, &r->views) ||
            fail_memory(error));
}

static bool run(Model *model, const Wishes *wishes, const char *out, char **items, Error *error) {
    Results r = {0};
    Buffer *tokens = &r.tokens;
    bool ok = true;
    for (; ok && *items; items++) {
        if (strcmp(*items, "--") == 0)
            tokens = &script;
        else if (strchr(*items, ':'))
            ok = add_image(model, *items, &r, error);
        else
            buffer_add(tokens, &(Token){(Token)strtol(*items, NULL, 10)}, sizeof(Token));
    }
    ok = ok &&
         (!wishes->copies || run_copies(model, wishes, &r.tokens, &r.images, &r.logits, error)) &&
         save(out, "tokens", &r.tokens, error) && save(out, "views", &r.views, error) &&
         save(out, "logits", &r.logits, error);
    Buffer *buffers[] = {&r.tokens, &r.images, &r.views, &r.logits, &script};
    for (size_t i = 0; i < sizeof buffers / sizeof(Buffer *); i++)
        buffer_free(buffers[i]);
    arena_free(&r.arena);
    return ok;
}

static bool read_wish(const char *word, Wishes *w) {
    const struct {
        const char *name;
        size_t *value;
    } names[] = {{"floats=", &w->floats},   {"threads=", &w->threads}, {"memory=", &w->memory},
                 {"copies=", &w->copies},   {"prefix=", &w->prefix},   {"drafts=", &w->drafts},
                 {"squeeze=", &w->squeeze}, {"late=", &w->late},       {"cache=", NULL}};
    for (size_t i = 0; word && i < sizeof names / sizeof *names; i++) {
        size_t length = strlen(names[i].name);
        if (strncmp(word, names[i].name, length) != 0)
            continue;
        if (names[i].value)
            *names[i].value = strtoul(word + length, NULL, 10);
        else
            w->cache = word + length;
        return true;
    }
    return false;
}

int main(int argc, char **argv) {
    Wishes wishes = {.threads = 1, .copies = 1};
    int first = 3;
    while (first < argc && read_wish(argv[first], &wishes))
        first++;
    if (first > argc || wishes.copies > MAX_COPIES || wishes.late > 1) {
        fputs(USAGE, stderr);
        return 2;
    }
    ExtractModelOptions options = {.size = sizeof options,
                                   .cache_dir = wishes.cache,
                                   .threads = (int)wishes.threads,
                                   .memory = wishes.memory,
                                   .batch_invariant = true};
    Error error;
    Model *model = model_open(argv[1], &options, wishes.floats, &error);
    if (model)
        printf("%s tower\n", model_has_tower(model) ? "a" : "no");
    bool ok = model && run(model, &wishes, argv[2], argv + first, &error);
    extract_model_close(model);
    if (!ok)
        fprintf(stderr, "%s\n", error.message);
    return ok ? 0 : 1;
}
