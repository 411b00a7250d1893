/* What a request asks of the model, and the reading of its members from JSON. */
#ifndef CLI_SERVE_REQUEST_H
#define CLI_SERVE_REQUEST_H

#include "base/json.h"
#include "cli/input/document.h"
#include "cli/serve/limits.h"
#include "extraction/extract.h"

/* An image_url part of a chat, before it is read. */
typedef struct {
    const char *bytes;
    size_t length;
    ExtractImagePlace place;
    ExtractFile *file; /* NULL until it is read */
} ChatImage;

/* A function that the model may call. */
typedef struct {
    const char *name;
    const char *schema;  /* of its arguments */
    const char *listing; /* a line of JSON, by which the model chooses it */
} Tool;

typedef struct {
    Tool *items; /* [count], those that tool_choice allows */
    size_t count;
    bool is_required, is_parallel; /* a reply has at least one call; it may have several */
    bool is_plain;                 /* of the arguments, as ExtractJobOptions.plain */
} Tools;

/* It does not point into the JSON that it was read from. */
typedef struct {
    Arena arena;
    Buffer schema;  /* empty for prose */
    Buffer profile; /* its JSON text, or empty */
    ExtractJobOptions job;
    Buffer key; /* schema and options: requests with equal keys share a job */
    ExtractRequestOptions options;
    Document *document; /* as the body gives it; with a file, only its id */
    bool has_file, split, is_too_large;
    const char *pages; /* as asked for, or NULL */
    ExtractReadOptions reading;
    Buffer uploaded;         /* Document *: the file's, once it is read, or the text's parts */
    const char *fingerprint; /* of the model that the caller counts on, or NULL */
    bool evidence, is_html;

    bool is_chat, stream, stream_usage;
    ChatImage images[MAX_CHAT_IMAGES];
    size_t image_count;
    const char *stops[MAX_STOPS];
    size_t stop_count;
    Tools tools;
    const char *echo; /* the members that a response repeats, each after a comma */
} Request;

typedef bool RequestReader(Request *request, const Json *body, Error *error);

/* Reads a body with `read`, under the server's own options. A failure sets the error, or else
 * `is_too_large`. Clear the request either way. */
bool request_read(Request *request, const char *body, size_t length, RequestReader *read,
                  const Options *server, bool has_tower, Error *error);
void request_clear(Request *request);
/* Call it after a change to the schema or the job. */
void request_write_key(Request *request);
/* Appends a text if it is one JSON value within the server's limits. */
bool request_copy_json(Buffer *out, const char *text, size_t length, Error *error);
/* At least one. */
size_t request_document_count(const Request *request);
Document *request_document(const Request *request, size_t index);

/* NULL also for a member that is null. */
const Json *member(const Json *object, const char *key);

static inline bool is_string(const Json *value) {
    return value && value->type == JSON_STRING;
}

/* The URL of a message's part, or NULL if it is no image. */
const Json *image_url_of(const Json *part);

/* These leave `*value` as it is if there is no such member. */

bool read_flag(const Json *object, const char *key, bool *value, Error *error);
/* From 1 up. */
bool read_count(const Json *object, const char *key, size_t *value, Error *error);
bool read_number(const Json *object, const char *key, double most, double *value, Error *error);
/* The keys on how scans are read and shown: pages, image_tokens, ocr and ocr_language. */
bool read_page_options(Request *request, const Json *body, Error *error);
/* A string without a NUL, copied into the arena. */
bool read_text(const Json *object, const char *key, Arena *arena, const char **value, Error *error);

#endif
