/* Parses GGUF versions 2 and 3, little-endian, as ggml's docs/gguf.md specifies them. */
#include "engine/files/gguf/container.h"

#include <stdio.h>
#include <string.h>

typedef enum { U8, I8, U16, I16, U32, I32, F32, BOOL, STRING, ARRAY, U64, I64, F64, TYPES } Type;

static const uint8_t ITEM_BYTES[TYPES] = {
    [U8] = 1,  [I8] = 1,   [U16] = 2, [I16] = 2, [U32] = 4, [I32] = 4,
    [F32] = 4, [BOOL] = 1, [U64] = 8, [I64] = 8, [F64] = 8};

enum { MAX_KEYS = 1 << 16, MAX_TENSORS = 1 << 20, MAX_NAME_BYTES = 256, DEFAULT_ALIGNMENT = 32 };

/* Once it has run past the end, a reader gives zeros and stays `ended`. */
typedef struct {
    const MappedFile *file;
    size_t at;
    bool ended;
} Reader;

static const uint8_t *take(Reader *reader, uint64_t count, size_t size) {
    const uint8_t *start = reader->file->data + reader->at;
    reader->ended |= count > (reader->file->size - reader->at) / size;
    if (!reader->ended)
        reader->at += count * size;
    return start;
}

static uint64_t load(const uint8_t *bytes, size_t size) {
    uint64_t value = 0;
    memcpy(&value, bytes, size);
    return value;
}

static uint64_t take_integer(Reader *reader, size_t size) {
    const uint8_t *bytes = take(reader, 1, size);
    return reader->ended ? 0 : load(bytes, size);
}

static Spelling take_string(Reader *reader) {
    uint64_t length = take_integer(reader, 8);
    const char *bytes = (const char *)take(reader, length, 1);
    return (Spelling){bytes, reader->ended ? 0 : length};
}

/* A header that runs out is reported as that, whatever the zeros made it look like. */
static bool refuse(const Reader *reader, const char *what, Error *error) {
    if (reader->ended)
        return fail(error, "%s is truncated or damaged: it ends inside its header" DOWNLOAD_AGAIN,
                    reader->file->name);
    return fail(error, "%s is damaged: %s" DOWNLOAD_AGAIN, reader->file->name, what);
}

static bool refuse_format(const MappedFile *file, Error *error) {
    static const char *const magics[][2] = {
        {"PK\3\4", "a PyTorch checkpoint or another zip file"},
        {"\x80\2", "a PyTorch checkpoint"},
        {"lmgg", "in the old GGML format"},
        {"fmgg", "in the old GGML format"},
        {"tjgg", "in the old GGML format"},
        {"<?xml", "XML, such as an OpenVINO model"},
        {"<", "a web page"},
    };
    const char *kind = strstr(file->name, ".onnx") ? "an ONNX model" : NULL;
    for (size_t i = 0; !kind && i < sizeof magics / sizeof *magics; i++) {
        size_t length = strlen(magics[i][0]);
        if (file->size >= length && memcmp(file->data, magics[i][0], length) == 0)
            kind = magics[i][1];
    }
    return fail(error, "%s is not a GGUF file%s%s; use a GGUF file or a model's folder", file->name,
                kind ? " but " : "", kind ? kind : "");
}

static bool parse_version(Reader *reader, Error *error) {
    const uint8_t *magic = take(reader, 4, 1);
    if (reader->ended || memcmp(magic, "GGUF", 4) != 0)
        return refuse_format(reader->file, error);
    uint32_t version = (uint32_t)take_integer(reader, 4);
    if (version == 2 || version == 3 || reader->ended)
        return true;
    if (version == __builtin_bswap32(2) || version == __builtin_bswap32(3))
        return fail(error, "%s is big-endian GGUF; use the little-endian file", reader->file->name);
    return fail(error, "%s has GGUF version %u; use a file of version 2 or 3", reader->file->name,
                version);
}

static bool parse_value(Reader *reader, GgufValue *value, Error *error) {
    value->key = take_string(reader);
    value->type = (uint32_t)take_integer(reader, 4);
    value->is_array = value->type == ARRAY;
    if (value->is_array)
        value->type = (uint32_t)take_integer(reader, 4);
    value->count = value->is_array ? take_integer(reader, 8) : 1;
    value->data = reader->file->data + reader->at;
    if (value->type >= TYPES || value->type == ARRAY)
        return refuse(reader, "a key has an unknown type", error);
    if (value->type != STRING)
        take(reader, value->count, ITEM_BYTES[value->type]);
    for (uint64_t i = 0; value->type == STRING && i < value->count && !reader->ended; i++)
        take_string(reader);
    return !reader->ended || refuse(reader, "", error);
}

