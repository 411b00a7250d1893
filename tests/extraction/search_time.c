/* Times the search of a whole row of logits: search_time MODEL < CASES
 *
 * At each token of each case's first accepted text, the sampler chooses from a random row in which
 * every token that the grammar refuses is above all that it takes. So none of the model's best
 * tokens will do, and each refused one is looked at. A case with a document is run again with
 * the aids. The allowed tokens are all within one logit, so the aids may weigh every one. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "engine/files/source.h"
#include "extraction/sampler/choice.h"
#include "extraction/sampler/sampler.h"
#include "tests/extraction/host_logits.h"

enum { REPEATS = 3 };
enum { NO_PATTERN, IN_PATTERN, WITH_AIDS, KINDS };

typedef struct {
    Tokenizer *tokenizer;
    ValueReader *reader;
    size_t vocabulary;
    float *row;
    unsigned seed;
    Buffer times[KINDS]; /* of double, in milliseconds */
} Harness;

static void require(bool holds, const Error *error) {
    if (holds)
        return;
    fprintf(stderr, "%s\n", error ? error->message : "out of memory");
    exit(1);
}

static double milliseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

/* Fills the row, and the pick with refused tokens. */
static void make_logits(Harness *trial, const Answer *answer, Pick *pick) {
    size_t picked = 0;
    for (Token token = 0; (size_t)token < trial->vocabulary; token++) {
        size_t length;
        const char *bytes = tokenizer_bytes(trial->tokenizer, token, &length);
        MatchResult result = length ? answer_test(answer, bytes, length) : MATCH_REJECTED;
        bool refused = result == MATCH_REJECTED || result == MATCH_FULL;
        trial->row[token] = (float)refused + (float)rand_r(&trial->seed) / (float)RAND_MAX;
        if (refused && picked < PICK_TOKENS) {
            pick->tokens[picked] = token;
            pick->logits[picked++] = trial->row[token] = 2;
        }
    }
    pick->log_sum_exp = 16;
}

/* The median of a few, each without what the matcher remembers of earlier questions. */
static double time_choice(Harness *trial, Sampler *sampler) {
    Pick pick = {0};
    make_logits(trial, &sampler->answer, &pick);
    double least = 1e9, most = 0, sum = 0;
    for (int i = 0; i < REPEATS; i++) {
        matcher_feed(sampler->answer.matcher, "", 0);
        sampler->knows_allowed = false;
        double start = milliseconds();
        choose(sampler, HOST_LOGITS(&pick, trial->row, trial->vocabulary));
        double time = milliseconds() - start;
        least = time < least ? time : least;
        most = time > most ? time : most;
        sum += time;
    }
    return sum - least - most;
}

static void time_text(Harness *trial, Sampler *sampler, const Json *text) {
    Answer *answer = &sampler->answer;
    Buffer tokens = {0};
    Error error;
    bool has_pattern = false;
    require(tokenizer_encode_exact(trial->tokenizer, text->text, text->length, &tokens, &error),
            &error);
    matcher_reset(sampler->scratch);
    for (size_t i = 0; i < tokens.length / sizeof(Token); i++) {
        Slot slot;
        bool at_value = matcher_slot(sampler->scratch, &slot);
        bool in_pattern = at_value ? slot.has_pattern
                                   : has_pattern && matcher_place(sampler->scratch) == PLACE_STRING;
        double time = time_choice(trial, sampler);
        int kind = answer->analysis ? WITH_AIDS : in_pattern ? IN_PATTERN : NO_PATTERN;
        require(buffer_add(&trial->times[kind], &time, sizeof time), NULL);

        size_t length;
        const char *bytes = tokenizer_bytes(trial->tokenizer, ((Token *)tokens.data)[i], &length);
        answer_add(answer, bytes, length, CERTAIN);
        for (size_t j = 0; j < length; j++) {
            if (matcher_slot(sampler->scratch, &slot))
                has_pattern = slot.has_pattern;
            matcher_feed(sampler->scratch, bytes + j, 1);
        }
    }
    buffer_free(&tokens);
}

static void time_case(Harness *trial, const char *line, size_t length) {
    Analysis analysis = {0};
    Buffer schema = {0};
    Sampler sampler;
    Error error;
    const Json *test = json_read(&analysis.arena, line, length, &error);
    require(test, &error);
    require(json_write(&schema, json_get(test, "schema")), NULL);
    Grammar *grammar = grammar_compile(schema.data, schema.length, 0, &error);
    require(grammar, &error);
    const Json *document = json_get(test, "document"), *text = json_get(test, "accept")->items;
    require(sampler_open(&sampler, grammar, trial->tokenizer), NULL);
    answer_start(&sampler.answer, NULL);
    time_text(trial, &sampler, text);
    if (document) {
        require(analysis_copy_text(&analysis, document->text, document->length) &&
                    analysis_run(&analysis, trial->reader, false, &error),
                &error);
        answer_start(&sampler.answer, &analysis);
        time_text(trial, &sampler, text);
    }
    sampler_close(&sampler);
    grammar_free(grammar);
    buffer_free(&schema);
    arena_free(&analysis.arena);
}

static int by_size(const void *first, const void *second) {
    double a = *(const double *)first, b = *(const double *)second;
    return (a > b) - (a < b);
}

static void report(const char *name, Buffer *list) {
    double *times = (double *)list->data;
    size_t count = list->length / sizeof *times;
    if (count > 0) {
        qsort(times, count, sizeof *times, by_size);
        printf("%s: %zu searches, median %.2f ms, longest %.2f ms\n", name, count, times[count / 2],
               times[count - 1]);
    }
    buffer_free(list);
}

int main(int count, char **arguments) {
    Error error = {.message = "usage: search_time MODEL < CASES"};
    Buffer tables = {0};
    Source *source = count == 2 ? source_open(arguments[1], &error) : NULL;
    require(source && source_tokenizer(source, &tables, &error), &error);
    Harness trial = {.tokenizer = tokenizer_open(tables.data, tables.length, &error),
                     .reader = value_reader_open(NULL, &error),
                     .vocabulary = source_shape(source)->vocabulary};
    require(trial.tokenizer && trial.reader, &error);
    trial.row = calloc(trial.vocabulary, sizeof *trial.row);
    require(trial.row, NULL);

    char *line = NULL;
    size_t capacity = 0;
    for (ssize_t length; (length = getline(&line, &capacity, stdin)) > 0;)
        time_case(&trial, line, (size_t)length);
    printf("%zu tokens\n", trial.vocabulary);
    report("without a pattern", &trial.times[NO_PATTERN]);
    report("with a pattern or format", &trial.times[IN_PATTERN]);
    report("with the aids", &trial.times[WITH_AIDS]);

    free(line);
    free(trial.row);
    value_reader_close(trial.reader);
    tokenizer_close(trial.tokenizer);
    buffer_free(&tables);
    source_close(source);
    return 0;
}
