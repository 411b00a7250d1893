/* Writes flowing text with the least white space that keeps its structure. */
#include "document/reader/markup/writer.h"

#include <glib.h>
#include <string.h>
#include <unicode/uchar.h>

#include "base/utf8.h"
#include "document/text.h"

enum { NON_JOINER = 0x200C, JOINER = 0x200D, MAX_NUMBER_BYTES = 32 };
enum { EMPTY_BOX = 0x2610, CROSSED_BOX = 0x2612 }; /* the ticked one lies between */
static const float MAX_CENTS_SIZE = 0.86F;         /* of that of the units */

void writer_gap(Writer *writer, Gap gap) {
    writer->gap = MAX(writer->gap, gap);
}

void writer_break(Writer *writer) {
    writer_gap(writer, writer->gap >= GAP_LINE ? GAP_PARAGRAPH : GAP_LINE);
}

void writer_add_exact(Writer *writer, const char *text, size_t length) {
    static const char *const GAPS[] = {"", " ", "  ", "\n", "\n\n", "\n\f"};
    if (length == 0 || (writer->is_full |= writer->text.length + length > MAX_TEXT_BYTES))
        return;
    if (writer->gap && writer->text.length)
        buffer_add_text(&writer->text, GAPS[writer->gap]);
    writer->gap = GAP_NONE;
    writer->is_full = !buffer_add(&writer->text, text, length);
}

void writer_add_check_box(Writer *writer, bool is_checked) {
    writer_gap(writer, GAP_SPACE);
    writer_add_exact(writer, is_checked ? "[x]" : "[ ]", 3);
    writer_gap(writer, GAP_SPACE);
}

static void add_space(Writer *writer, int32_t space, char next, TextKind kind) {
    bool is_wide = space == '\t' || next == ' ';
    if (kind != TEXT_PRESERVED)
        writer_gap(writer, GAP_SPACE);
    else if (space == '\n')
        writer_break(writer);
    else if (space != '\r')
        writer_gap(writer, is_wide ? GAP_CELL : GAP_SPACE);
}

static bool is_unseen(const Writer *writer, int32_t character) {
    /* Within a word these two change the shapes of letters. */
    if (character == NON_JOINER || character == JOINER)
        return writer->gap || writer->text.length == 0;
    return character < 0 || u_charType(character) == U_CONTROL_CHAR ||
           u_hasBinaryProperty(character, UCHAR_DEFAULT_IGNORABLE_CODE_POINT);
}

static void add_characters(Writer *writer, const char *text, TextKind kind) {
    for (size_t at = 0, length = strlen(text); at < length && !writer->is_full;) {
        size_t start = at;
        while (g_ascii_isgraph(text[at]))
            at++;
        if (at > start) {
            writer_add_exact(writer, text + start, at - start);
            continue;
        }
        int32_t character = utf8_next(text, length, &at);
        if (u_isUWhiteSpace(character))
            add_space(writer, character, text[at], kind);
        else if (character >= EMPTY_BOX && character <= CROSSED_BOX)
            writer_add_check_box(writer, character != EMPTY_BOX);
        else if (!is_unseen(writer, character))
            writer_add_exact(writer, text + start, at - start);
    }
}

/* What joins two raised digits to the number before them as its cents: a decimal mark, or nothing
 * if it ends with one. NULL if there is no number, or if it has decimals. */
static const char *cents_mark(const Writer *writer) {
    const char *text = writer->text.data;
    size_t length = writer->gap ? 0 : writer->text.length, digits = 0;
    if (length >= 2 && strchr(".,", text[length - 1]) && g_ascii_isdigit(text[length - 2]))
        return "";
    while (digits < MIN(length, MAX_NUMBER_BYTES) && g_ascii_isdigit(text[length - 1 - digits]))
        digits++;
    if (digits == 0)
        return NULL;
    char before = length >= digits + 2 && g_ascii_isdigit(text[length - digits - 2])
                      ? text[length - digits - 1]
                      : ' ';
    if (before != '.' && before != ',')
        return ".";
    return digits != 3 ? NULL : before == '.' ? "," : ".";
}

static const char *const RAISED[] = {"⁰", "¹", "²", "³", "⁴", "⁵", "⁶", "⁷", "⁸", "⁹"};

/* An editor may keep each digit in a run of its own. Takes back a raised digit that the text ends
 * with, and returns it before `rest`; or NULL. The caller frees it. */
static char *take_raised_digit(Writer *writer, const char *rest) {
    Buffer *text = &writer->text;
    for (int digit = 0; digit < 10 && !writer->gap; digit++) {
        size_t length = strlen(RAISED[digit]);
        if (text->length > length &&
            strcmp(text->data + text->length - length, RAISED[digit]) == 0) {
            buffer_truncate(text, text->length - length);
            return g_strdup_printf("%d%s", digit, rest);
        }
    }
    return NULL;
}

/* Raised digits are cents, or else stay raised, so that they never lengthen a number. */
static void add_raised(Writer *writer, const char *text) {
    g_autofree char *whole = g_ascii_isdigit(*text) ? take_raised_digit(writer, text) : NULL;
    text = whole ? whole : text;
    size_t digits = strspn(text, "0123456789");
    const char *mark = digits == 2 ? cents_mark(writer) : NULL;
    if (mark)
        add_characters(writer, mark, TEXT_COLLAPSED);
    else
        for (; g_ascii_isdigit(*text); text++)
            add_characters(writer, RAISED[*text - '0'], TEXT_COLLAPSED);
    add_characters(writer, text, TEXT_COLLAPSED);
}

void writer_add(Writer *writer, const char *text, TextKind kind) {
    if (!text || writer->is_full)
        return;
    if (kind == TEXT_RAISED)
        add_raised(writer, text);
    else
        add_characters(writer, text, kind);
}

void writer_add_sized(Writer *writer, const char *text, TextKind kind, float size) {
    if (!text || !*text)
        return;
    bool are_cents = size > 0 && size <= MAX_CENTS_SIZE * writer->size &&
                     strspn(text, "0123456789") == 2 && cents_mark(writer);
    writer_add(writer, text, are_cents ? TEXT_RAISED : kind);
    writer->size = size;
}

void writer_append(Writer *writer, Writer *part) {
    writer_add_exact(writer, part->text.data, part->text.length);
    writer->is_full |= part->is_full;
    buffer_free(&part->text);
    *part = (Writer){0};
}

bool writer_finish(Writer *writer, Document *document) {
    bool is_whole = !writer->is_full && buffer_add_text(&writer->text, "\n");
    bool is_read =
        is_whole
            ? plain_text_read(writer->text.data, writer->text.length, NULL, document)
            : document_fail(document, "too_long",
                            "the document has more than %d MiB of text; split it", MAX_TEXT_MIB);
    buffer_free(&writer->text);
    return is_read;
}
