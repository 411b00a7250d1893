/* The element types of OpenVINO's constants. */
#ifndef ENGINE_FILES_TYPES_ELEMENT_H
#define ENGINE_FILES_TYPES_ELEMENT_H

#include <stddef.h>
#include <stdint.h>

typedef enum {
    ELEMENT_U4,
    ELEMENT_I4,
    ELEMENT_U8,
    ELEMENT_I8,
    ELEMENT_I32,
    ELEMENT_I64, /* the last integer */
    ELEMENT_NF4,
    ELEMENT_F4E2M1,
    ELEMENT_F8E4M3,
    ELEMENT_F8E8M0,
    ELEMENT_F16,
    ELEMENT_BF16,
    ELEMENT_F32,
    ELEMENT_UNKNOWN
} ElementType;

/* Little-endian, and not aligned. The first of a byte's two nibbles is the low one. */
typedef struct {
    const uint8_t *data;
    ElementType type;
    size_t count;
} Elements;

/* By its name in the XML file. */
ElementType element_type(const char *name);

/* These take known types only. */
size_t element_bits(ElementType type);
size_t elements_bytes(const Elements *elements);
float element_at(const Elements *elements, size_t index);

#endif
