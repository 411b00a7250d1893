/* The flag or command for each setting that a library error can name. */
#include "cli/remedy.h"

#include <string.h>

static const struct {
    ExtractErrorCode code;
    const char *setting, *flag;
} FLAGS[] = {
    {EXTRACT_ERROR_DEVICE, "the CPU back end", "--device cpu"},
    {EXTRACT_ERROR_DEVICE, "the batch size", "--batch"},
    {EXTRACT_ERROR_DEVICE, "the context size", "--ctx-size"},
    {EXTRACT_ERROR_DEVICE, "the memory limit", "--memory"},
    {EXTRACT_ERROR_DEVICE, "the device list", "'extract devices'"},
    {EXTRACT_ERROR_DEVICE, "the device test", "'extract devices --test'"},
    {EXTRACT_ERROR_DEVICE, "the pages as text", "--pages text"},
    {EXTRACT_ERROR_DAMAGED_MODEL, "without the cache", "--no-cache"},
    {EXTRACT_ERROR_DAMAGED_MODEL, "clear the cache", "run 'extract cache --clear'"},
    {EXTRACT_ERROR_MEMORY_LIMIT, "the memory limit", "--memory"},
    {EXTRACT_ERROR_MEMORY_LIMIT, "the context size", "--ctx-size"},
    {EXTRACT_ERROR_MEMORY_LIMIT, "the pages as text", "--pages text"},
    {EXTRACT_ERROR_MEMORY_LOCK, "the memory lock", "--mlock"},
    {EXTRACT_ERROR_CONTEXT_SIZE, "the context size", "--ctx-size"},
    {EXTRACT_ERROR_TOKEN_LIMIT, "the token limit", "--max-tokens"},
    {EXTRACT_ERROR_TIME_LIMIT, "the time limit", "--timeout"},
    {EXTRACT_ERROR_ENCODING, "UTF-16 without a byte-order mark name the encoding",
     "a document or CSV in UTF-16 without a byte-order mark give --encoding"},
    {EXTRACT_ERROR_ENCODING, "name its encoding, such as",
     "for a document or CSV name its encoding, as in --encoding"},
};

Error remedy_with_flags(ExtractErrorCode code, const char *message) {
    Error error;
    error_set_as(&error, code, "%s", message);
    for (size_t i = 0; i < sizeof FLAGS / sizeof *FLAGS; i++)
        for (const char *at;
             FLAGS[i].code == code && (at = strstr(error.message, FLAGS[i].setting));)
            error_set_as(&error, code, "%.*s%s%s", (int)(at - error.message), error.message,
                         FLAGS[i].flag, at + strlen(FLAGS[i].setting));
    return error;
}
