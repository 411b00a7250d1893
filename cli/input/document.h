/* One document: its text, or why it has none. A file is one document until it is read. */
#ifndef CLI_INPUT_DOCUMENT_H
#define CLI_INPUT_DOCUMENT_H

#include "cli/options.h"
#include "extraction/extract.h"

/* A file that was read, which its documents share. */
typedef struct {
    Buffer bytes; /* kept only for images: the model's, and those of --format html */
    ExtractFile *file;
    size_t users;
} SourceFile;

typedef struct {
    Buffer id;        /* as JSON: a string, or a row's own number */
    const char *path; /* of a file that is yet to be loaded */
    Buffer bytes;     /* of a file that is yet to be read; of a member of a container, its digest */
    Buffer text;      /* UTF-8, with form feeds between pages */
    /* Name, pages, words, images, warnings and invoice. They lie in `source` or in `arena`. */
    ExtractDocument content;
    SourceFile *source;          /* NULL unless it was read from a file */
    const ExtractDocument *read; /* in `source`: itself as it was read, or the whole of a part */
    ExtractPlace place;          /* in that whole; all zero without --split */
    Arena arena;
    size_t unread_page;     /* the first page that a server's caller says the text lacks, or 0 */
    const char *error_code; /* NULL if there is text */
    Error error;
    bool is_gone;      /* the error is that no such file exists */
    bool is_member;    /* it is attached to a file, or its file holds other documents too */
    char key[33];      /* in the journal */
    Buffer resumed;    /* the record that an earlier run made of it */
    Buffer listing;    /* for the journal: the members of its file */
    char file_key[33]; /* that of its whole file */
    char stamp[33];    /* what the journal may know that file by without opening it, or "" */
} Document;

/* With that name as its id, and no text yet. */
Document *document_new(const char *name);
/* With the path as its id. The file is not opened yet. */
Document *document_new_file(const char *path);
/* Reads the bytes of a file that is yet to be loaded, or leaves the failure in the document. */
void document_load(Document *document);
/* A member of the file, with the id "FILE/NAME", or for "" with the file's own. A name like
 * "#page=3" gets no slash. No text yet. */
Document *document_new_member(const Document *file, const char *name);
/* Appends a member's digest to its `bytes`. */
void document_write_digest(Document *member);
void document_release(Document *document);

ExtractReadOptions document_read_options(const Options *options);
/* By the value of --pages, which may be NULL. */
ExtractPages pages_choose(const char *asked, bool has_tower, bool has_ocr);
/* The pixels that were drawn ahead. */
size_t file_pixel_bytes(const ExtractFile *file);
/* Takes over a loaded document and what its bytes were read as. Appends a Document * for each. */
void document_split(Document *loaded, ExtractFile *file, const Options *options, Buffer *documents);
/* Takes over all members of one file, and gives the document that extract_file_join makes. */
Document *document_join(Document **members, size_t count);
/* The "#page=3" or "#line=40" that ends the id, or else its end. */
const char *document_id_fragment(const char *id);

/* The content with the text. Lives until the document changes. */
ExtractDocument document_view(const Document *document);

#endif
