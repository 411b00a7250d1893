/* Goes through the members of a zip file in memory. */
#ifndef DOCUMENT_READER_CONTAINER_ZIP_FILE_H
#define DOCUMENT_READER_CONTAINER_ZIP_FILE_H

#include <locale.h>

#include "document/reader/reader.h"

typedef struct {
    struct archive *archive;
    struct archive_entry *entry;
    locale_t utf8_locale;
    Buffer name;     /* of the current member, in UTF-8 */
    bool is_damaged; /* later members could not be found */
} ZipFile;

ZipFile zip_open(Bytes bytes);
/* Moves to the next regular file. False at the end. */
bool zip_next(ZipFile *zip);
/* Appends the current member. A member that would take `reader` past MAX_UNPACKED_BYTES is refused.
 * Returns NULL, or an error code with its message. The caller counts what it is given. */
const char *zip_unpack(ZipFile *zip, Reader *reader, Buffer *content, Error *error);
void zip_close(ZipFile *zip);

#endif
