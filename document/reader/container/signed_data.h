/* Takes the content out of an opaque S/MIME signature (RFC 5652), without checking the signature.
 */
#ifndef DOCUMENT_READER_CONTAINER_SIGNED_DATA_H
#define DOCUMENT_READER_CONTAINER_SIGNED_DATA_H

#include "document/reader/reader.h"

/* Appends the content. False if the bytes are anything else, such as encrypted data. */
bool signed_data_content(Bytes bytes, Buffer *content);

#endif
