/* Keeps earlier records in a temporary file, with an index by id. */
#include "cli/job/carry_over.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "base/os/file.h"
#include "cli/common/io.h"
#include "cli/output/file/earlier.h"

/* A bit in the values of the index. */
static const uint64_t DROPPED = (uint64_t)1 << 63;

/* No id holds `,"data":`, since its quotes are escaped. */
bool record_split(const char *record, size_t length, RecordParts *parts) {
    static const char before[] = "{\"id\":", after[] = ",\"data\":";
    const char *rest = memmem(record, length, after, strlen(after));
    if (!rest || (size_t)(rest - record) <= strlen(before))
        return false;
    const char *id = record + strlen(before);
    *parts = (RecordParts){id, rest, (size_t)(rest - id), length - (size_t)(rest - record)};
    return true;
}

bool carry_over_add(CarryOver *carry, const char *record, size_t length) {
    RecordParts parts;
    if (!record_split(record, length, &parts))
        return true;
    if (!carry->records) {
        int file = temporary_file();
        if (file < 0 && (file = file_create_in_memory()) < 0)
            return false;
        carry->records = must(fdopen(file, "w+"));
    }
    uint64_t place = (uint64_t)carry->length + 1;
    /* It is stored, since folders may change before the run ends. */
    CanonicalId id = canonical_id(&carry->rules, parts.id, parts.id_length);
    carry->length += (off_t)(sizeof id + length + 1);
    return fwrite(&id, sizeof id, 1, carry->records) == 1 &&
           fwrite(record, 1, length, carry->records) == length &&
           fputc('\n', carry->records) != EOF && index_put(&carry->by_id, id.hash, place);
}

/* The last line of a file may be torn. */
static bool is_whole(const char *line, size_t length) {
    Error ignored;
    Arena arena = {0};
    bool whole = line[length - 1] == '\n' || json_read(&arena, line, length, &ignored);
    arena_free(&arena);
    return whole;
}

bool carry_over_add_file(CarryOver *carry, const char *path) {
    FILE *file = fopen(path, "re");
    if (!file)
        return false;
    bool added = true;
    for (ssize_t got; added && (got = getline(&carry->line, &carry->line_capacity, file)) > 0;)
        added = !is_whole(carry->line, (size_t)got) ||
                carry_over_add(carry, carry->line, earlier_record_length(carry->line, (size_t)got));
    added = added && !ferror(file);
    fclose(file);
    carry->output_end = carry->length;
    return added;
}

/* Reads the entry that starts there. Gives the length of its record, or 0 on a failure. */
static size_t read_entry(CarryOver *carry, off_t start, CanonicalId *id) {
    if (fseeko(carry->records, start, SEEK_SET) != 0 ||
        fread(id, sizeof *id, 1, carry->records) != 1)
        return 0;
    ssize_t length = getline(&carry->line, &carry->line_capacity, carry->records);
    return length > 0 ? (size_t)length - 1 : 0;
}

/* 1 more than the start of the id's entry, or 0. */
static off_t find_place(const CarryOver *carry, const Buffer *id) {
    if (!carry->records)
        return 0;
    uint64_t hash = canonical_id(&carry->rules, id->data, id->length).hash;
    return (off_t)(index_get(&carry->by_id, hash) & ~DROPPED);
}

bool carry_over_find(CarryOver *carry, const Buffer *id, Buffer *record) {
    CanonicalId stored;
    off_t place = find_place(carry, id);
    size_t length = place ? read_entry(carry, place - 1, &stored) : 0;
    if (length > 0)
        must_push(record, carry->line, length);
    return length > 0;
}

bool carry_over_is_from_file(const CarryOver *carry, const Buffer *id) {
    off_t place = find_place(carry, id);
    return place > 0 && place <= carry->output_end;
}

/* The key in `row_values`; 0 for a failure, or for an id that is not `file:line`. */
static uint64_t hash_row_value(CanonicalId id, const char *record, size_t length) {
    RecordParts parts;
    return id.file_hash && record_split(record, length, &parts)
               ? XXH3_64bits_withSeed(parts.rest, parts.rest_length, id.file_hash)
               : 0;
}

bool carry_over_drop(CarryOver *carry, const Buffer *id, const Buffer *record) {
    if (!carry->records)
        return true;
    CanonicalId canonical = canonical_id(&carry->rules, id->data, id->length);
    uint64_t place = index_get(&carry->by_id, canonical.hash);
    uint64_t value = hash_row_value(canonical, record->data, record->length);
    return (!place || index_put(&carry->by_id, canonical.hash, place | DROPPED)) &&
           (!value || index_put(&carry->row_values, value, 1));
}

Fetch carry_over_next(CarryOver *carry, Buffer *record) {
    while (carry->next < carry->length) {
        CanonicalId id;
        uint64_t place = (uint64_t)carry->next + 1;
        size_t length = read_entry(carry, carry->next, &id);
        if (length == 0)
            return FETCH_FAILED;
        carry->next += (off_t)(sizeof id + length + 1);
        if (index_get(&carry->by_id, id.hash) == place &&
            !index_get(&carry->row_values, hash_row_value(id, carry->line, length))) {
            must_push(record, carry->line, length);
            return FETCH_ITEM;
        }
    }
    return FETCH_END;
}

void carry_over_close(CarryOver *carry) {
    if (carry->records)
        fclose(carry->records);
    index_close(&carry->by_id);
    index_close(&carry->row_values);
    free(carry->line);
}
