/* libFuzzer target: a reply of the reader program, which is refused or is a sound document. */
#include <stdlib.h>

#include "tests/document/protocol_property.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Document document = {0};
    if (protocol_read_document(size ? (const char *)data : "", size, &document) &&
        !is_sound(&document))
        abort();
    document_free(&document);
    return 0;
}
