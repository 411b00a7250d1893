/* Joins a covering letter and its attachment, and refuses other containers. */
#include <string.h>

#include "document/file.h"

/* Copies both arrays into one, with room for one more item. NULL without memory. */
static void *concatenate(Arena *arena, size_t size, const void *a, size_t a_count, const void *b,
                         size_t b_count) {
    char *both = arena_alloc(arena, a_count + b_count + 1, size);
    if (both && a_count > 0)
        memcpy(both, a, a_count * size);
    if (both && b_count > 0)
        memcpy(both + a_count * size, b, b_count * size);
    return both;
}

static bool join_warnings(Arena *arena, ExtractDocument *a, const ExtractDocument *b,
                          const char *option) {
    ExtractDocumentWarning *warnings = concatenate(arena, sizeof *warnings, a->warnings,
                                                   a->warning_count, b->warnings, b->warning_count);
    const char *message = arena_printf(
        arena,
        "the text and its attachment %s were read as one document; %s gives each its own record",
        b->name, option);
    if (!warnings || !message)
        return false;
    for (size_t i = 0; i < b->warning_count; i++)
        warnings[a->warning_count++].page += b->warnings[i].page ? a->page_count : 0;
    warnings[a->warning_count++] = (ExtractDocumentWarning){"attachment_joined", 0, message};
    a->warnings = warnings;
    return true;
}

static bool join_content(Arena *arena, ExtractDocument *a, const ExtractDocument *b) {
    uint32_t shift = (uint32_t)a->length + 1;
    char *text = concatenate(arena, 1, a->text, shift, b->text, b->length);
    ExtractPage *pages =
        concatenate(arena, sizeof *pages, a->pages, a->page_count, b->pages, b->page_count);
    ExtractWord *words =
        concatenate(arena, sizeof *words, a->words, a->word_count, b->words, b->word_count);
    ExtractImage *images =
        concatenate(arena, sizeof *images, a->images, a->image_count, b->images, b->image_count);
    if (!text || !pages || !words || !images)
        return false;
    text[a->length] = '\f'; /* in place of the NUL */
    a->length = shift + b->length;
    text[a->length] = '\0';
    for (size_t i = 0; i < b->page_count; i++)
        pages[a->page_count++].start += shift;
    for (size_t i = 0; i < b->word_count; i++) {
        words[a->word_count].start += shift;
        words[a->word_count++].end += shift;
    }
    for (size_t i = 0; i < b->image_count; i++) {
        images[a->image_count].start += shift;
        images[a->image_count++].end += shift;
    }
    a->text = text;
    a->pages = pages;
    a->words = words;
    a->images = images;
    if (!a->invoice) {
        a->invoice = b->invoice;
        a->invoice_length = b->invoice_length;
    }
    return true;
}

const ExtractDocument *extract_file_join(ExtractFile *file, const char *option,
                                         ExtractError *error) {
    const ExtractDocument *first = file->documents[0], *last = file->documents[file->count - 1];
    if (file->count == 1 && !(*first->name && first->error_code))
        return first;
    Arena *arena = document_file_arena(file);
    ExtractDocument *joined = arena_copy(arena, first, sizeof *first);
    Error *cause = arena_alloc(arena, 1, sizeof *cause);
    if (!joined || !cause) {
        (void)fail_memory(error);
        return NULL;
    }
    if (file->count > 2 || (file->count == 2 && (*first->name || first->error_code))) {
        *joined = (ExtractDocument){"", "", .error_code = "several_documents", .error = cause};
        error_set(cause,
                  "the input holds %zu documents, such as %s, and a value stands for one; %s gives "
                  "each its own record",
                  file->count, last->name, option);
    } else if (last->error_code) {
        *joined = (ExtractDocument){"", "", .error_code = last->error_code, .error = cause};
        error_set_as(cause, last->error->code, "%s: %s", last->name, last->error->message);
        if (file->count == 2)
            error_set(cause, "%s; %s gives the rest", cause->message, option);
    } else if (!join_warnings(arena, joined, last, option) || !join_content(arena, joined, last)) {
        (void)fail_memory(error);
        return NULL;
    }
    return joined;
}
