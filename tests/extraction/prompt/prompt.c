/* Prints the token ids of a whole prompt.
 *
 *     prompt MODEL SCHEMA_TEXT DOCUMENT [INSTRUCTIONS [EXAMPLE_TEXT EXAMPLE_JSON]] */
#include <stdio.h>
#include <string.h>

#include "engine/model/model.h"
#include "extraction/prompt/prompt.h"

int main(int argc, char **argv) {
    Error error = {.message =
                       "usage: prompt MODEL SCHEMA_TEXT DOCUMENT [INSTRUCTIONS [TEXT JSON]]"};
    Model *model = argc >= 4 ? extract_model_open(argv[1], NULL, &error) : NULL;
    ExtractExample example = {0};
    if (argc > 6)
        example = (ExtractExample){argv[5], argv[6], strlen(argv[5]), strlen(argv[6])};
    ExtractJobOptions options = {
        .instructions = argc > 4 ? argv[4] : NULL,
        .examples = &example,
        .example_count = argc > 6,
    };
    Buffer tokens = {0};
    Grammar *grammar = model ? grammar_compile(argv[2], strlen(argv[2]), 0, &error) : NULL;
    bool ok = grammar &&
              prompt_prefix(model->tokenizer, grammar, &options, NULL, &tokens, &error) &&
              prompt_document(model->tokenizer, argv[3], strlen(argv[3]), NULL, &tokens, &error);
    for (size_t at = 0; ok && at < tokens.length; at += sizeof(Token))
        printf("%d\n", *(const Token *)(void *)(tokens.data + at));
    if (!ok)
        fprintf(stderr, "%s\n", error.message);
    buffer_free(&tokens);
    grammar_free(grammar);
    extract_model_close(model);
    return !ok;
}
