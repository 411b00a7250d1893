/* Prints prompts for the Python tests: prompt MODEL < CASES > RESULTS
 *
 * Each line has "messages" as transformers takes them, and may have a "schema" as text,
 * "instructions", and "examples" as pairs of texts. It gives {"error": TEXT}, or the tokens of the
 * "prefix", of the "rest" and that "end" a turn, and whether an answer starts with a "space". */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "engine/files/source.h"
#include "extraction/prompt/prompt.h"

enum { MAX_ITEMS = 16 };

static void print_tokens(const char *before, const void *tokens, size_t bytes) {
    printf("%s[", before);
    for (size_t i = 0; i < bytes / sizeof(Token); i++)
        printf("%s%d", i > 0 ? "," : "", ((const Token *)tokens)[i]);
    printf("]");
}

static ChatMessage read_message(const Json *json, ChatPart *parts) {
    const Json *content = json_get(json, "content");
    parts[0] = (ChatPart){content->text, content->length};
    for (size_t i = 0; content->type == JSON_ARRAY && i < content->count; i++) {
        const Json *text = json_get(&content->items[i], "text");
        parts[i] = text ? (ChatPart){text->text, text->length} : (ChatPart){0};
    }
    return (ChatMessage){json_get(json, "role")->text, parts,
                         content->type == JSON_ARRAY ? content->count : 1};
}

static bool print_prompt(const Prompt *prompt, const Json *list, Error *error) {
    ChatMessage messages[MAX_ITEMS];
    ChatPart parts[MAX_ITEMS][MAX_ITEMS];
    for (size_t i = 0; i < list->count; i++)
        messages[i] = read_message(&list->items[i], parts[i]);
    Buffer prefix = {0}, rest = {0};
    bool written = prompt_prefix(prompt, NULL, &prefix, error) &&
                   prompt_conversation(prompt, messages, list->count, NULL, &rest, error);
    if (written) {
        const ChatTemplate *chat = prompt_chat(prompt);
        print_tokens("{\"prefix\":", prefix.data, prefix.length);
        print_tokens(",\"rest\":", rest.data, rest.length);
        print_tokens(",\"end\":", chat->ends, sizeof chat->ends);
        printf(",\"space\":%s}\n", chat->answers_after_space ? "true" : "false");
    }
    buffer_free(&prefix);
    buffer_free(&rest);
    return written;
}

static bool run_case(Tokenizer *tokenizer, const Json *test, Error *error) {
    const Json *schema = json_get(test, "schema"), *pairs = json_get(test, "examples");
    const Json *instructions = json_get(test, "instructions");
    ExtractExample examples[MAX_ITEMS];
    ExtractJobOptions options = {.instructions = instructions ? instructions->text : NULL,
                                 .examples = examples,
                                 .example_count = pairs ? pairs->count : 0};
    for (size_t i = 0; i < options.example_count; i++) {
        const Json *pair = pairs->items[i].items;
        examples[i] = (ExtractExample){pair[0].text, pair[1].text, pair[0].length, pair[1].length};
    }
    Grammar *grammar = schema ? grammar_compile(schema->text, schema->length, 0, error) : NULL;
    Prompt *prompt = grammar || !schema ? prompt_open(tokenizer, grammar, &options, error) : NULL;
    bool printed = prompt && print_prompt(prompt, json_get(test, "messages"), error);
    prompt_close(prompt);
    grammar_free(grammar);
    return printed;
}

int main(int argc, char **argv) {
    Error error = {.message = "usage: prompt MODEL < CASES"};
    Buffer tables = {0};
    Source *source = argc == 2 ? source_open(argv[1], &error) : NULL;
    Tokenizer *tokenizer = source && source_tokenizer(source, &tables, &error)
                               ? tokenizer_open(tables.data, tables.length, &error)
                               : NULL;
    char *line = NULL;
    for (size_t room = 0; getline(&line, &room, stdin) > 0;) {
        Arena arena = {0};
        Buffer message = {0};
        const Json *test = tokenizer ? json_read(&arena, line, strlen(line), &error) : NULL;
        if ((!test || !run_case(tokenizer, test, &error)) &&
            json_write_string(&message, error.message, strlen(error.message)))
            printf("{\"error\":%s}\n", message.data);
        buffer_free(&message);
        arena_free(&arena);
    }
    free(line);
    tokenizer_close(tokenizer);
    buffer_free(&tables);
    source_close(source);
    return 0;
}
