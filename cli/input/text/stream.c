/* Reads files and decodes them. */
#include "cli/input/text/stream.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unicode/uchar.h>
#include <unicode/ucnv.h>
#include <unistd.h>

#include "base/os/file.h"
#include "base/utf8.h"

enum { CHUNK_BYTES = 1 << 16, MAX_BOM_BYTES = 4 };

typedef struct {
    UConverter *from, *to;
    UChar pivot[1024], *pivot_source, *pivot_target;
} Decoder;

struct Stream {
    int file;
    const char *encoding;
    Decoder decoder;
    Buffer bytes, text;
    size_t start, searched; /* in `text`: the next line, and how far it is known to have no end */
    size_t lines;
    bool ended, after_cr, may_be_json;
};

bool encoding_is_known(const char *encoding, Error *error) {
    UErrorCode code = U_ZERO_ERROR;
    ucnv_close(ucnv_open(encoding, &code));
    return U_SUCCESS(code) ||
           fail(error, "'%s' is no known encoding; try a name such as windows-1252", encoding);
}

/* Chooses the encoding by the first bytes, and gives the length of their byte-order mark. */
static bool decoder_open(Decoder *decoder, const Buffer *first, const char *encoding, int32_t *mark,
                         Error *error) {
    UErrorCode code = U_ZERO_ERROR;
    int32_t length = first->length < MAX_BOM_BYTES ? (int32_t)first->length : MAX_BOM_BYTES;
    const char *marked =
        ucnv_detectUnicodeSignature(length ? first->data : "", length, mark, &code);
    /* UTF-7's mark is plain ASCII, "+/v8", with which any text may begin. */
    if (marked && strncmp(marked, "UTF-", 4) == 0 && strcmp(marked, "UTF-7") != 0)
        encoding = marked;
    else
        *mark = 0;
    if (!encoding)
        encoding = "UTF-8";
    if (!encoding_is_known(encoding, error))
        return false;
    decoder->from = must(ucnv_open(encoding, &code));
    decoder->to = must(ucnv_open("UTF-8", &code));
    ucnv_setToUCallBack(decoder->from, UCNV_TO_U_CALLBACK_STOP, NULL, NULL, NULL, &code);
    decoder->pivot_source = decoder->pivot_target = decoder->pivot;
    return true;
}

static void decoder_run(Decoder *decoder, const char *bytes, size_t length, bool last,
                        Buffer *text) {
    const char *end = bytes + length;
    UErrorCode code;
    do {
        char chunk[4096], *filled = chunk;
        code = U_ZERO_ERROR;
        ucnv_convertEx(decoder->to, decoder->from, &filled, chunk + sizeof chunk, &bytes, end,
                       decoder->pivot, &decoder->pivot_source, &decoder->pivot_target,
                       decoder->pivot + COUNT_OF(decoder->pivot), false, last, &code);
        buffer_add(text, chunk, (size_t)(filled - chunk));
        if (U_FAILURE(code) && code != U_BUFFER_OVERFLOW_ERROR)
            buffer_add(text, &(unsigned char){UNDECODABLE}, 1);
    } while (code == U_BUFFER_OVERFLOW_ERROR || (U_FAILURE(code) && bytes < end));
    must_data(text);
}

static void decoder_close(Decoder *decoder) {
    ucnv_close(decoder->from);
    ucnv_close(decoder->to);
}

static int open_input(const char *path, Error *error) {
    int file = strcmp(path, "-") == 0 ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 3)
                                      : open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        error_set(error, "cannot open the file: %s", strerror(errno));
    return file;
}

/* Appends what one read gives. */
static bool read_chunk(int file, Buffer *bytes, bool *ended, Error *error) {
    char chunk[CHUNK_BYTES];
    ssize_t length;
    while ((length = read(file, chunk, sizeof chunk)) < 0) {
        if (errno == EAGAIN)
            file_await(file, false);
        else if (errno != EINTR)
            return fail(error, "cannot read the file: %s", strerror(errno));
    }
    must_push(bytes, chunk, (size_t)length);
    *ended = length == 0;
    return true;
}

bool stream_read_bytes(const char *path, Buffer *bytes, bool *too_long, Error *error) {
    *too_long = false;
    int file = open_input(path, error);
    if (file < 0)
        return false;
    struct stat info;
    *too_long = fstat(file, &info) == 0 && info.st_size > MAX_INPUT_BYTES;
    bool ended = false;
    while (!ended && !*too_long && read_chunk(file, bytes, &ended, error))
        *too_long = bytes->length > MAX_INPUT_BYTES;
    close(file);
    if (*too_long)
        return fail(error, "the file is larger than %d MiB; split it", MAX_INPUT_MIB);
    return ended;
}

bool stream_decode(const Buffer *bytes, const char *encoding, Buffer *text, Error *error) {
    Decoder decoder = {0};
    int32_t mark = 0;
    if (!decoder_open(&decoder, bytes, encoding, &mark, error))
        return false;
    if (bytes->length > 0)
        decoder_run(&decoder, bytes->data + mark, bytes->length - (size_t)mark, true, text);
    decoder_close(&decoder);
    return text_check(must_data(text), text->length, 1, error);
}

bool stream_read_text(const char *path, const char *encoding, Buffer *text, Error *error) {
    Buffer bytes = {0};
    bool too_long;
    bool decoded = stream_read_bytes(path, &bytes, &too_long, error) &&
                   stream_decode(&bytes, encoding, text, error);
    buffer_free(&bytes);
    return decoded;
}

