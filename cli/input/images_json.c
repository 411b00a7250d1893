/* Sends a document's own file, or else its pages as PNG files. */
#include "cli/input/images_json.h"

#include <stdlib.h>
#include <string.h>

#include "cli/common/base64.h"
#include "cli/common/text.h"

enum { USUAL_PNG_BYTES = 2 << 20 };

static void write_image(Buffer *out, const ExtractImage *image, size_t file) {
    const ExtractImageSource *source = &image->source;
    buffer_printf(out,
                  "{\"start\":%u,\"end\":%u,\"width\":%u,\"height\":%u,\"scan\":%s,\"file\":%zu,"
                  "\"page\":%u,\"turns\":%u,\"name\":",
                  image->start, image->end, image->width, image->height,
                  image->is_scan ? "true" : "false", file, source->page, source->quarter_turns);
    text_write_json(out, source->name);
    buffer_add_text(out, ",\"encoding\":");
    text_write_json(out, source->encoding);
    buffer_add_text(out, "}");
}

/* Returns its index. */
static size_t add_file(Buffer *files, size_t *count, const char *bytes, size_t length) {
    buffer_add_text(files, *count > 0 ? ",\"" : "\"");
    base64_write(files, bytes, length);
    buffer_add_text(files, "\"");
    return (*count)++;
}

/* A page that cannot be drawn goes with its file, so that the server reports it. */
void images_json_write(Buffer *out, const Document *document, ExtractReader *reader) {
    const ExtractDocument *content = &document->content;
    if (content->image_count == 0)
        return;
    const ExtractImageSource *own = &content->images->source;
    bool is_small_part =
        document->is_member && own->length > content->image_count * USUAL_PNG_BYTES;
    Buffer files = {0};
    size_t count = 0, own_index = SIZE_MAX;
    for (size_t i = 0; i < content->image_count; i++) {
        ExtractImage image = content->images[i];
        size_t length = 0;
        char *png =
            is_small_part ? extract_reader_draw_png(reader, &image, 0, &length, &(Error){0}) : NULL;
        if (png)
            image.source = (ExtractImageSource){.page = 1};
        else if (own_index == SIZE_MAX)
            own_index = add_file(&files, &count, own->bytes, own->length);
        buffer_add_text(out, i > 0 ? "," : ",\"images\":[");
        write_image(out, &image, png ? add_file(&files, &count, png, length) : own_index);
        free(png);
    }
    buffer_add_text(out, "],\"files\":[");
    buffer_add(out, must_data(&files), files.length);
    buffer_add_text(out, "]");
    buffer_free(&files);
}

static bool read_index(const Json *item, const char *key, uint32_t *index) {
    const Json *number = json_get(item, key);
    char *end = NULL;
    if (!number || number->type != JSON_NUMBER)
        return false;
    unsigned long value = strtoul(number->text, &end, 10);
    *index = (uint32_t)value;
    return !*end && value <= UINT32_MAX;
}

static const char *read_name(const Json *item, const char *key, Arena *arena) {
    const Json *text = json_get(item, key);
    return text && text->type == JSON_STRING ? must_copy(arena, text->text) : NULL;
}

static bool read_image(const Json *item, const ExtractImageSource *files, size_t file_count,
                       Arena *arena, ExtractImage *image) {
    ExtractImageSource *source = &image->source;
    const Json *scan = json_get(item, "scan");
    uint32_t file;
    if (!read_index(item, "file", &file) || file >= file_count)
        return false;
    *source = files[file];
    source->name = read_name(item, "name", arena);
    source->encoding = read_name(item, "encoding", arena);
    image->is_scan = scan && scan->truth;
    /* A caller must not name a file of this machine as ICU's data. */
    return !(source->encoding && strpbrk(source->encoding, "/\\")) &&
           read_index(item, "start", &image->start) && read_index(item, "end", &image->end) &&
           read_index(item, "width", &image->width) && read_index(item, "height", &image->height) &&
           read_index(item, "page", &source->page) &&
           read_index(item, "turns", &source->quarter_turns);
}

bool images_json_read(const Json *layout, Document *document) {
    const Json *list = json_get(layout, "images"), *texts = json_get(layout, "files");
    Arena *arena = &document->arena;
    if (!list)
        return true;
    if (list->type != JSON_ARRAY || !texts || texts->type != JSON_ARRAY)
        return false;
    ExtractImageSource *files = must_alloc(arena, texts->count + 1, sizeof *files);
    for (size_t i = 0; i < texts->count; i++) {
        const Json *text = &texts->items[i];
        if (text->type == JSON_STRING)
            files[i].bytes = base64_read(arena, text->text, text->length, &files[i].length);
        if (!files[i].bytes)
            return false;
    }
    ExtractImage *images = must_alloc(arena, list->count + 1, sizeof *images);
    for (size_t i = 0; i < list->count; i++)
        if (!read_image(&list->items[i], files, texts->count, arena, &images[i]))
            return false;
    document->content.images = images;
    document->content.image_count = list->count;
    return true;
}
