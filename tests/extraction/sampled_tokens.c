/* Samples from a model that wants to write a given answer as its tokenizer would:
 * sampled_tokens MODEL < CASES > RESULTS
 *
 * Each line has a "schema", a "document" and an "answer", as texts, and may ask for a "space"
 * before the answer. It gives the "text" that came out, whether its tokens are the "same" as the
 * tokenizer's, how many of the "tokens" were "sampled" and how many of those "drafted" rightly, and
 * the sampler's CPU "seconds". */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "engine/files/source.h"
#include "engine/run/sequence.h"
#include "extraction/sampler/draft.h"
#include "extraction/sampler/sampler.h"
#include "tests/extraction/host_logits.h"

enum { MAX_TOKENS = 1024 };

typedef struct {
    Tokenizer *tokenizer;
    ValueReader *reader;
    size_t vocabulary;
    float *row;
} Harness;

static Error error = {.message = "usage: sampled_tokens MODEL < CASES"};

static void require(bool holds) {
    if (holds)
        return;
    fprintf(stderr, "%s\n", error.message);
    exit(1);
}

static size_t spelled(const Harness *h, const Token *tokens, size_t count) {
    size_t total = 0;
    for (size_t i = 0, length = 0; i < count; i++, total += length)
        tokenizer_bytes(h->tokenizer, tokens[i], &length);
    return total;
}

/* The tokenizer's own next token, or after a cut that it would not make, the best that is left. */
static Token next_token(const Harness *h, const Buffer *text, const Buffer *own,
                        const Buffer *fed) {
    size_t at = spelled(h, token_at(fed, 0), count_tokens(fed));
    for (size_t i = 0; i < count_tokens(own); i++)
        if (spelled(h, token_at(own, 0), i) == at)
            return *token_at(own, i);
    Buffer rest = {0};
    require(at < text->length && tokenizer_encode_exact(h->tokenizer, text->data + at,
                                                        text->length - at, &rest, &error));
    Token token = *token_at(&rest, 0);
    buffer_free(&rest);
    return token;
}

static void write_answer(const Harness *h, Sampler *sampler, const Analysis *analysis,
                         const Buffer *text) {
    Buffer own = {0}, scratch = {0}, shown = {0};
    require(tokenizer_encode_exact(h->tokenizer, text->data, text->length, &own, &error));
    size_t sampled = 0, drafted = 0;
    clock_t ticks = 0;
    for (AnswerStatus status = sampler_start(sampler, analysis, MAX_TOKENS); status == ANSWER_OPEN;
         sampled++) {
        Token token = next_token(h, text, &own, &sampler->tokens);
        Pick pick = {.tokens = {token}, .logits = {30}, .log_sum_exp = 30};
        for (Token i = 1; i < PICK_TOKENS; i++)
            pick.tokens[i] = (Token)((size_t)(token + i) % h->vocabulary);
        h->row[token] = pick.logits[0];
        Draft draft;
        ticks -= clock();
        draft_guess(&draft, sampler, analysis, &scratch);
        status = sampler_next(sampler, HOST_LOGITS(&pick, h->row, h->vocabulary));
        ticks += clock();
        h->row[token] = 0;
        drafted += draft.count > 0 && draft.tokens[0] == token;
    }
    /* What ends an answer is not fed. */
    const Buffer *fed = &sampler->tokens;
    bool same = fed->length <= own.length && memcmp(fed->data, own.data, fed->length) == 0;
    require(json_write_string(&shown, sampler->answer.text.data, sampler->answer.text.length));
    printf("{\"text\":%s,\"same\":%s,\"tokens\":%zu,\"sampled\":%zu,\"drafted\":%zu,"
           "\"seconds\":%f}\n",
           shown.data, same ? "true" : "false", count_tokens(fed), sampled, drafted,
           (double)ticks / CLOCKS_PER_SEC);
    buffer_free(&own);
    buffer_free(&scratch);
    buffer_free(&shown);
}

static void run_case(const Harness *h, const char *line) {
    Analysis analysis = {0};
    const Json *test = json_read(&analysis.arena, line, strlen(line), &error);
    require(test);
    const Json *schema = json_get(test, "schema"), *document = json_get(test, "document");
    Grammar *grammar = grammar_compile(schema->text, schema->length, 0, &error);
    Sampler sampler;
    require(grammar && sampler_open(&sampler, grammar, h->tokenizer) &&
            analysis_copy_text(&analysis, document->text, document->length) &&
            analysis_run(&analysis, h->reader, false, &error));
    const Json *space = json_get(test, "space");
    sampler.starts_with_space = space && space->truth;
    Buffer text = {0};
    require(buffer_printf(&text, "%s%s", sampler.starts_with_space ? " " : "",
                          json_get(test, "answer")->text));
    write_answer(h, &sampler, &analysis, &text);
    buffer_free(&text);
    sampler_close(&sampler);
    grammar_free(grammar);
    arena_free(&analysis.arena);
}

int main(int count, char **arguments) {
    Buffer tables = {0};
    Source *source = count == 2 ? source_open(arguments[1], &error) : NULL;
    require(source && source_tokenizer(source, &tables, &error));
    Harness h = {tokenizer_open(tables.data, tables.length, &error),
                 value_reader_open(NULL, &error), .vocabulary = source_shape(source)->vocabulary};
    h.row = calloc(h.vocabulary, sizeof *h.row);
    require(h.tokenizer && h.reader && h.row);
    char *line = NULL;
    for (size_t room = 0; getline(&line, &room, stdin) > 0;)
        run_case(&h, line);
    free(line);
    free(h.row);
    value_reader_close(h.reader);
    tokenizer_close(h.tokenizer);
    buffer_free(&tables);
    source_close(source);
    return 0;
}
