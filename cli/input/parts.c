/* Makes a Document of each part that the library finds. */
#include "cli/input/parts.h"

#include <stdio.h>
#include <string.h>

static bool starts_page(const ExtractSplit *split, size_t index) {
    return index == 0 ||
           split->parts[index].place.first_page > split->parts[index - 1].place.last_page;
}

static void *copy_items(Arena *arena, const void *items, size_t count, size_t size) {
    void *copy = must_alloc(arena, count + 1, size);
    return count > 0 ? memcpy(copy, items, count * size) : copy;
}

/* It shares only the source file with the whole. */
static Document *new_part(const Document *whole, const ExtractSplit *split, size_t index) {
    const ExtractPart *from = &split->parts[index];
    char fragment[32] = "";
    if (index > 0)
        snprintf(fragment, sizeof fragment, "#%s=%zu", starts_page(split, index) ? "page" : "line",
                 starts_page(split, index) ? from->place.first_page : from->place.first_line);
    Document *part = document_new_member(whole, fragment);
    Arena *arena = &part->arena;
    ExtractDocument *content = &part->content;
    *content = from->document;
    must_push(&part->text, content->text, content->length);
    content->text = part->text.data;
    content->name = must(arena_printf(arena, "%s%s", content->name, fragment));
    content->pages = copy_items(arena, content->pages, content->page_count, sizeof(ExtractPage));
    content->words = copy_items(arena, content->words, content->word_count, sizeof(ExtractWord));
    content->images =
        copy_items(arena, content->images, content->image_count, sizeof(ExtractImage));
    ExtractDocumentWarning *warnings =
        copy_items(arena, content->warnings, content->warning_count, sizeof *warnings);
    for (size_t i = 0; i < content->warning_count; i++)
        warnings[i].message = must_copy(arena, warnings[i].message);
    content->warnings = warnings;
    if (content->invoice)
        content->invoice = must(arena_copy(arena, content->invoice, content->invoice_length));
    if (whole->unread_page >= from->place.first_page &&
        (index + 1 == split->count || whole->unread_page < from[1].place.first_page))
        part->unread_page = whole->unread_page;
    part->place = from->place;
    part->source = whole->source;
    part->read = whole->read;
    if (part->source)
        part->source->users++;
    document_write_digest(part);
    return part;
}

static void split_one(Document *whole, Buffer *documents) {
    ExtractDocument view = document_view(whole);
    ExtractSplit *split =
        whole->error_code || view.length == 0 ? NULL : must(extract_split(&view, &(Error){0}));
    if (split && split->count > 1) {
        for (size_t i = 0; i < split->count; i++)
            must_push(documents, &(Document *){new_part(whole, split, i)}, sizeof(Document *));
        document_release(whole);
    } else {
        whole->place = split ? split->parts->place : whole->place;
        must_push(documents, &whole, sizeof(Document *));
    }
    extract_split_free(split);
}

void parts_split(Buffer *documents) {
    Buffer wholes = *documents;
    *documents = (Buffer){0};
    for (size_t i = 0; i < wholes.length / sizeof(Document *); i++)
        split_one(((Document **)wholes.data)[i], documents);
    buffer_free(&wholes);
}
