/* The table of formats. */
#include "document/reader/formats.h"

#include "document/sniff.h"
#include "document/text.h"

static bool is_anything(Bytes bytes) {
    (void)bytes;
    return true;
}

static bool read_text(Reader *reader, Bytes bytes, Document *document) {
    return plain_text_read(bytes.data, bytes.length, reader->options.encoding, document);
}

static bool is_refused(Bytes bytes) {
    return sniff_refusal(bytes.data, bytes.length) != NULL;
}

static bool refuse(Reader *reader, Bytes bytes, Document *document) {
    (void)reader;
    return document_fail(document, "unreadable", "%s", sniff_refusal(bytes.data, bytes.length));
}

static const Format REFUSED_FORMAT = {.recognises = is_refused, .read = refuse};
static const Format TEXT_FORMAT = {.recognises = is_anything, .read = read_text};

/* The first that recognises a file reads it. */
static const Format *const FORMATS[] = {
    /* Containers, whose bytes may hold another format's signature. */
    &OFFICE_FORMAT,
    &ZIP_FORMAT,
    &COMPOUND_FORMAT,
    &MBOX_FORMAT,
    &MAIL_FORMAT,
    &REFUSED_FORMAT,

    /* Pages. */
    &PDF_FORMAT,

    /* Pictures. */
    &IMAGE_FORMAT,

    /* Markup and text. */
    &HTML_FORMAT,
    &XML_FORMAT,
    &TEXT_FORMAT,
};

const Format *format_of(Bytes bytes) {
    const Format *const *format = FORMATS;
    while (!(*format)->recognises(bytes))
        format++;
    return *format;
}
