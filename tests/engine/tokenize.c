/* Tokenises for the Python tests: tokenize MODEL [--exact] < TEXTS > TOKENS
 *
 * Each text is a uint32 length and its bytes; each result is a uint32 count and its int32 tokens.
 */
#include <stdio.h>
#include <string.h>

#include "engine/files/source.h"
#include "engine/text/tokenizer.h"

static void write_result(const void *tokens, size_t bytes) {
    uint32_t count = (uint32_t)(bytes / sizeof(Token));
    fwrite(&count, sizeof count, 1, stdout);
    if (count > 0)
        fwrite(tokens, 1, bytes, stdout);
}

static bool encode_all(Tokenizer *tokenizer, bool exact, Error *error) {
    Buffer text = {0}, tokens = {0};
    bool done = true;
    for (uint32_t length = 0; done && fread(&length, sizeof length, 1, stdin) == 1;) {
        buffer_truncate(&tokens, 0);
        done = (buffer_reserve(&text, length) && fread(text.data, 1, length, stdin) == length) ||
               fail(error, "cannot read a text");
        done = done && (exact ? tokenizer_encode_exact : tokenizer_encode)(tokenizer, text.data,
                                                                           length, &tokens, error);
        write_result(tokens.data, tokens.length);
    }
    buffer_free(&text);
    buffer_free(&tokens);
    return done;
}

int main(int count, char **arguments) {
    Error error = {.message = "usage: tokenize MODEL [--exact]"};
    Buffer tables = {0};
    Source *source = count > 1 ? source_open(arguments[1], &error) : NULL;
    Tokenizer *tokenizer = source && source_tokenizer(source, &tables, &error)
                               ? tokenizer_open(tables.data, tables.length, &error)
                               : NULL;
    bool exact = count > 2 && strcmp(arguments[2], "--exact") == 0;
    bool done = tokenizer && encode_all(tokenizer, exact, &error);
    if (!done)
        fprintf(stderr, "%s\n", error.message);
    tokenizer_close(tokenizer);
    buffer_free(&tables);
    source_close(source);
    return !done;
}
