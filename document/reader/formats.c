/* The table of formats. */
#include "document/reader/reader.h"
#include "document/text.h"

static bool is_anything(Bytes bytes) {
    (void)bytes;
    return true;
}

static bool read_text(Reader *reader, Bytes bytes, Document *document) {
    return plain_text_read(bytes.data, bytes.length, reader->options.encoding, document);
}

static const Format TEXT_FORMAT = {.recognises = is_anything, .read = read_text};

/* The first that recognises a file reads it. */
static const Format *const FORMATS[] = {
    /* Containers, whose bytes may hold another format's signature. */

    /* Pages. */

    /* Pictures. */
    &IMAGE_FORMAT,

    /* Markup and text. */
    &TEXT_FORMAT,
};

const Format *format_of(Bytes bytes) {
    const Format *const *format = FORMATS;
    while (!(*format)->recognises(bytes))
        format++;
    return *format;
}
