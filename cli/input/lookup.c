/* Reads a file at once, and picks the document that an id names. */
#include "cli/input/lookup.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "cli/input/parts.h"

void document_read_all(const char *path, const Options *options, Buffer *documents) {
    Document *loaded = document_new_file(path);
    document_load(loaded);
    if (loaded->error_code) {
        must_push(documents, &loaded, sizeof(Document *));
        return;
    }
    Error error;
    ExtractReadOptions reading = document_read_options(options);
    ExtractReader *reader = must(extract_reader_open(&error));
    ExtractFile *file = must(extract_reader_read(reader, must_data(&loaded->bytes),
                                                 loaded->bytes.length, &reading, &error));
    extract_reader_close(reader);
    document_split(loaded, file, options, documents);
    if (options->split)
        parts_split(documents);
}

size_t document_file_length(const char *id) {
    char *path = must(strdup(id));
    struct stat file = {0};
    if (stat(path, &file) != 0)
        path[document_id_fragment(id) - id] = '\0';
    for (char *slash; stat(path, &file) != 0 && (slash = strrchr(path, '/'));)
        *slash = '\0';
    size_t length = S_ISREG(file.st_mode) ? strlen(path) : 0;
    free(path);
    return length;
}

Document *document_read(const char *id, const Options *options) {
    size_t length = document_file_length(id);
    char *path = must(length ? strndup(id, length) : strdup(id));
    Buffer list = {0};
    Options reading = *options;
    reading.split |= *document_id_fragment(id + length) != '\0';
    document_read_all(path, &reading, &list);
    Document **documents = (Document **)must_data(&list), *found = document_new(id);
    const Document *first = documents[0];
    found->error_code = first->error_code && !first->is_member ? first->error_code : "unreadable";
    if (first->error_code && !first->is_member)
        found->error = first->error;
    else
        error_set(&found->error, "the file has no document with this id; name one such as %s",
                  first->id.data);
    for (size_t i = 0; i < list.length / sizeof(Document *); i++) {
        bool is_wanted = strcmp(documents[i]->id.data, found->id.data) == 0;
        document_release(is_wanted ? found : documents[i]);
        found = is_wanted ? documents[i] : found;
    }
    buffer_free(&list);
    free(path);
    return found;
}
