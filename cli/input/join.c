/* Joins a covering letter and its attachment, and refuses other containers. */
#include "cli/input/join.h"

#include <string.h>

/* A copy of both arrays, with room for one more item. */
static void *concatenate(Arena *arena, size_t size, const void *a, size_t a_count, const void *b,
                         size_t b_count) {
    char *both = must_alloc(arena, a_count + b_count + 1, size);
    if (a_count > 0)
        memcpy(both, a, a_count * size);
    if (b_count > 0)
        memcpy(both + a_count * size, b, b_count * size);
    return both;
}

static void join_warnings(Document *letter, const ExtractDocument *b) {
    ExtractDocument *a = &letter->content;
    ExtractDocumentWarning *warnings = concatenate(&letter->arena, sizeof *warnings, a->warnings,
                                                   a->warning_count, b->warnings, b->warning_count);
    for (size_t i = 0; i < b->warning_count; i++)
        warnings[a->warning_count++].page += b->warnings[i].page ? a->page_count : 0;
    warnings[a->warning_count++] = (ExtractDocumentWarning){
        .code = "attachment_joined",
        .message = must(arena_printf(&letter->arena,
                                     "the text and its attachment %s were read as one document; "
                                     "--records gives each its own record",
                                     b->name))};
    a->warnings = warnings;
}

/* Both have the same source, which the letter keeps alive. */
static void join_attachment(Document *letter, const Document *attachment) {
    ExtractDocument *a = &letter->content;
    const ExtractDocument *b = &attachment->content;
    join_warnings(letter, b);
    buffer_add_text(&letter->text, "\f");
    uint32_t shift = (uint32_t)letter->text.length;
    must_push(&letter->text, attachment->text.data, attachment->text.length);
    ExtractPage *pages = concatenate(&letter->arena, sizeof *pages, a->pages, a->page_count,
                                     b->pages, b->page_count);
    for (size_t i = 0; i < b->page_count; i++)
        pages[a->page_count++].start += shift;
    ExtractWord *words = concatenate(&letter->arena, sizeof *words, a->words, a->word_count,
                                     b->words, b->word_count);
    for (size_t i = 0; i < b->word_count; i++) {
        words[a->word_count].start += shift;
        words[a->word_count++].end += shift;
    }
    ExtractImage *images = concatenate(&letter->arena, sizeof *images, a->images, a->image_count,
                                       b->images, b->image_count);
    for (size_t i = 0; i < b->image_count; i++) {
        images[a->image_count].start += shift;
        images[a->image_count++].end += shift;
    }
    a->images = images;
    a->pages = pages;
    a->words = words;
    if (!a->invoice) {
        a->invoice = b->invoice;
        a->invoice_length = b->invoice_length;
    }
}

Document *join_members(Document **members, size_t count) {
    Document *first = members[0], *last = members[count - 1];
    const char *name = last->content.name;
    if (count > 2 || (count == 2 && (*first->content.name || first->error_code))) {
        first->error_code = "several_documents";
        error_set(&first->error,
                  "the input holds %zu documents, such as %s, and a value stands for one; give "
                  "--records, or name the file as an argument",
                  count, name);
    } else if (last->error_code) {
        first->error_code = last->error_code;
        error_set(&first->error, "%s: %s%s", name, last->error.message,
                  count == 2 ? "; --records gives the rest" : "");
    } else if (count == 2) {
        join_attachment(first, last);
    }
    for (size_t i = 1; i < count; i++)
        document_release(members[i]);
    return first;
}
