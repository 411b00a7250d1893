/* Writes the text of formats that flow, and so have no places: words, lines and paragraphs. */
#ifndef DOCUMENT_READER_MARKUP_WRITER_H
#define DOCUMENT_READER_MARKUP_WRITER_H

#include "document/document.h"

enum { MAX_TEXT_MIB = 64, MAX_TEXT_BYTES = MAX_TEXT_MIB << 20 };

/* What parts two words. Of several in a row the widest counts. */
typedef enum { GAP_NONE, GAP_SPACE, GAP_CELL, GAP_LINE, GAP_PARAGRAPH, GAP_PAGE } Gap;

typedef enum {
    TEXT_COLLAPSED, /* a run of white space is one space */
    TEXT_PRESERVED, /* line feeds stay, and a tab or a run of spaces is two spaces */
    TEXT_RAISED,    /* a superscript */
} TextKind;

/* Starts as {0}. The text neither starts nor ends with a gap. */
typedef struct {
    Buffer text;
    Gap gap;      /* written before the next word */
    float size;   /* of the type of the last text, if known */
    bool is_full; /* text was refused: past MAX_TEXT_BYTES, or without memory */
} Writer;

void writer_gap(Writer *writer, Gap gap);
/* Ends the line. A second break in a row leaves an empty one. */
void writer_break(Writer *writer);
/* Adds UTF-8, which may be NULL, without the characters that do not show. */
void writer_add(Writer *writer, const char *text, TextKind kind);
/* The same for type of a known size: two small digits right after larger ones are cents. */
void writer_add_sized(Writer *writer, const char *text, TextKind kind, float size);
/* Adds the bytes as they are. */
void writer_add_exact(Writer *writer, const char *text, size_t length);
/* Adds "[x]" or "[ ]" as a word. */
void writer_add_check_box(Writer *writer, bool is_checked);
/* Moves the text of `part` to the writer, and leaves `part` as {0}. */
void writer_append(Writer *writer, Writer *part);
/* Moves the text to an empty document, or fails it if the writer is full. */
bool writer_finish(Writer *writer, Document *document);

#endif
