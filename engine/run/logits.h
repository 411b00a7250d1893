/* What passes between the engine and a token chooser: the model's scores, and drafts. */
#ifndef ENGINE_RUN_LOGITS_H
#define ENGINE_RUN_LOGITS_H

#include "engine/text/tokenizer.h"
#include "kernels/backend.h"

/* The model's scores for the next token. Those beyond the pick are fetched when needed. */
typedef struct {
    const Pick *pick; /* the best tokens; its log_sum_exp is finite */
    size_t vocabulary;
    const float *(*row)(const void *context, size_t index); /* NULL if the device has failed */
    /* The logits of up to MAX_GATHERED tokens. False if the device has failed. */
    bool (*gather)(const void *context, size_t index, const Token *tokens, size_t count,
                   float *out);
    const void *context;
    size_t index;
} Logits;

/* The source of a drafted token. Each kind has its own acceptance rate. */
enum {
    DRAFT_FORCED,        /* it follows from the token before, so it needs no logits */
    DRAFT_BY_SPECULATOR, /* the model's multi-token head, or its drafter */
    FIRST_CALLER_DRAFT_KIND,
    MAX_DRAFT_KINDS = 16,
};

/* The model verifies every drafted token, so a draft changes how many steps an answer takes and
 * never what it says. */
typedef struct {
    size_t count;
    Token tokens[MAX_DRAFTS];
    uint8_t kinds[MAX_DRAFTS];
} Draft;

/* Whether the model is expected to choose the token after this one. */
static inline bool draft_needs_logits(const Draft *draft, size_t index) {
    return index + 1 == draft->count || draft->kinds[index + 1] != DRAFT_FORCED;
}

#endif
