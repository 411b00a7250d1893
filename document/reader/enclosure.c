/* Tells enclosed documents from logos, signatures and contact cards. */
#include "document/reader/enclosure.h"

#include <glib.h>
#include <string.h>

#include "document/reader/formats.h"
#include "document/reader/image/size.h"
#include "document/reader/reader.h"

enum {
    MIN_SIDE = 100, /* in pixels; a smaller picture is an icon or a rule */
    MIN_AREA = 200 * 200,
    PHOTO_SIDE = 600, /* both sides of a photo or a scan are longer */
    /* A picture without an amount needs so many legible words to be a document. */
    MIN_WORDS = 40,
    MIN_ILLUSTRATION_WORDS = 150,
};
static const float LEGIBLE_CONFIDENCE = 0.6F;

static bool is_for_programs(Enclosure enclosure) {
    static const char *const TYPES[] = {"pkcs7-signature", "pgp-signature", "pgp-keys", "vcard",
                                        "applefile"};
    static const char *const STARTS[] = {"BEGIN:VCARD", "-----BEGIN PGP SIGNATURE",
                                         "-----BEGIN PGP PUBLIC KEY"};
    for (size_t i = 0; enclosure.media_type && i < G_N_ELEMENTS(TYPES); i++)
        if (strcasestr(enclosure.media_type, TYPES[i]))
            return true;
    for (size_t i = 0; i < G_N_ELEMENTS(STARTS); i++)
        if (enclosure.bytes.length >= strlen(STARTS[i]) &&
            g_ascii_strncasecmp(enclosure.bytes.data, STARTS[i], strlen(STARTS[i])) == 0)
            return true;
    return enclosure.name && g_ascii_strcasecmp(enclosure.name, "smime.p7s") == 0;
}

/* As in "12.50" and "1.200,00", and not in "01.23.45". */
static bool is_amount(const char *text, size_t length) {
    while (length > 0 && !g_ascii_isdigit(text[length - 1]))
        length--;
    const char *end = text + length;
    return length >= 4 && g_ascii_isdigit(end[-2]) && (end[-3] == '.' || end[-3] == ',') &&
           g_ascii_isdigit(end[-4]) && !memchr(text, end[-3], length - 3);
}

/* A slogan or a sender's address has few words and no amount. */
static bool has_substance(const Document *picture, size_t min_words) {
    const Word *words = (const Word *)picture->words.data;
    size_t legible = 0;
    for (size_t i = 0; i < picture->words.length / sizeof(Word); i++)
        if (words[i].confidence >= LEGIBLE_CONFIDENCE &&
            (++legible >= min_words ||
             is_amount(picture->text.data + words[i].start, words[i].end - words[i].start)))
            return true;
    return false;
}

/* Takes back the picture that was read last, unless its text shows it to be a document. */
static void drop_decoration(Reader *reader, Document *parent, Placement placement) {
    Document *picture = ((Document **)(reader->documents.data + reader->documents.length))[-1];
    if (reader_is_full(reader) ||
        has_substance(picture,
                      placement == PLACED_ILLUSTRATION ? MIN_ILLUSTRATION_WORDS : MIN_WORDS))
        return;
    if (reader->options.no_ocr)
        document_warn(parent, WARNING_ATTACHMENT_NOT_READ, 0,
                      "a picture in it was not read, because OCR is off");
    document_free(picture);
}

void enclosure_read(Reader *reader, Document *parent, Enclosure enclosure) {
    int width = 0, height = 0;
    bool is_picture =
        format_of(enclosure.bytes) == &IMAGE_FORMAT && image_size(enclosure.bytes, &width, &height);
    bool is_embedded = enclosure.placement != PLACED_BESIDE ||
                       (enclosure.name && strcasestr(enclosure.name, "logo"));
    if (is_for_programs(enclosure) || reader_is_full(reader) ||
        (is_picture && (MIN(width, height) < MIN_SIDE || (int64_t)width * height < MIN_AREA)) ||
        (!is_picture && is_embedded && enclosure.media_type &&
         strcasestr(enclosure.media_type, "svg")))
        return;
    const char *encoding = reader->options.encoding;
    reader->options.encoding = enclosure.encoding ? enclosure.encoding : encoding;
    bool is_read = read_attachment(reader, parent, enclosure.name, enclosure.bytes);
    reader->options.encoding = encoding;
    if (is_read && is_picture && is_embedded &&
        (MIN(width, height) <= PHOTO_SIDE || enclosure.placement == PLACED_ILLUSTRATION))
        drop_decoration(reader, parent, enclosure.placement);
}
