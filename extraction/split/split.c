/* Makes a document of the text, pages, words, images and warnings between each two boundaries. */
#include <stdlib.h>
#include <string.h>

#include "base/arena.h"
#include "base/error.h"
#include "base/search.h"
#include "extraction/extract.h"
#include "extraction/split/boundaries.h"

typedef struct {
    ExtractSplit split;
    Arena arena;
} Split;

/* Moves through the whole document once. */
typedef struct {
    const ExtractDocument *whole;
    size_t byte, code_point, line, page;
    size_t next_page, next_word, next_image; /* indexes */
} Cursor;

static void advance(Cursor *cursor, size_t to) {
    const char *text = cursor->whole->text;
    for (size_t at = cursor->byte; at < to; at++) {
        bool lone_return =
            text[at] == '\r' && (at + 1 == cursor->whole->length || text[at + 1] != '\n');
        cursor->code_point += (text[at] & 0xC0) != 0x80;
        cursor->line += text[at] == '\n' || lone_return;
        cursor->page += text[at] == '\f';
    }
    cursor->byte = to;
}

static void place_part(Cursor *cursor, const Boundary *boundary, ExtractPart *part) {
    advance(cursor, boundary->start);
    part->start_byte = boundary->start;
    part->place = (ExtractPlace){
        .start = cursor->code_point, .first_line = cursor->line, .first_page = cursor->page};
    advance(cursor, boundary->content_end);
    /* A form feed that ends the text starts no page. */
    bool ends_in_feed =
        cursor->byte > boundary->start && cursor->whole->text[cursor->byte - 1] == '\f';
    part->place.last_page = cursor->page - ends_in_feed;
    part->is_distinct_bill = boundary->is_distinct_bill;
}

static bool copy_pages(Cursor *cursor, size_t start, size_t end, Arena *arena,
                       ExtractDocument *part) {
    const ExtractDocument *whole = cursor->whole;
    size_t first = cursor->next_page;
    if (first > 0 && (first == whole->page_count || whole->pages[first].start > start))
        first--; /* the part starts within a page */
    while (cursor->next_page < whole->page_count &&
           (whole->pages[cursor->next_page].start < end || end == whole->length))
        cursor->next_page++;
    part->page_count = cursor->next_page - first;
    ExtractPage *pages = arena_alloc(arena, part->page_count + 1, sizeof *pages);
    for (size_t i = 0; pages && i < part->page_count; i++) {
        pages[i] = whole->pages[first + i];
        pages[i].start = i > 0 ? pages[i].start - (uint32_t)start : 0;
    }
    part->pages = pages;
    return pages;
}

static bool copy_words(Cursor *cursor, size_t start, size_t end, Arena *arena,
                       ExtractDocument *part) {
    const ExtractDocument *whole = cursor->whole;
    size_t first = cursor->next_word;
    while (cursor->next_word < whole->word_count && whole->words[cursor->next_word].start < end)
        cursor->next_word++;
    part->word_count = cursor->next_word - first;
    ExtractWord *words = arena_alloc(arena, part->word_count + 1, sizeof *words);
    for (size_t i = 0; words && i < part->word_count; i++) {
        words[i] = whole->words[first + i];
        words[i].start -= (uint32_t)start;
        words[i].end = (uint32_t)((words[i].end < end ? words[i].end : end) - start);
    }
    part->words = words;
    return words;
}

/* A page that two parts share gives its image to neither. */
static bool copy_images(Cursor *cursor, size_t start, size_t end, Arena *arena,
                        ExtractDocument *part) {
    const ExtractDocument *whole = cursor->whole;
    size_t first = cursor->next_image;
    while (cursor->next_image < whole->image_count &&
           (whole->images[cursor->next_image].start < end || end == whole->length))
        cursor->next_image++;
    ExtractImage *images = arena_alloc(arena, cursor->next_image - first + 1, sizeof *images);
    for (size_t i = first; images && i < cursor->next_image; i++) {
        ExtractImage image = whole->images[i];
        if (image.end > end)
            continue;
        image.start -= (uint32_t)start;
        image.end -= (uint32_t)start;
        images[part->image_count++] = image;
    }
    part->images = images;
    return images;
}

