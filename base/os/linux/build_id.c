/* Hashes the notes of the binary that holds this code: the linker's build id is among them. */
#include "base/os/build_id.h"

#include <link.h>
#include <stdbool.h>
#include <xxhash.h>

#include "base/public.h"

static const char VERSION[] = EXTRACT_VERSION;

static int hash_if_ours(struct dl_phdr_info *binary, size_t size, void *id) {
    (void)size;
    uint64_t hash = XXH3_64bits(VERSION, sizeof VERSION);
    bool ours = false;
    for (size_t i = 0; i < binary->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &binary->dlpi_phdr[i];
        uintptr_t start = binary->dlpi_addr + segment->p_vaddr;
        ours |= segment->p_type == PT_LOAD && (uintptr_t)VERSION - start < segment->p_memsz;
        if (segment->p_type == PT_NOTE) /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
            hash = XXH3_64bits_withSeed((const void *)start, segment->p_memsz, hash);
    }
    *(uint64_t *)id = hash;
    return ours;
}

uint64_t build_id(void) {
    uint64_t id = 0;
    dl_iterate_phdr(hash_if_ours, &id);
    return id;
}
