/* Reads zip files with libarchive. */
#include "document/reader/container/zip_file.h"

#include <archive.h>
#include <archive_entry.h>
#include <string.h>

#include "document/text.h"

enum { CHUNK_BYTES = 1 << 16 };

ZipFile zip_open(Bytes bytes) {
    ZipFile zip = {.archive = archive_read_new(),
                   .utf8_locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL)};
    zip.is_damaged = !zip.archive || archive_read_support_format_zip(zip.archive) != ARCHIVE_OK ||
                     archive_read_set_format_option(zip.archive, "zip", "mac-ext", NULL) != 0 ||
                     archive_read_open_memory(zip.archive, bytes.data, bytes.length) != ARCHIVE_OK;
    return zip;
}

/* A name that is not UTF-8 has the format's own encoding, that of DOS. */
static void decode_name(ZipFile *zip) {
    const char *name = archive_entry_pathname(zip->entry);
    Error error;
    name = name ? name : "";
    buffer_truncate(&zip->name, 0);
    if (plain_text_decode(name, strlen(name), NULL, &zip->name, &error))
        return;
    buffer_truncate(&zip->name, 0);
    plain_text_decode(name, strlen(name), "cp437", &zip->name, &error);
}

bool zip_next(ZipFile *zip) {
    while (!zip->is_damaged) {
        /* libarchive converts names to the encoding of the thread's locale. */
        locale_t before = uselocale(zip->utf8_locale);
        int status = archive_read_next_header(zip->archive, &zip->entry);
        bool is_file = (status == ARCHIVE_OK || status == ARCHIVE_WARN) &&
                       archive_entry_filetype(zip->entry) == AE_IFREG;
        if (is_file)
            decode_name(zip);
        uselocale(before);
        zip->is_damaged = status < ARCHIVE_WARN || zip->name.failed;
        if (status == ARCHIVE_EOF || is_file)
            return is_file && !zip->is_damaged;
    }
    return false;
}

const char *zip_unpack(ZipFile *zip, Reader *reader, Buffer *content, Error *error) {
    if (archive_entry_is_encrypted(zip->entry)) {
        error_set(error, "the file is encrypted in its zip; unpack it with its password");
        return "unreadable";
    }
    int64_t room = MAX_UNPACKED_BYTES - (int64_t)reader->unpacked_bytes;
    bool fits = archive_entry_size(zip->entry) <= room;
    la_ssize_t length = 1;
    while (fits && length > 0 && !content->failed) {
        char chunk[CHUNK_BYTES];
        length = archive_read_data(zip->archive, chunk, sizeof chunk);
        buffer_add(content, chunk, length > 0 ? (size_t)length : 0);
        fits = (int64_t)content->length <= room;
    }
    if (fits && length == 0)
        return NULL;
    reader->unpacked_bytes += content->length;
    if (length < 0) {
        error_set(error, "the zip is damaged, or packed by an unknown method; pack it again");
        return "unreadable";
    }
    error_set(error, "the file unpacks to more than %d MiB; unpack or split it", MAX_UNPACKED_MIB);
    return "too_long";
}

void zip_close(ZipFile *zip) {
    archive_read_free(zip->archive);
    buffer_free(&zip->name);
    if (zip->utf8_locale)
        freelocale(zip->utf8_locale);
}
