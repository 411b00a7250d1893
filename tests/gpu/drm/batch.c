/* Follows a batch buffer: takes its jumps, makes the writes that signal completion, and counts its
 * launches. All other commands are skipped by their length. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/gpu/drm/drm.h"

enum { /* bits 23 to 31 of a command's first word */
       MI_BATCH_BUFFER_END = 0x0A,
       MI_FIRST_WITH_LENGTH = 0x10,
       MI_STORE_DATA_IMM = 0x20,
       MI_FLUSH_DW = 0x26,
       MI_BATCH_BUFFER_START = 0x31,
};
enum { PIPELINE_SELECT = 0x6904, COMPUTE_WALKER = 0x7208, PIPE_CONTROL = 0x7A00 }; /* 16 to 31 */
enum { STORE_QWORD = 1 << 21, SECOND_LEVEL = 1 << 22, WRITE_IMMEDIATE = 1 };

static size_t batches;

bool was_reset(void) {
    const char *allowed = getenv("DRM_TEST_RESET");
    return allowed && batches > strtoull(allowed, NULL, 10);
}

static uint64_t address_at(const uint32_t *words) {
    return ((uint64_t)words[1] << 32 | words[0]) & ~(uint64_t)3;
}

static size_t command_words(uint32_t header) {
    if (header >> 23 < MI_FIRST_WITH_LENGTH || header >> 16 == PIPELINE_SELECT)
        return 1;
    return (header & (header >> 23 == MI_FLUSH_DW ? 0x3F : 0xFF)) + 2;
}

static void make_write(const uint32_t *words) {
    if (words[0] >> 23 == MI_STORE_DATA_IMM)
        memcpy(translate(address_at(words + 1)), words + 3, words[0] & STORE_QWORD ? 8 : 4);
    else if (words[0] >> 23 == MI_FLUSH_DW && (words[0] >> 14 & 3) == WRITE_IMMEDIATE)
        memcpy(translate(address_at(words + 1) & ~(uint64_t)7), words + 3, 8);
    else if (words[0] >> 16 == PIPE_CONTROL && (words[1] >> 14 & 3) == WRITE_IMMEDIATE)
        memcpy(translate(address_at(words + 2)), words + 4, 8);
}

/* Returns the launches. */
static size_t follow(uint64_t address) {
    size_t launches = 0;
    for (uint64_t caller = 0; address;) {
        const uint32_t *words = translate(address);
        address += command_words(words[0]) * sizeof *words;
        launches += words[0] >> 16 == COMPUTE_WALKER;
        make_write(words);
        if (words[0] >> 23 == MI_BATCH_BUFFER_START) {
            caller = words[0] & SECOND_LEVEL ? address : caller;
            address = address_at(words + 1);
        } else if (words[0] >> 23 == MI_BATCH_BUFFER_END) {
            address = caller;
            caller = 0;
        }
    }
    return launches;
}

void batch_run(uint64_t address) {
    batches++;
    if (was_reset())
        return;
    size_t launches = follow(address);
    const char *path = getenv("ZE_TEST_LOG");
    FILE *log = path ? fopen(path, "ae") : NULL;
    if (log) {
        fprintf(log, "batch %zu\n", launches);
        fclose(log);
    }
}
