/* Values go to the script as JSON within strings, so that numbers keep their digits. Places in a
 * text go in UTF-16 units. */
#include "cli/output/html/editor.h"

#include <inttypes.h>
#include <math.h>
#include <nettle/sha2.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "base/os/embed.h"
#include "cli/common/base64.h"
#include "cli/common/text.h"

EMBED_TEXT(editor_html, "cli/output/html/assets/editor.html");
EMBED_TEXT(editor_css, "cli/output/html/assets/editor.css");
EMBED_TEXT(tree_js, "cli/output/html/assets/tree.js");
EMBED_TEXT(shape_js, "cli/output/html/assets/shape.js");
EMBED_TEXT(readings_js, "cli/output/html/assets/readings.js");
EMBED_TEXT(review_js, "cli/output/html/assets/review.js");
EMBED_TEXT(batch_js, "cli/output/html/assets/batch.js");
EMBED_TEXT(source_js, "cli/output/html/assets/source.js");
EMBED_TEXT(sheet_js, "cli/output/html/assets/sheet.js");
EMBED_TEXT(editor_js, "cli/output/html/assets/editor.js");

enum { BLOCK_BYTES = 64, BOX_SCALE = 1000 };

typedef struct {
    const char *text;
    size_t *before; /* the units before each block of the text */
} Units;

static size_t count_units(const char *text, size_t length) {
    size_t count = 0;
    for (size_t i = 0; i < length; i++)
        count += (size_t)((text[i] & 0xC0) != 0x80) + ((unsigned char)text[i] >= 0xF0);
    return count;
}

static Units index_units(const char *text, size_t length) {
    Units units = {text, must(calloc(length / BLOCK_BYTES + 1, sizeof(size_t)))};
    for (size_t i = 0; i < length / BLOCK_BYTES; i++)
        units.before[i + 1] = units.before[i] + count_units(text + i * BLOCK_BYTES, BLOCK_BYTES);
    return units;
}

static size_t units_before(const Units *units, size_t byte) {
    size_t rest = byte % BLOCK_BYTES;
    return units->before[byte / BLOCK_BYTES] + count_units(units->text + byte - rest, rest);
}

/* Opens an item of the array that `out` ends in. */
static void start_item(Buffer *out, const char *opening) {
    buffer_printf(out, "%s%s", must_data(out)[out->length - 1] == '[' ? "" : ",", opening);
}

static void write_within_string(Buffer *out, const char *key, const Json *value) {
    if (!value)
        return;
    Buffer text = {0};
    json_write(&text, value);
    buffer_printf(out, ",\"%s\":", key);
    json_write_string(out, must_data(&text), text.length);
    buffer_free(&text);
}

static void write_warnings(Buffer *out, const Json *warnings) {
    buffer_add_text(out, ",\"warnings\":[");
    for (size_t i = 0; warnings && i < warnings->count; i++) {
        const Json *warning = &warnings->items[i];
        start_item(out, "{\"warning\":");
        json_write(out, warning);
        Buffer message = {0};
        bool has_message = record_describe_warning(&message, warning);
        buffer_add_text(out, ",\"message\":");
        text_write_json(out, has_message ? must_data(&message) : NULL);
        buffer_add_text(out, "}");
        buffer_free(&message);
    }
    buffer_add_text(out, "]");
}

/* Each is a pointer, a confidence or null, and a span if there is one. */
static void write_evidence(Buffer *out, const Units *units, const Mark *marks, size_t count) {
    buffer_add_text(out, ",\"evidence\":[");
    for (const Mark *mark = marks; mark < marks + count; mark++) {
        start_item(out, "[");
        text_write_json(out, mark->pointer);
        buffer_printf(out, isfinite(mark->confidence) ? ",%.6g" : ",null", mark->confidence);
        if (mark->end > 0)
            buffer_printf(out, ",[%zu,%zu]", units_before(units, mark->start),
                          units_before(units, mark->end));
        buffer_add_text(out, "]");
    }
    buffer_add_text(out, "]");
}

/* Each is a span and a box. `page` counts from 0, within the item. */
static void write_words(Buffer *out, const Units *units, const PageItem *item, size_t page) {
    const ExtractDocument *content = &item->document->content;
    if (page >= content->page_count)
        return;
    size_t end = page + 1 < content->page_count ? content->pages[page + 1].start : SIZE_MAX;
    for (size_t i = 0; i < content->word_count; i++) {
        const ExtractWord *word = &content->words[i];
        if (word->start < content->pages[page].start || word->start >= end ||
            word->end > item->text_length)
            continue;
        start_item(out, "[");
        buffer_printf(out, "%zu,%zu,%ld,%ld,%ld,%ld]", units_before(units, word->start),
                      units_before(units, word->end), lroundf(word->box.x0 * BOX_SCALE),
                      lroundf(word->box.y0 * BOX_SCALE), lroundf(word->box.x1 * BOX_SCALE),
                      lroundf(word->box.y1 * BOX_SCALE));
    }
}

