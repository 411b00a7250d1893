/* Refuses a prompt that is far too long before all of it is tokenised. */
#include "extraction/prompt/fit.h"

#include <unicode/utf8.h>

#include "extraction/prompt/images.h"
#include "extraction/prompt/prompt.h"

enum {
    FIRST_PROBE_BYTES = 1 << 20,
    COUNTED_EXCESS_TOKENS = 64 << 10,
    FREE_BLANK_BYTES = 1 << 20,
    MAX_BYTES_PER_TOKEN = 128,
    /* A table written out with its keys takes several times its own tokens. */
    ANSWER_BASE_TOKENS = 1024,
    ANSWER_TOKENS_PER_TOKEN = 6,
};

TokenLimit prompt_limit(const JobConfig *config) {
    return (TokenLimit){.most = config->context + COUNTED_EXCESS_TOKENS};
}

size_t prompt_room(const JobConfig *config, const Sequence *sequence) {
    size_t prompt = config->prefix_tokens + count_tokens(&sequence->prompt);
    return prompt < config->context ? config->context - prompt : 0;
}

/* Tokenises the messages, or else the text's first `length` bytes. */
static PromptFit tokenize(const JobConfig *config, const ExtractRequestOptions *options,
                          const Window *window, size_t length, Buffer *tokens, Error *error) {
    TokenLimit limit = prompt_limit(config);
    buffer_truncate(tokens, 0);
    if (!(window->image_count > 0
              ? images_prompt(config, options, length, window, &limit, tokens, error)
          : options->message_count > 0
              ? prompt_messages(config->prompt, options->messages, options->message_count, &limit,
                                tokens, error)
              : prompt_document(config->prompt, options->text, length, &limit, tokens, error)))
        return PROMPT_FAILED;
    if (limit.skipped == 0)
        return PROMPT_FITS;
    limit.skipped += options->length - length;
    error_set(error,
              "the document has about %zu tokens, far more than the context of %zu; split it",
              count_tokens(tokens) + tokens_skipped(&limit, tokens), config->context);
    buffer_free(tokens);
    return PROMPT_TOO_LONG;
}

PromptFit prompt_fit(const JobConfig *config, const ExtractRequestOptions *options,
                     const Window *window, size_t least_room, Sequence *sequence, Error *error) {
    PromptFit fit = PROMPT_FITS;
    /* The text is copied to be tokenised, so ever longer starts of a long one are tried first. */
    for (size_t part = FIRST_PROBE_BYTES;
         options->message_count == 0 && part < options->length / 2 && fit == PROMPT_FITS;
         part *= 2) {
        while (U8_IS_TRAIL(options->text[part]))
            part--;
        fit = tokenize(config, options, window, part, &sequence->prompt, error);
    }
    if (fit == PROMPT_FITS)
        fit = tokenize(config, options, window, options->length, &sequence->prompt, error);
    if (fit != PROMPT_FITS)
        return fit;
    if (window->image_count > 0 && !images_expand(config, window, sequence, error))
        return PROMPT_FAILED;

    size_t own = count_tokens(&sequence->prompt), shared = config->prefix_tokens;
    size_t room = prompt_room(config, sequence);
    if (room < least_room) {
        error_set_as(
            error, config->remedy_code,
            "the document has %zu tokens, which with %s%zu for the schema leave no room for "
            "an answer in a context of %zu; split it or %s",
            own, config->is_prefix_cut ? "about " : "", shared, config->context, config->remedy);
        return PROMPT_TOO_LONG;
    }
    /* The prompt drops most white space, but finding values takes memory for all of it. */
    if (options->length > FREE_BLANK_BYTES + MAX_BYTES_PER_TOKEN * own) {
        error_set(error,
                  "the document has %zu bytes, of which nearly all are white space or control "
                  "characters; remove those",
                  options->length);
        return PROMPT_TOO_LONG;
    }
    size_t wanted = options->max_tokens
                        ? options->max_tokens
                        : ANSWER_BASE_TOKENS + shared + ANSWER_TOKENS_PER_TOKEN * own;
    sequence->max_tokens = wanted < room ? wanted : room;
    return PROMPT_FITS;
}
