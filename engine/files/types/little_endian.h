/* Reads little-endian integers from bytes that need not be aligned. */
#ifndef ENGINE_FILES_TYPES_LITTLE_ENDIAN_H
#define ENGINE_FILES_TYPES_LITTLE_ENDIAN_H

#include <stdint.h>

static inline uint16_t read_u16(const uint8_t *bytes) {
    return (uint16_t)(bytes[0] | bytes[1] << 8);
}

static inline uint32_t read_u32(const uint8_t *bytes) {
    return read_u16(bytes) | (uint32_t)read_u16(bytes + 2) << 16;
}

#endif