static void write_images(Buffer *out, const Units *units, const PageItem *item,
                         const ShownPages *shown) {
    buffer_add_text(out, ",\"words\":[");
    for (size_t i = 0; i < shown->count; i++) {
        size_t first = item->document->place.first_page;
        start_item(out, "[");
        write_words(out, units, item, shown->numbers[i] - (first ? first : 1));
        buffer_add_text(out, "]");
    }
    buffer_add_text(out, "]");
}

static void write_pairs(Buffer *out, const PageItem *item) {
    buffer_add_text(out, ",\"pairs\":[");
    for (const Pair *pair = item->pairs; pair < item->pairs + item->pair_count; pair++) {
        start_item(out, "[");
        text_write_json(out, pair->golden);
        buffer_add_text(out, ",");
        text_write_json(out, pair->record);
        buffer_add_text(out, pair->is_right ? ",true]" : ",false]");
    }
    buffer_add_text(out, "]");
}

void editor_add(Editor *editor, const PageItem *item, const Mark *marks, size_t count,
                const ShownPages *shown) {
    const Record *record = item->record;
    Buffer *out = &editor->records;
    Units units = item->text ? index_units(item->text, item->text_length) : index_units("", 0);
    buffer_add_text(out, out->length > 0 ? ",\n{\"name\":" : "{\"name\":");
    text_write_json(out, item->name);
    write_within_string(out, "id", record->id);
    write_within_string(out, "data", record->data);
    write_within_string(out, "line", item->golden_line);
    if (!record->data) {
        buffer_add_text(out, ",\"error\":");
        text_write_json(out, record->error_code);
        buffer_add_text(out, ",\"message\":");
        text_write_json(out, record->error_message);
    }
    if (record->pages) {
        buffer_add_text(out, ",\"pages\":");
        json_write(out, record->pages);
    }
    write_warnings(out, record->warnings);
    write_evidence(out, &units, marks, count);
    write_images(out, &units, item, shown);
    if (item->pair_count > 0)
        write_pairs(out, item);
    buffer_add_text(out, "}");
    free(units.before);
}

static void join_scripts(Buffer *out) {
    buffer_printf(out, "\n\"use strict\";\n%s%s%s%s%s%s%s%s", tree_js, shape_js, readings_js,
                  review_js, batch_js, source_js, sheet_js, editor_js);
}

void editor_write_head(Buffer *out) {
    Buffer script = {0};
    join_scripts(&script);
    uint8_t digest[SHA256_DIGEST_SIZE];
    struct sha256_ctx hash;
    sha256_init(&hash);
    sha256_update(&hash, script.length, (const uint8_t *)must_data(&script));
    sha256_digest(&hash, sizeof digest, digest);
    buffer_add_text(out, "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src "
                         "'none'; base-uri 'none'; form-action 'none'; style-src 'unsafe-inline'; "
                         "img-src data:; script-src 'sha256-");
    base64_write(out, digest, sizeof digest);
    buffer_printf(out, "'\">\n<style>\n%s</style>\n<script>%s</script>\n", editor_css, script.data);
    buffer_free(&script);
}

static void write_data(Editor *editor, Buffer *out) {
    static const char *const golden_names[] = {NULL, "json", "csv", "own-csv"};
    buffer_add_text(out, "{\"locale\":");
    text_write_json(out, editor->locale);
    buffer_add_text(out, ",\"golden\":");
    text_write_json(out, golden_names[editor->golden]);
    Arena arena = {0};
    Error ignored;
    if (editor->schema)
        write_within_string(
            out, "schema",
            json_read(&arena, editor->schema->data, editor->schema->length, &ignored));
    arena_free(&arena);
    buffer_add_text(out, ",\"records\":[\n");
    buffer_add(out, must_data(&editor->records), editor->records.length);
    buffer_add_text(out, "]}");
}

/* In JSON a "<" stands only within strings, where an escape can replace it. */
static void write_without_tags(Buffer *out, const char *json) {
    for (const char *tag; (tag = strchr(json, '<')); json = tag + 1) {
        buffer_add(out, json, (size_t)(tag - json));
        buffer_add_text(out, "\\u003c");
    }
    buffer_add_text(out, json);
}

void editor_write_body(Editor *editor, Buffer *sections, Buffer *out) {
    Buffer data = {0};
    join_scripts(&data); /* stored steps mean something to this script alone */
    uint64_t key = XXH64(must_data(&data), data.length, 0);
    buffer_truncate(&data, 0);
    write_data(editor, &data);
    key = XXH64(must_data(&data), data.length, key);
    key = XXH64(must_data(sections), sections->length, key);
    buffer_printf(out,
                  "%s<script id=\"data\" type=\"application/json\" data-key=\"%016" PRIx64 "\">",
                  editor_html, key);
    write_without_tags(out, data.data);
    buffer_add_text(out, "</script>\n");
    buffer_free(&data);
}

void editor_free(Editor *editor) {
    buffer_free(&editor->records);
}
