/* A model that is only a list of answers with their probabilities, over a small vocabulary in
 * which tokens span JSON's punctuation as real ones do. */
#ifndef TESTS_EXTRACTION_SCRIPTED_MODEL_H
#define TESTS_EXTRACTION_SCRIPTED_MODEL_H

#include <math.h>
#include <stdio.h>

#include "engine/text/tokenizer_tables.h"
#include "extraction/prompt/prompt.h"
#include "extraction/sampler/sampler.h"
#include "tests/extraction/host_logits.h"
#include "tests/suite.h"

/* After the 256 bytes. U+0120 is the byte-level alphabet's space. */
static const char *const WORDS[] = {"{\"",
                                    "\":",
                                    "\",",
                                    "\"}",
                                    "\"]",
                                    "[\"",
                                    "\u0120\"",
                                    "\u0120\"#",
                                    "\u0120-",
                                    "\u0120null",
                                    "\u0120(",
                                    "\u0120true",
                                    "Ltd",
                                    "\u0120Ltd",
                                    "Acme",
                                    "},",
                                    "<|vision_start|>",
                                    "<|image_pad|>",
                                    "<|vision_end|>",
                                    "<|im_start|>",
                                    "<|im_end|>"};
enum { VOCABULARY = 256 + COUNT(WORDS), TURN_END = VOCABULARY - 1 };

static Buffer tables;
static Tokenizer *tokenizer;
static Prompt *bare_prompt;

static inline int open_vocabulary(void **state) {
    (void)state;
    static char letters[256][3];
    VocabularyToken tokens[VOCABULARY];
    for (unsigned byte = 0, next = 256; byte < 256; byte++) {
        bool shown = (byte > 32 && byte < 127) || (byte > 160 && byte != 173);
        unsigned code = shown ? byte : next++;
        letters[byte][0] = (char)(code < 128 ? code : 0xC0 | code >> 6);
        letters[byte][1] = (char)(code < 128 ? 0 : 0x80 | (code & 63));
        tokens[byte] = (VocabularyToken){{letters[byte], strlen(letters[byte])}, .special = false};
    }
    for (size_t i = 0; i < COUNT(WORDS); i++)
        tokens[256 + i] =
            (VocabularyToken){{WORDS[i], strlen(WORDS[i])}, .special = WORDS[i][0] == '<'};
    Vocabulary vocabulary = {tokens, VOCABULARY, .split = SPLIT_QWEN2, .whole_pieces = true};
    Error error;
    if (tokenizer_build(&vocabulary, &tables, &error))
        tokenizer = tokenizer_open(tables.data, tables.length, &error);
    bare_prompt = tokenizer ? prompt_open(tokenizer, NULL, &(ExtractJobOptions){0}, &error) : NULL;
    if (!bare_prompt)
        print_error("%s\n", error.message);
    return !bare_prompt;
}

static inline int close_vocabulary(void **state) {
    (void)state;
    prompt_close(bare_prompt);
    tokenizer_close(tokenizer);
    buffer_free(&tables);
    return 0;
}

static inline Token longest_token(const char *text) {
    Token best = TURN_END;
    size_t best_length = 0;
    for (Token token = 0; token < VOCABULARY; token++) {
        size_t length;
        const char *bytes = tokenizer_bytes(tokenizer, token, &length);
        if (length > best_length && length <= strlen(text) && memcmp(bytes, text, length) == 0) {
            best = token;
            best_length = length;
        }
    }
    return best;
}

static inline Pick pick_from(const float *row) {
    Pick pick;
    bool taken[VOCABULARY] = {0};
    double sum = 0;
    for (size_t i = 0; i < VOCABULARY; i++)
        sum += exp((double)row[i]);
    pick.log_sum_exp = (float)log(sum);
    for (size_t i = 0; i < PICK_TOKENS; i++) {
        Token best = NO_TOKEN;
        for (Token token = 0; token < VOCABULARY; token++)
            if (!taken[token] && (best == NO_TOKEN || row[token] > row[best]))
                best = token;
        taken[best] = true;
        pick.tokens[i] = best;
        pick.logits[i] = row[best];
    }
    return pick;
}

static inline AnswerStatus step_with_logits(Sampler *sampler, const float *row) {
    Pick pick = pick_from(row);
    return sampler_next(sampler, HOST_LOGITS(&pick, row, VOCABULARY));
}

typedef struct {
    const char *text;
    double probability;
} Script;

/* Each script that starts with what the model has been fed votes for its next token. */
static inline void vote_with_scripts(const Sampler *sampler, const Script *scripts, float *row) {
    char fed[16384];
    size_t fed_length = 0;
    for (size_t at = 0; at < sampler->tokens.length; at += sizeof(Token)) {
        size_t length;
        const char *bytes =
            tokenizer_bytes(tokenizer, *(Token *)(void *)(sampler->tokens.data + at), &length);
        assert_true(fed_length + length <= sizeof fed);
        memcpy(fed + fed_length, bytes, length);
        fed_length += length;
    }
    double votes[VOCABULARY] = {0};
    for (; scripts->text; scripts++)
        if (strncmp(scripts->text, fed, fed_length) == 0)
            votes[longest_token(scripts->text + fed_length)] += scripts->probability;
    for (size_t i = 0; i < VOCABULARY; i++)
        row[i] = (float)log(votes[i] + 1e-9);
}

static inline AnswerStatus step_with_scripts(Sampler *sampler, const Script *scripts) {
    float row[VOCABULARY];
    vote_with_scripts(sampler, scripts, row);
    return step_with_logits(sampler, row);
}

#endif