static bool parse_tensor(Reader *reader, Store *store, uint64_t *offset, Error *error) {
    Spelling name = take_string(reader);
    uint64_t rank = take_integer(reader, 4);
    if (name.length == 0 || name.length > MAX_NAME_BYTES || rank > MAX_RANK)
        return refuse(reader, "its table of tensors is unreadable", error);
    Tensor tensor = {.name = arena_copy(&store->arena, name.bytes, name.length)};
    for (size_t i = 0; i < MAX_RANK; i++)
        tensor.dims[i] = i < rank ? take_integer(reader, 8) : 1;
    uint32_t id = (uint32_t)take_integer(reader, 4);
    *offset = take_integer(reader, 8);
    if (reader->ended)
        return refuse(reader, "", error);

    const WeightType *type = weight_type(id);
    char number[32];
    int length = snprintf(number, sizeof number, "number %u", id);
    tensor.type_name = type ? type->name : arena_copy(&store->arena, number, (size_t)length);
    tensor.type = type && weight_type_readable(type) ? type : NULL;
    return (tensor.name && tensor.type_name &&
            buffer_add(&store->tensors, &tensor, sizeof tensor)) ||
           fail_memory(error);
}

static bool parse_tensors(Reader *reader, Store *store, size_t count, double alignment,
                          Arena *scratch, Error *error) {
    uint64_t align = alignment >= 1 && alignment <= UINT32_MAX ? (uint64_t)alignment : 0;
    if (align == 0 || (align & (align - 1)) != 0)
        return refuse(reader, "general.alignment is not a power of two", error);
    uint64_t *offsets = arena_alloc(scratch, count, sizeof *offsets);
    if (!offsets)
        return fail_memory(error);
    for (size_t i = 0; i < count; i++)
        if (!parse_tensor(reader, store, &offsets[i], error))
            return false;

    uint64_t start = (reader->at + align - 1) / align * align, end = 0;
    size_t total = 0;
    Tensor *tensors = store_tensors(store, &total);
    for (size_t i = 0; i < count; i++) {
        Tensor *tensor = &tensors[total - count + i];
        uint64_t size = 0;
        if (offsets[i] % align != 0 || offsets[i] < end || offsets[i] > INT64_MAX)
            return refuse(reader, "its tensors overlap or are misplaced", error);
        if (tensor->type && !tensor_place(tensor, reader->file, start + offsets[i], &size, error))
            return false;
        end = offsets[i] + size;
    }
    return true;
}

bool gguf_parse(Store *store, const MappedFile *file, Arena *scratch, GgufKeys *keys,
                Error *error) {
    Reader reader = {.file = file};
    if (!parse_version(&reader, error))
        return false;
    uint64_t tensor_count = take_integer(&reader, 8);
    uint64_t key_count = take_integer(&reader, 8);
    if (reader.ended || tensor_count > MAX_TENSORS || key_count > MAX_KEYS)
        return refuse(&reader, "it claims too many keys or tensors", error);

    GgufValue *values = arena_alloc(scratch, key_count, sizeof *values);
    if (!values)
        return fail_memory(error);
    for (size_t i = 0; i < key_count; i++)
        if (!parse_value(&reader, &values[i], error))
            return false;
    *keys = (GgufKeys){values, key_count};
    double alignment = gguf_number(keys, "general.alignment", DEFAULT_ALIGNMENT);
    return parse_tensors(&reader, store, tensor_count, alignment, scratch, error);
}

const GgufValue *gguf_find(const GgufKeys *keys, const char *key) {
    for (size_t i = 0; i < keys->count; i++)
        if (spelling_is(keys->values[i].key, key))
            return &keys->values[i];
    return NULL;
}

double gguf_item(const GgufValue *value, size_t index) {
    size_t size = ITEM_BYTES[value->type];
    uint64_t bits = load(value->data + index * size, size);
    double wide = 0;
    switch (value->type) {
    case STRING:
        return NAN;
    case I8:
        return (int8_t)bits;
    case I16:
        return (int16_t)bits;
    case I32:
        return (int32_t)bits;
    case I64:
        return (double)(int64_t)bits;
    case F32:
        return float_from_bits((uint32_t)bits);
    case F64:
        memcpy(&wide, &bits, sizeof wide);
        return wide;
    default:
        return (double)bits;
    }
}

double gguf_number(const GgufKeys *keys, const char *key, double absent) {
    const GgufValue *value = gguf_find(keys, key);
    if (!value)
        return absent;
    return value->is_array ? NAN : gguf_item(value, 0);
}

Spelling gguf_text(const GgufKeys *keys, const char *key) {
    const GgufValue *value = gguf_find(keys, key);
    if (!value || value->is_array || value->type != STRING)
        return (Spelling){"", 0};
    const uint8_t *at = value->data;
    return gguf_next_string(&at);
}

bool gguf_holds_strings(const GgufValue *value) {
    return value && value->is_array && value->type == STRING;
}

Spelling gguf_next_string(const uint8_t **at) {
    Spelling text = {(const char *)*at + 8, load(*at, 8)};
    *at += 8 + text.length;
    return text;
}
