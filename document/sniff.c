/* Tells a file's kind from its first bytes. */
#include "document/sniff.h"

#include <string.h>
#include <strings.h>

#include "document/text.h"

enum { MAX_HEAD_BYTES = 4096, MAX_HEADER_BYTES = 1 << 18, MAX_BROKEN_FIELDS = 2 };

#define SIGNATURE(text) text, sizeof(text) - 1
#define UNPACK " archive, which is not read; unpack it, or pack its files as zip"
#define SAVE_PICTURE " picture, which is not read; save it as JPEG or PNG"

static const struct {
    size_t offset;
    const char *signature;
    size_t length;
    const char *message;
} REFUSALS[] = {
    {0, SIGNATURE("{\\rtf"), "the file is RTF, which is not read; save it as DOCX or PDF"},
    {0, SIGNATURE("%!PS"), "the file is PostScript, which is not read; convert it to PDF"},
    {0, SIGNATURE("AT&TFORM"), "the file is DjVu, which is not read; convert it to PDF"},
    {0, SIGNATURE("\x1f\x8b"), "the file is a gzip" UNPACK},
    {0, SIGNATURE("7z\xbc\xaf"), "the file is a 7z" UNPACK},
    {0, SIGNATURE("Rar!\x1a"), "the file is a RAR" UNPACK},
    {0, SIGNATURE("\xfd\x37zXZ"), "the file is an xz" UNPACK},
    {0, SIGNATURE("\x28\xb5\x2f\xfd"), "the file is a Zstandard" UNPACK},
    {4, SIGNATURE("1AY&SY"), "the file is a bzip2" UNPACK},
    {257, SIGNATURE("ustar\0"), "the file is a tar" UNPACK},
    {257, SIGNATURE("ustar  \0"), "the file is a tar" UNPACK},
    {4, SIGNATURE("ftyphei"), "the file is a HEIC" SAVE_PICTURE},
    {4, SIGNATURE("ftypmif1"), "the file is a HEIF" SAVE_PICTURE},
    {4, SIGNATURE("ftypavif"), "the file is an AVIF" SAVE_PICTURE},
    {0, SIGNATURE("\x78\x9f\x3e\x22"),
     "the file is Outlook's winmail.dat, which is not read; unpack it with tnef"},
    {0, SIGNATURE("!BDN"),
     "the file is an Outlook mailbox (PST), which is not read; convert it to mbox with readpst"},
};

static bool has_at(const char *bytes, size_t length, size_t offset, const char *signature,
                   size_t count) {
    return length >= offset + count && memcmp(bytes + offset, signature, count) == 0;
}

const char *sniff_refusal(const char *bytes, size_t length) {
    for (size_t i = 0; i < sizeof REFUSALS / sizeof *REFUSALS; i++)
        if (has_at(bytes, length, REFUSALS[i].offset, REFUSALS[i].signature, REFUSALS[i].length))
            return REFUSALS[i].message;
    return NULL;
}

bool sniff_is_zip(const char *bytes, size_t length) {
    return has_at(bytes, length, 0, SIGNATURE("PK\3\4")) ||
           has_at(bytes, length, 0, SIGNATURE("PK\5\6"));
}

bool sniff_is_compound_file(const char *bytes, size_t length) {
    return has_at(bytes, length, 0, SIGNATURE("\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"));
}

/* Whether `names`, each of which stands between spaces, has the name in any case. */
static bool is_among(const char *names, const char *name, size_t length) {
    for (const char *at = names; at[1]; at = strchr(at + 1, ' '))
        if (strcspn(at + 1, " ") == length && strncasecmp(at + 1, name, length) == 0)
            return true;
    return false;
}

typedef struct {
    size_t seen;   /* fields that a person sees, and might type */
    size_t hidden; /* fields and encoded words that only a program writes */
    size_t mime, broken;
} Fields;

static void count_field(const char *line, size_t length, Fields *fields) {
    size_t name = 0;
    while (name < length && line[name] > ' ' && line[name] < 0x7f && line[name] != ':')
        name++;
    if (name == 0 || name == length || line[name] != ':') {
        fields->broken++;
    } else if (is_among(" from to cc subject date ", line, name)) {
        fields->seen++;
        fields->hidden += memmem(line, length, "=?", 2) && memmem(line, length, "?=", 2);
    } else if (is_among(" mime-version content-type content-transfer-encoding ", line, name)) {
        fields->mime++;
    } else if (is_among(" message-id return-path delivered-to received ", line, name)) {
        /* "Received: 3 May" may be an office's stamp. A server's line has more. */
        fields->hidden += memchr(line, '@', length) || memmem(line, length, ": from ", 7) ||
                          memmem(line, length, ": by ", 5);
    }
}

