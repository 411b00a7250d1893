/* Files as text: decoded to UTF-8 by ICU, whole or line by line.
 *
 * A byte-order mark names the encoding; without one it is the given `encoding`, or UTF-8 for NULL.
 * The path "-" is stdin. Errors leave the path for the caller to add. */
#ifndef CLI_INPUT_TEXT_STREAM_H
#define CLI_INPUT_TEXT_STREAM_H

#include "base/json.h"
#include "cli/status.h"

/* Of a file that is read whole, and of a line or row. */
enum { MAX_INPUT_MIB = 128, MAX_INPUT_BYTES = MAX_INPUT_MIB << 20 };

/* Stands in decoded text for bytes that the encoding does not allow, so that they spoil one row
 * rather than the file. UTF-8 never has this byte. */
enum { UNDECODABLE = 0xFF };

typedef enum {
    FETCH_ITEM,
    FETCH_LATER, /* nothing has arrived yet, and the caller did not want to wait */
    FETCH_END,
    FETCH_FAILED,
} Fetch;

bool encoding_is_known(const char *encoding, Error *error);

/* Appends the bytes as they are. On failure `too_long` says whether the size was the cause. */
bool stream_read_bytes(const char *path, Buffer *bytes, bool *too_long, Error *error);
/* Appends the text. Undecodable bytes and NULs are errors. */
bool stream_decode(const Buffer *bytes, const char *encoding, Buffer *text, Error *error);
/* Both of the above. */
bool stream_read_text(const char *path, const char *encoding, Buffer *text, Error *error);

typedef struct Stream Stream;

/* Lives until the stream's next call. */
typedef struct {
    const char *text; /* with its end, if it has one; CR and LF each end a line */
    size_t length;
    size_t number; /* from 1, with CRLF counted once */
} Line;

Stream *stream_open(const char *path, const char *encoding, Error *error);
/* A file that starts with a bracket is JSON, to which the encoding does not apply. */
Stream *stream_open_json_or_csv(const char *path, const char *csv_encoding, Error *error);
Fetch stream_line(Stream *stream, bool may_wait, Line *line, Error *error);
/* Gives the line after `line`, or with {0} the one that stream_line would give, and consumes
 * nothing. It has no number. False at the end, and if that line has not arrived: this never waits.
 */
bool stream_look_ahead(Stream *stream, Line *line);
/* Before any line is read: the first byte that is no white space, or -1. Consumes nothing. */
bool stream_peek(Stream *stream, int *byte, Error *error);
void stream_close(Stream *stream);

/* Fails on undecodable bytes and NULs, counting lines from `first_line`. */
bool text_check(const char *text, size_t length, size_t first_line, Error *error);
/* Whether there is only white space, as Unicode has it. */
bool text_is_blank(const char *text, size_t length);
/* The value on the line. An error names the line's number. */
const Json *line_as_json(Arena *arena, const Line *line, Error *error);

#endif