/* The last part that starts on or before the page; the first for page 0. */
static ExtractPart *part_with_page(ExtractPart *parts, size_t count, size_t page) {
    return &parts[PARTITION_POINT(i, count - 1, parts[i + 1].place.first_page <= page)];
}

static bool share_warnings(const ExtractDocument *whole, ExtractPart *parts, size_t count,
                           Arena *arena) {
    ExtractDocumentWarning *all = arena_alloc(arena, whole->warning_count + 1, sizeof *all);
    if (!all)
        return false;
    for (size_t i = 0; i < whole->warning_count; i++)
        part_with_page(parts, count, whole->warnings[i].page)->document.warning_count++;
    for (size_t i = 0, used = 0; i < count; i++) {
        parts[i].document.warnings = all + used;
        used += parts[i].document.warning_count;
        parts[i].document.warning_count = 0;
    }
    for (size_t i = 0; i < whole->warning_count; i++) {
        ExtractDocument *owner = &part_with_page(parts, count, whole->warnings[i].page)->document;
        all[(size_t)(owner->warnings - all) + owner->warning_count++] = whole->warnings[i];
    }
    return true;
}

/* An embedded e-invoice states its number near its start. */
static size_t find_invoice_owner(const ExtractDocument *whole, const Boundary *boundaries,
                                 size_t count) {
    enum { MAX_HEAD_BYTES = 512 };
    size_t head = whole->invoice_length < MAX_HEAD_BYTES ? whole->invoice_length : MAX_HEAD_BYTES;
    size_t owner = 0, longest = 0;
    for (size_t i = 0; i < count && head > 0; i++) {
        size_t length = strlen(boundaries[i].number.text);
        if (length > longest && memmem(whole->invoice, head, boundaries[i].number.text, length)) {
            owner = i;
            longest = length;
        }
    }
    return owner;
}

static bool make_parts(Split *split, const ExtractDocument *whole, const Boundary *boundaries,
                       size_t count) {
    Arena *arena = &split->arena;
    ExtractPart *parts = arena_alloc(arena, count, sizeof *parts);
    if (!parts)
        return false;
    split->split = (ExtractSplit){parts, count};
    Cursor cursor = {whole, .line = 1, .page = 1};
    for (size_t i = 0; i < count; i++)
        place_part(&cursor, &boundaries[i], &parts[i]);
    if (count == 1) {
        parts->document = *whole;
        return true;
    }
    for (size_t i = 0; i < count; i++) {
        size_t start = boundaries[i].start;
        size_t end = i + 1 < count ? boundaries[i + 1].start : whole->length;
        ExtractDocument *part = &parts[i].document;
        *part = (ExtractDocument){whole->name, whole->text + start, .length = end - start};
        if (!copy_pages(&cursor, start, end, arena, part) ||
            !copy_words(&cursor, start, end, arena, part) ||
            !copy_images(&cursor, start, end, arena, part))
            return false;
    }
    ExtractDocument *owner = &parts[find_invoice_owner(whole, boundaries, count)].document;
    owner->invoice = whole->invoice;
    owner->invoice_length = whole->invoice_length;
    return share_warnings(whole, parts, count, arena);
}

ExtractSplit *extract_split(const ExtractDocument *document, ExtractError *error) {
    Split *split = calloc(1, sizeof *split);
    Buffer boundaries = {0};
    bool is_made =
        split &&
        boundaries_find(document->text, document->error_code ? 0 : document->length, &boundaries) &&
        make_parts(split, document, (const Boundary *)(void *)boundaries.data,
                   boundaries.length / sizeof(Boundary));
    buffer_free(&boundaries);
    if (is_made)
        return &split->split;
    extract_split_free((ExtractSplit *)split);
    (void)fail_memory(error);
    return NULL;
}

void extract_split_free(ExtractSplit *split) {
    if (split)
        arena_free(&((Split *)split)->arena);
    free(split);
}
