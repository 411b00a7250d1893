/* Hashes the headers of the binary that holds this code: they have its checksum and its time. */
#include "base/os/build_id.h"

#include <xxhash.h>

#include "base/os/win32/api.h"

uint64_t build_id(void) {
    const IMAGE_NT_HEADERS *headers =
        (const void *)(__ImageBase + ((const IMAGE_DOS_HEADER *)__ImageBase)->e_lfanew);
    return XXH3_64bits_withSeed(&headers->FileHeader, sizeof headers->FileHeader,
                                headers->OptionalHeader.CheckSum);
}
