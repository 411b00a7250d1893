/* Loads a file, and makes documents of what the library reads in it. */
#include "cli/input/document.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

#include "cli/common/text.h"
#include "cli/input/text/stream.h"

Document *document_new(const char *name) {
    Document *document = must(calloc(1, sizeof *document));
    text_write_json(&document->id, name);
    return document;
}

Document *document_new_file(const char *path) {
    Document *document = document_new(path);
    document->path = must_copy(&document->arena, path);
    return document;
}

void document_load(Document *document) {
    const char *path = document->path;
    document->path = NULL;
    bool too_long;
    if (path && !stream_read_bytes(path, &document->bytes, &too_long, &document->error)) {
        document->error_code = too_long ? "too_long" : "unreadable";
        document->is_gone = !option_is(path, "-") && access(path, F_OK) != 0 && errno == ENOENT;
        buffer_free(&document->bytes);
    }
}

Document *document_new_member(const Document *file, const char *name) {
    Document *member = must(calloc(1, sizeof *member));
    Buffer quoted = {0};
    text_write_json(&quoted, name);
    size_t quotes = file->id.data[0] == '"'; /* a row's id may be a number */
    if (*name)
        buffer_printf(&member->id, "\"%.*s%s%s", (int)(file->id.length - 2 * quotes),
                      file->id.data + quotes, document_id_fragment(name) == name ? "" : "/",
                      must_data(&quoted) + 1);
    else
        buffer_add(&member->id, file->id.data, file->id.length);
    must_data(&member->id);
    buffer_free(&quoted);
    memcpy(member->key, file->key, sizeof member->key);
    memcpy(member->file_key, file->file_key, sizeof member->file_key);
    memcpy(member->stamp, file->stamp, sizeof member->stamp);
    member->is_member = true;
    return member;
}

static void release_source(SourceFile *source) {
    if (!source || --source->users > 0)
        return;
    buffer_free(&source->bytes);
    extract_file_free(source->file);
    free(source);
}

void document_release(Document *document) {
    buffer_free(&document->id);
    buffer_free(&document->bytes);
    buffer_free(&document->text);
    buffer_free(&document->resumed);
    buffer_free(&document->listing);
    release_source(document->source);
    arena_free(&document->arena);
    free(document);
}

ExtractReadOptions document_read_options(const Options *options) {
    return (ExtractReadOptions){.encoding = options->encoding,
                                .ocr_language = options->ocr_language,
                                .no_ocr = options->ocr == SWITCH_OFF,
                                .timeout_seconds = options->timeout};
}

ExtractPages pages_choose(const char *asked, bool has_tower, bool has_ocr) {
    if (!asked)
        return has_tower && has_ocr ? EXTRACT_PAGES_SCANS : EXTRACT_PAGES_TEXT;
    return option_is(asked, "image")  ? EXTRACT_PAGES_IMAGE
           : option_is(asked, "both") ? EXTRACT_PAGES_BOTH
                                      : EXTRACT_PAGES_TEXT;
}

size_t file_pixel_bytes(const ExtractFile *file) {
    size_t bytes = 0;
    for (size_t i = 0; i < file->count; i++) {
        const ExtractImage *images = file->documents[i]->images;
        for (size_t j = 0; j < file->documents[i]->image_count && images[j].pixels; j++)
            bytes += (size_t)3 * images[j].width * images[j].height;
    }
    return bytes;
}

/* Of all that a record depends on, so that a member keeps its record when its container grows. */
void document_write_digest(Document *member) {
    const ExtractDocument *read = &member->content;
    Buffer *digest = &member->bytes;
    uint64_t seed = XXH3_64bits(read->words, read->word_count * sizeof *read->words);
    if (member->place.first_page)
        seed = XXH3_64bits_withSeed(&member->place, sizeof member->place, seed);
    seed = XXH3_64bits_withSeed(read->invoice, read->invoice_length, seed);
    for (size_t i = 0; i < read->image_count; i++)
        seed = XXH3_64bits_withSeed(&read->images[i].source.digest, sizeof(uint64_t), seed);
    for (size_t i = 0; i < read->warning_count; i++)
        seed = XXH3_64bits_withSeed(read->warnings[i].message, strlen(read->warnings[i].message),
                                    seed + read->warnings[i].page);
    XXH128_hash_t hash = XXH3_128bits_withSeed(read->text, read->length, seed);
    buffer_printf(digest, "%016" PRIx64 "%016" PRIx64, hash.high64, hash.low64);
    must_data(digest);
}

static void set_content(Document *document, const ExtractDocument *read) {
    if (read->error_code) {
        document->error_code = read->error_code;
        document->error = remedy_with_flags(read->error->code, read->error->message);
    } else {
        must_push(&document->text, read->text, read->length);
    }
    document->content = *read;
}

static void take_content(Document *document, SourceFile *source, const ExtractDocument *read) {
    set_content(document, read);
    document->read = read;
    if (document->is_member)
        document_write_digest(document);
    document->source = source;
    source->users++;
}

void document_split(Document *loaded, ExtractFile *file, const Options *options,
                    Buffer *documents) {
    SourceFile *source = must(malloc(sizeof *source));
    *source = (SourceFile){loaded->bytes, file, .users = 1};
    loaded->bytes = (Buffer){0};
    bool needs_bytes = option_is(options->format, "html");
    for (size_t i = 0; i < file->count; i++)
        needs_bytes |= file->documents[i]->image_count > 0;
    if (!needs_bytes)
        buffer_free(&source->bytes);
    bool is_container = file->count > 1 || *file->documents[0]->name;
    for (size_t i = 0; i < file->count; i++) {
        const ExtractDocument *read = file->documents[i];
        Document *document = is_container ? document_new_member(loaded, read->name) : loaded;
        take_content(document, source, read);
        must_push(documents, &document, sizeof(Document *));
    }
    if (is_container)
        document_release(loaded);
    release_source(source);
}

Document *document_join(Document **members, size_t count) {
    Document *first = members[0];
    const ExtractDocument *joined =
        must((void *)extract_file_join(first->source->file, "--records", &(Error){0}));
    buffer_truncate(&first->text, 0);
    set_content(first, joined);
    for (size_t i = 1; i < count; i++)
        document_release(members[i]);
    return first;
}

const char *document_id_fragment(const char *id) {
    const char *mark = strrchr(id, '#'), *end = id + strlen(id);
    if (!mark || (strncmp(mark, "#page=", 6) != 0 && strncmp(mark, "#line=", 6) != 0))
        return end;
    return mark[6] && mark + 6 + strspn(mark + 6, "0123456789") == end ? mark : end;
}

ExtractDocument document_view(const Document *document) {
    ExtractDocument view = document->content;
    view.name = view.name ? view.name : "";
    view.text = document->text.length ? document->text.data : "";
    view.length = document->text.length;
    return view;
}
