/* Writes a result's warnings and evidence as JSON. */
#include <stdio.h>
#include <string.h>

#include "base/json.h"
#include "extraction/extract.h"

enum { MAX_NAMED_PARTS = 8 };

/* Of a part, the lines or pages of the whole that stand before it. */
static size_t count_before(size_t first) {
    return first > 0 ? first - 1 : 0;
}

static char *finish(Buffer *out, const char *end, Error *error) {
    if (buffer_add_text(out, end) || fail_memory(error))
        return out->data;
    buffer_free(out);
    return NULL;
}

/* The caller's locale may have another decimal mark. */
static void write_number(Buffer *out, const char *before, const char *format, double value) {
    char text[64];
    snprintf(text, sizeof text, format, value);
    size_t whole = strspn(text, "-+e0123456789");
    const char *fraction = text + whole + strcspn(text + whole, "0123456789");
    buffer_printf(out, "%s%.*s%s%s", before, (int)whole, text, *fraction ? "." : "", fraction);
}

static void start_warning(Buffer *out, const char *pointer, size_t length, const char *code) {
    buffer_add_text(out, out->length > 1 ? ",{\"pointer\":" : "{\"pointer\":");
    json_write_string(out, pointer, length);
    buffer_printf(out, ",\"code\":\"%s\"", code);
}

static void write_warning(Buffer *out, const ExtractWarning *warning, size_t lines_before) {
    start_warning(out, warning->pointer, warning->pointer_length, warning->code);
    buffer_add_text(out, ",\"message\":");
    json_write_bytes(out, warning->message);
    for (size_t i = 0; i < warning->line_count; i++)
        buffer_printf(out, "%s%zu", i == 0 ? ",\"lines\":[" : ",",
                      lines_before + warning->lines[i]);
    buffer_add_text(out, warning->line_count > 0 ? "]}" : "}");
}

/* A page is named once, however many of its parts were not read. */
static void write_reading_warnings(Buffer *out, const ExtractDocument *document) {
    for (size_t i = 0, page = 0; i < document->warning_count; i++) {
        const ExtractDocumentWarning *warning = &document->warnings[i];
        if (!warning->page || strcmp(warning->code, "page_not_read") != 0) {
            write_warning(out, &(ExtractWarning){warning->code, "", .message = warning->message},
                          0);
        } else if (warning->page != page) {
            page = warning->page;
            start_warning(out, "", 0, warning->code);
            buffer_printf(out, ",\"page\":%zu}", page);
        }
    }
}

static void list_places(const ExtractSplit *split, Buffer *out) {
    bool is_paged = split->parts[1].place.first_page > split->parts[0].place.last_page;
    size_t named = split->count < MAX_NAMED_PARTS ? split->count : MAX_NAMED_PARTS;
    buffer_add_text(out, is_paged ? "on pages " : "from lines ");
    for (size_t i = 0; i < named; i++) {
        const ExtractPlace *place = &split->parts[i].place;
        buffer_printf(out, "%s%zu",
                      i == 0                  ? ""
                      : i + 1 == split->count ? " and "
                                              : ", ",
                      is_paged ? place->first_page : place->first_line);
        if (is_paged && place->last_page > place->first_page)
            buffer_printf(out, "-%zu", place->last_page);
    }
    buffer_add_text(out, named < split->count ? " and so on" : "");
}

static void warn_of_several(Buffer *out, const ExtractDocument *document, const char *option) {
    ExtractDocument text = {.text = document->text, .length = document->length};
    ExtractSplit *split = extract_split(&text, &(Error){0});
    size_t bills = 0;
    for (size_t i = 0; split && i < split->count; i++)
        bills += split->parts[i].is_distinct_bill;
    Buffer message = {0};
    if (bills > 1) {
        buffer_printf(&message, "%zu documents were read as one, ", split->count);
        list_places(split, &message);
        if (buffer_printf(&message, "; %s gives each its own record", option))
            write_warning(out, &(ExtractWarning){"several_documents", "", .message = message.data},
                          0);
    }
    out->failed |= !split || message.failed;
    buffer_free(&message);
    extract_split_free(split);
}

static void write_leaf_warnings(Buffer *out, const ExtractLeaf *leaf) {
    for (const char *const *code = leaf->warnings; code && *code; code++) {
        start_warning(out, leaf->pointer, leaf->pointer_length, *code);
        if (leaf->xml_value && strcmp(*code, "differs_from_xml") == 0) {
            buffer_add_text(out, ",\"xml_value\":");
            json_write_bytes(out, leaf->xml_value);
        }
        buffer_add_text(out, "}");
    }
}

char *extract_result_warnings(const ExtractResult *result, const ExtractDocument *document,
                              const ExtractPlace *place, const char *split_option,
                              ExtractError *error) {
    Buffer out = {0};
    buffer_add_text(&out, "[");
    write_reading_warnings(&out, document);
    if (!place)
        warn_of_several(&out, document, split_option);
    for (size_t i = 0; i < result->warning_count; i++)
        write_warning(&out, &result->warnings[i], place ? count_before(place->first_line) : 0);
    for (size_t i = 0; i < result->leaf_count; i++)
        write_leaf_warnings(&out, result->leaves[i]);
    return finish(&out, "]", error);
}

static void write_place(Buffer *out, const ExtractLeaf *leaf, const char *text, ExtractPlace part) {
    buffer_printf(out, ",\"span\":[%zu,%zu],\"text\":", part.start + leaf->start,
                  part.start + leaf->end);
    json_write_string(out, text + leaf->start_byte, leaf->end_byte - leaf->start_byte);
    buffer_printf(out, ",\"page\":%zu,\"line\":%zu", count_before(part.first_page) + leaf->page,
                  count_before(part.first_line) + leaf->line);
    const float sides[] = {leaf->box.x0, leaf->box.y0, leaf->box.x1, leaf->box.y1};
    for (size_t i = 0; leaf->has_box && i < 4; i++)
        write_number(out, i == 0 ? ",\"box\":[" : ",", "%.4f", sides[i]);
    buffer_add_text(out, leaf->has_box ? "]" : "");
}

char *extract_result_evidence(const ExtractResult *result, const ExtractDocument *document,
                              const ExtractPlace *place, ExtractError *error) {
    Buffer out = {0};
    buffer_add_text(&out, "{");
    for (size_t i = 0; i < result->leaf_count; i++) {
        const ExtractLeaf *leaf = result->leaves[i];
        buffer_add_text(&out, i > 0 ? "," : "");
        json_write_string(&out, leaf->pointer, leaf->pointer_length);
        write_number(&out, ":{\"confidence\":", "%.6g", leaf->confidence);
        if (leaf->found)
            write_place(&out, leaf, document->text, place ? *place : (ExtractPlace){0});
        else
            buffer_add_text(&out, ",\"span\":null,\"text\":null,\"page\":null,\"line\":null");
        buffer_add_text(&out, "}");
    }
    return finish(&out, "}", error);
}