Stream *stream_open(const char *path, const char *encoding, Error *error) {
    int file = open_input(path, error);
    if (file < 0)
        return NULL;
    Stream *stream = must(calloc(1, sizeof *stream));
    stream->file = file;
    stream->encoding = encoding;
    must_data(&stream->text);
    return stream;
}

Stream *stream_open_json_or_csv(const char *path, const char *csv_encoding, Error *error) {
    Stream *stream = stream_open(path, csv_encoding, error);
    if (stream)
        stream->may_be_json = true;
    return stream;
}

static bool read_more(Stream *stream, Error *error) {
    Buffer *text = &stream->text;
    if (stream->start > 0) {
        memmove(text->data, text->data + stream->start, text->length - stream->start);
        buffer_truncate(text, text->length - stream->start);
        stream->searched -= stream->start;
        stream->start = 0;
    }
    if (text->length > MAX_INPUT_BYTES)
        return fail(error, "line %zu is longer than %d MiB; split it", stream->lines + 1,
                    MAX_INPUT_MIB);
    if (!read_chunk(stream->file, &stream->bytes, &stream->ended, error))
        return false;
    int32_t mark = 0;
    if (!stream->decoder.from) {
        if (stream->bytes.length < MAX_BOM_BYTES && !stream->ended)
            return true;
        char first = stream->bytes.data[strspn(stream->bytes.data, " \t\r\n")];
        if (stream->may_be_json && (first == '{' || first == '['))
            stream->encoding = NULL;
        if (!decoder_open(&stream->decoder, &stream->bytes, stream->encoding, &mark, error))
            return false;
    }
    decoder_run(&stream->decoder, stream->bytes.data + mark, stream->bytes.length - (size_t)mark,
                stream->ended, text);
    buffer_truncate(&stream->bytes, 0);
    return true;
}

static bool find_line_end(Stream *stream) {
    while (stream->searched < stream->text.length) {
        char byte = stream->text.data[stream->searched++];
        if (byte == '\n' || byte == '\r')
            return true;
    }
    return false;
}

Fetch stream_line(Stream *stream, bool may_wait, Line *line, Error *error) {
    while (!find_line_end(stream) && !stream->ended) {
        if (!may_wait && !file_has_input(stream->file))
            return FETCH_LATER;
        if (!read_more(stream, error))
            return FETCH_FAILED;
    }
    if (stream->searched == stream->start)
        return FETCH_END;
    line->text = stream->text.data + stream->start;
    line->length = stream->searched - stream->start;
    stream->lines += !(stream->after_cr && line->text[0] == '\n');
    line->number = stream->lines;
    stream->after_cr = line->text[line->length - 1] == '\r';
    stream->start = stream->searched;
    return FETCH_ITEM;
}

bool stream_look_ahead(Stream *stream, Line *line) {
    size_t skipped =
        line->text ? (size_t)(line->text - stream->text.data) + line->length - stream->start : 0;
    for (size_t length = 0;;) {
        const char *text = stream->text.data + stream->start + skipped;
        size_t available = stream->text.length - stream->start - skipped;
        while (length < available && text[length] != '\r' && text[length] != '\n')
            length++;
        if (length < available || stream->ended) {
            *line = (Line){.text = text, .length = length + (length < available)};
            return line->length > 0;
        }
        /* stream_line meets the same failure later. */
        Error ignored;
        if (!file_has_input(stream->file) || !read_more(stream, &ignored))
            return false;
    }
}

bool stream_peek(Stream *stream, int *byte, Error *error) {
    size_t at = 0;
    while ((at += strspn(stream->text.data + at, " \t\r\n")) == stream->text.length &&
           !stream->ended)
        if (!read_more(stream, error))
            return false;
    *byte = at < stream->text.length ? (unsigned char)stream->text.data[at] : -1;
    return true;
}

void stream_close(Stream *stream) {
    if (!stream)
        return;
    close(stream->file);
    decoder_close(&stream->decoder);
    buffer_free(&stream->bytes);
    buffer_free(&stream->text);
    free(stream);
}

bool text_check(const char *text, size_t length, size_t first_line, Error *error) {
    if (memchr(text, '\0', length))
        return fail(error, "the file is binary, not text; convert it, or for a document or CSV in "
                           "UTF-16 without a byte-order mark give --encoding UTF-16LE");
    const char *bad = memchr(text, UNDECODABLE, length);
    if (!bad)
        return true;
    size_t line = first_line;
    for (; text < bad; text++)
        line += *text == '\n';
    return fail(error,
                "line %zu has bytes that the encoding does not allow; save the file as UTF-8, or "
                "for a document or CSV name its encoding, as in --encoding windows-1252",
                line);
}

bool text_is_blank(const char *text, size_t length) {
    for (size_t at = 0; at < length;) {
        int32_t character = utf8_next(text, length, &at);
        if (!u_isUWhiteSpace(character) && character != 0xFEFF)
            return false;
    }
    return true;
}

const Json *line_as_json(Arena *arena, const Line *line, Error *error) {
    if (!text_check(line->text, line->length, line->number, error))
        return NULL;
    size_t length = line->length - (line->text[line->length - 1] == '\n');
    const Json *value = json_read(arena, line->text, length, error);
    if (!value) {
        const char *column = strstr(error->message, "column");
        error_set(error, "line %zu, %s", line->number, column ? column : error->message);
    }
    return value;
}
