/* Renders pages, and embeds them as data URLs under their marks. */
#include "cli/output/html/images.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cli/common/base64.h"
#include "cli/common/text.h"

enum { LONGEST_SIDE = 1400 };

static double number_up_to(const Json *value, double most) {
    double number = value && value->type == JSON_NUMBER ? strtod(value->text, NULL) : -1;
    return number <= most ? number : -1;
}

void mark_place(Mark *mark, const Json *evidence) {
    const Json *box = json_get(evidence, "box");
    double page = number_up_to(json_get(evidence, "page"), UINT32_MAX);
    if (!box || box->count != COUNT_OF(mark->box) || page < 1)
        return;
    for (size_t i = 0; i < box->count; i++) {
        mark->box[i] = number_up_to(&box->items[i], 1);
        if (mark->box[i] < (i < 2 ? 0 : mark->box[i - 2]))
            return;
    }
    mark->page = (size_t)page;
}

/* Documents come in their own order, so half of the room is kept for doubtful values. */
bool images_have_room(const Images *images, bool needs_look) {
    size_t most = images->max_bytes ? images->max_bytes : (size_t)MAX_IMAGES_MIB << 20;
    return images->bytes < (needs_look ? most : most / 2);
}

static void write_mark(Buffer *out, const Mark *mark, size_t number, size_t index) {
    const double *box = mark->box;
    buffer_printf(out,
                  "<span id=\"d%zub%zu\" class=\"box %s\" "
                  "style=\"left:%.2f%%;top:%.2f%%;width:%.2f%%;height:%.2f%%\" title=\"",
                  number, index, mark->class_name, 100 * box[0], 100 * box[1],
                  100 * (box[2] - box[0]), 100 * (box[3] - box[1]));
    text_write_markup(out, mark->pointer, strlen(mark->pointer));
    buffer_add_text(out, "\"></span>");
}

/* Leaves the figure open. False, with the cause in `out`, if the page has no image. */
static bool start_figure(Images *images, const Document *document, size_t page, Buffer *out) {
    Error error;
    size_t length = 0;
    if (!images->reader)
        images->reader = must(extract_reader_open(&error));
    const Buffer *file = &document->source->bytes;
    char *jpeg = extract_reader_render(images->reader, file->data, file->length, &images->reading,
                                       document->read, page, LONGEST_SIDE, &length, &error);
    if (!jpeg) {
        buffer_printf(out, "<p class=\"dim\">Page %zu cannot be shown: ", page);
        text_write_markup(out, error.message, strlen(error.message));
        buffer_add_text(out, "</p>\n");
        return false;
    }
    const ExtractPage *size = &document->read->pages[page - 1];
    buffer_printf(out,
                  "<figure><figcaption class=\"dim\">Page %zu of %zu</figcaption>"
                  "<div style=\"max-width:%.0fpx\">"
                  "<img loading=\"lazy\" alt=\"Page %zu\" width=\"%.0f\" height=\"%.0f\" "
                  "src=\"data:image/jpeg;base64,",
                  page, document->read->page_count,
                  LONGEST_SIDE * size->width / fmaxf(size->width, size->height), page, size->width,
                  size->height);
    size_t start = out->length;
    base64_write(out, jpeg, length);
    images->bytes += out->length - start;
    buffer_add_text(out, "\">");
    free(jpeg);
    return true;
}

typedef struct {
    size_t page;
    size_t rank; /* of a mark: its index, plus the number of marks unless it needs a look */
} Choice;

static int by_page(const void *first, const void *second) {
    const Choice *a = first, *b = second;
    if (a->page != b->page)
        return a->page < b->page ? -1 : 1;
    return (a->rank > b->rank) - (a->rank < b->rank);
}

static int by_rank(const void *first, const void *second) {
    const Choice *a = first, *b = second;
    return (a->rank > b->rank) - (a->rank < b->rank);
}

/* Lists each page once, by the best rank of its marks. Returns their number. */
static size_t list_pages(const Mark *marks, size_t count, Choice *choices) {
    size_t placed = 0, pages = 0;
    for (size_t i = 0; i < count; i++)
        if (marks[i].page)
            choices[placed++] = (Choice){marks[i].page, marks[i].needs_look ? i : count + i};
    qsort(choices, placed, sizeof *choices, by_page);
    for (size_t i = 0; i < placed; i++)
        if (pages == 0 || choices[pages - 1].page != choices[i].page)
            choices[pages++] = choices[i];
    qsort(choices, pages, sizeof *choices, by_rank);
    return pages;
}

/* For a document that is to be filled in: its first page and its last. */
static size_t list_outer_pages(const Document *document, Choice *choices) {
    if (!document->read || document->read->page_count == 0 || document->read->pages[0].width == 0)
        return 0;
    ExtractPlace place = document->place;
    choices[0].page = place.first_page ? place.first_page : 1;
    choices[1].page = place.first_page ? place.last_page : document->read->page_count;
    return choices[0].page == choices[1].page ? 1 : 2;
}

ShownPages images_write(Images *images, const Document *document, size_t number, Mark *marks,
                        size_t count, Buffer *out) {
    ShownPages shown = {0};
    bool has_file = document && document->source && document->source->bytes.length > 0;
    Choice *choices = must(calloc(count + 2, sizeof *choices));
    size_t pages = count == 0 && has_file ? list_outer_pages(document, choices)
                                          : list_pages(marks, count, choices);
    size_t chosen = pages < MAX_DOCUMENT_IMAGES ? pages : MAX_DOCUMENT_IMAGES;
    images->left_out += pages - chosen;
    qsort(choices, chosen, sizeof *choices, by_page);
    for (const Choice *choice = choices; choice < choices + chosen; choice++) {
        bool has_room = images_have_room(images, count == 0 || choice->rank < count);
        images->left_out += !has_room;
        if (!has_room || !has_file || !start_figure(images, document, choice->page, out))
            continue;
        shown.numbers[shown.count++] = choice->page;
        /* The first marks are drawn last, on top. */
        for (size_t i = count; i-- > 0;) {
            if (marks[i].page != choice->page)
                continue;
            write_mark(out, &marks[i], number, i);
            marks[i].is_drawn = true;
        }
        buffer_add_text(out, "</div></figure>\n");
    }
    free(choices);
    return shown;
}

void images_free(Images *images) {
    extract_reader_close(images->reader);
    images->reader = NULL;
}
