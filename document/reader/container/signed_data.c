/* Follows the BER of SignedData to its content. GMime would need to run gpgsm for this. */
#include "document/reader/container/signed_data.h"

#include <string.h>

enum { INTEGER = 2, OCTETS = 4, OBJECT_ID = 6, CONSTRUCTED = 0x20, SEQUENCE = 0x30, SET = 0x31 };
enum { EXPLICIT = 0xA0, LONG_FORM = 0x80, MAX_LENGTH_BYTES = 4 };

static void advance(Bytes *rest, size_t count) {
    *rest = (Bytes){rest->data + count, rest->length - count};
}

/* Narrows `rest` to the content of its first value. An indefinite length runs to the end. */
static bool enter(Bytes *rest, unsigned char tag) {
    const unsigned char *data = (const unsigned char *)rest->data;
    if (rest->length < 2 || data[0] != tag)
        return false;
    size_t count = data[1] > LONG_FORM ? data[1] - LONG_FORM : 0, length = count ? 0 : data[1];
    if (count > MAX_LENGTH_BYTES || rest->length < 2 + count)
        return false;
    for (size_t i = 0; i < count; i++)
        length = length << 8 | data[2 + i];
    advance(rest, 2 + count);
    if (data[1] == LONG_FORM)
        return tag & CONSTRUCTED;
    if (length > rest->length)
        return false;
    rest->length = length;
    return true;
}

/* Moves past the first value, and gives its content. */
static bool take(Bytes *rest, unsigned char tag, Bytes *value) {
    *value = *rest;
    if (!enter(value, tag))
        return false;
    advance(rest, (size_t)(value->data + value->length - rest->data));
    return true;
}

bool signed_data_content(Bytes bytes, Buffer *content) {
    static const char SIGNED_DATA[] = "\x2a\x86\x48\x86\xf7\x0d\x01\x07\x02";
    Bytes value;
    if (!enter(&bytes, SEQUENCE) || !take(&bytes, OBJECT_ID, &value) ||
        bytes_compare(value.data, value.length, SIGNED_DATA, strlen(SIGNED_DATA)) != 0 ||
        !enter(&bytes, EXPLICIT) || !enter(&bytes, SEQUENCE) || !take(&bytes, INTEGER, &value) ||
        !take(&bytes, SET, &value) || !enter(&bytes, SEQUENCE) ||
        !take(&bytes, OBJECT_ID, &value) || !enter(&bytes, EXPLICIT))
        return false;
    if (bytes.length > 0 && *bytes.data != OCTETS && !enter(&bytes, OCTETS | CONSTRUCTED))
        return false;
    while (bytes.length > 0 && *bytes.data == OCTETS)
        if (!take(&bytes, OCTETS, &value) || !buffer_add(content, value.data, value.length))
            return false;
    return content->length > 0;
}