static Fields count_fields(const char *bytes, size_t length) {
    Fields fields = {0};
    const char *end = bytes + (length < MAX_HEADER_BYTES ? length : MAX_HEADER_BYTES);
    for (const char *line = bytes; line < end && *line != '\n' && *line != '\r';) {
        const char *line_end = memchr(line, '\n', (size_t)(end - line));
        if (line == bytes || (*line != ' ' && *line != '\t'))
            count_field(line, (size_t)((line_end ? line_end : end) - line), &fields);
        if (fields.broken > (line == bytes ? 0 : MAX_BROKEN_FIELDS))
            return (Fields){0};
        line = line_end ? line_end + 1 : end;
    }
    return fields;
}

bool sniff_is_mail(const char *bytes, size_t length) {
    size_t mark = has_at(bytes, length, 0, SIGNATURE("\xef\xbb\xbf")) ? 3 : 0;
    Fields fields = count_fields(bytes + mark, length - mark);
    if (fields.broken)
        return fields.seen && fields.hidden && fields.mime >= 2;
    return fields.mime >= 2 || (fields.seen && (fields.hidden || fields.mime));
}

bool sniff_is_mbox(const char *bytes, size_t length) {
    if (!has_at(bytes, length, 0, SIGNATURE("From ")))
        return false;
    const char *line_end = memchr(bytes, '\n', length);
    /* The line has a time of day. */
    if (!line_end || !memchr(bytes, ':', (size_t)(line_end - bytes)))
        return false;
    size_t rest = length - (size_t)(line_end + 1 - bytes);
    Fields fields = count_fields(line_end + 1, rest);
    return (fields.seen >= 2 && !fields.broken) || sniff_is_mail(line_end + 1, rest);
}

static const char *skip_space(const char *at) {
    return at + strspn(at, " \t\r\n");
}

/* Copies the first bytes without their mark and NULs, which leaves the markup of UTF-16 and UTF-32
 * in ASCII. Returns the first that is not white space. */
static const char *copy_head(const char *bytes, size_t length, char head[MAX_HEAD_BYTES]) {
    size_t at, count = 0;
    plain_text_mark(bytes, length, &at);
    for (; at < length && at < MAX_HEAD_BYTES - 1; at++)
        if (bytes[at])
            head[count++] = bytes[at];
    head[count] = '\0';
    return skip_space(head);
}

/* Passes declarations, instructions and comments. */
static const char *skip_prolog(const char *at) {
    for (;;) {
        const char *closer = strncmp(at, "<!--", 4) == 0 ? "-->" : ">";
        const char *end = strstr(at, closer);
        if (!end || (strncmp(at, "<?", 2) != 0 && strncmp(at, "<!", 2) != 0))
            return at;
        at = skip_space(end + strlen(closer));
    }
}

bool sniff_has_xml_declaration(const char *bytes, size_t length) {
    char head[MAX_HEAD_BYTES];
    return strncmp(copy_head(bytes, length, head), "<?xml", 5) == 0;
}

/* Markdown and plain text may start with a tag too. They have few, and do not end with one. */
static bool is_mostly_markup(const char *head, const char *bytes, size_t length) {
    size_t tags = 0, lines = 0;
    for (; *head; head++) {
        tags += *head == '<';
        lines += *head == '\n';
    }
    while (length > 0 && (unsigned char)bytes[length - 1] <= ' ')
        length--;
    return tags >= lines || (length > 0 && bytes[length - 1] == '>');
}

bool sniff_is_html(const char *bytes, size_t length) {
    char head[MAX_HEAD_BYTES];
    const char *start = copy_head(bytes, length, head), *tag = skip_prolog(start);
    const char *doctype = *start == '<' ? strcasestr(start, "<!doctype html") : NULL;
    if (doctype && doctype <= tag)
        return true;
    if (*tag != '<')
        return false;
    size_t name = strcspn(++tag, " \t\r\n/>");
    if (is_among(" html ", tag, name))
        return true;
    return strncmp(start, "<?xml", 5) != 0 && is_mostly_markup(start, bytes, length) &&
           is_among(" head body meta title link style script div span p br hr h1 h2 h3 h4 table ul "
                    "ol dl pre center font b i strong a img form section article header main ",
                    tag, name);
}

bool sniff_is_xml(const char *bytes, size_t length) {
    char head[MAX_HEAD_BYTES];
    const char *start = copy_head(bytes, length, head);
    return start[0] == '<' && (unsigned char)start[1] > ' ';
}

/* Every picture format that is read has a control character in its first bytes. */
static bool has_binary_head(const char *bytes, size_t length) {
    size_t mark_length;
    if (plain_text_mark(bytes, length, &mark_length) && mark_length != 3)
        return false;
    for (size_t i = 0; i < length; i++)
        if ((unsigned char)bytes[i] < '\t')
            return true;
    return false;
}

bool sniff_needs_reader(const char *bytes, size_t length) {
    size_t head = length < MAX_HEAD_BYTES ? length : MAX_HEAD_BYTES;
    return length > 0 && (has_binary_head(bytes, head) || memmem(bytes, head, "%PDF-", 5) ||
                          sniff_is_xml(bytes, length) || sniff_is_mail(bytes, length) ||
                          sniff_is_mbox(bytes, length) || sniff_is_compound_file(bytes, length) ||
                          sniff_refusal(bytes, length));
}
