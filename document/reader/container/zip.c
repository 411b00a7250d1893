/* Reads each member of a zip file as a document. */
#include <glib.h>
#include <string.h>

#include "document/reader/container/zip_file.h"
#include "document/reader/formats.h"
#include "document/reader/reader.h"
#include "document/sniff.h"

/* Hidden files, and those that file managers leave behind. */
static bool is_clutter(const char *path) {
    for (const char *name = path; *name; name += strcspn(name, "/"), name += *name == '/') {
        bool is_hidden =
            name[0] == '.' && !g_str_has_prefix(name, "./") && !g_str_has_prefix(name, "../");
        if (is_hidden || g_str_has_prefix(name, "__MACOSX/") || g_str_has_prefix(name, "~$") ||
            g_ascii_strcasecmp(name, "Thumbs.db") == 0 ||
            g_ascii_strcasecmp(name, "desktop.ini") == 0)
            return true;
    }
    return false;
}

static void read_member(Reader *reader, ZipFile *zip, const Document *parent) {
    Buffer content = {0};
    Error error;
    const char *code = zip_unpack(zip, reader, &content, &error);
    Document *failed = code ? add_attachment(reader, parent, zip->name.data) : NULL;
    if (failed)
        document_fail(failed, code, "%s", error.message);
    if (!code)
        read_attachment(reader, parent, zip->name.data, (Bytes){content.data, content.length});
    buffer_free(&content);
}

static bool is_zip(Bytes bytes) {
    return sniff_is_zip(bytes.data, bytes.length);
}

static bool read_zip(Reader *reader, Bytes bytes, Document *document) {
    ZipFile zip = zip_open(bytes);
    size_t count = 0;
    while (!reader_is_full(reader) && zip_next(&zip)) {
        if (!is_clutter(zip.name.data)) {
            read_member(reader, &zip, document);
            count++;
        }
    }
    bool is_damaged = zip.is_damaged;
    zip_close(&zip);
    if (is_damaged)
        return document_fail(document, "unreadable",
                             "the zip is damaged or cut short, so files may be missing; get it "
                             "again");
    return count > 0 || reader_is_full(reader) ||
           document_fail(document, "empty", "the zip holds no files");
}

const Format ZIP_FORMAT = {.recognises = is_zip, .read = read_zip};
