/* Keeps earlier records in a temporary file, with an index by id. */
#include "cli/job/carry_over.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <xxhash.h>

#include "cli/output/output.h"

/* A bit in the values of the index. */
static const uint64_t DROPPED = (uint64_t)1 << 63;

/* Hashes the id of a record that has data. No id holds `,"data":`, since its quotes are escaped. */
static bool hash_id(const char *record, size_t length, uint64_t *hash) {
    static const char before[] = "{\"id\":", after[] = ",\"data\":";
    size_t start = strlen(before);
    const char *end = memmem(record, length, after, strlen(after));
    if (!end || end <= record + start)
        return false;
    *hash = XXH3_64bits(record + start, (size_t)(end - record) - start);
    return true;
}

bool carry_over_add(CarryOver *carry, const char *record, size_t length) {
    uint64_t id;
    if (!hash_id(record, length, &id))
        return true;
    if (!carry->records) {
        int file = temporary_file();
        if (file < 0 && (file = memfd_create("extract", MFD_CLOEXEC)) < 0)
            return false;
        carry->records = must(fdopen(file, "w+"));
    }
    uint64_t place = (uint64_t)carry->length + 1;
    carry->length += (off_t)length + 1;
    return fwrite(record, 1, length, carry->records) == length &&
           fputc('\n', carry->records) != EOF && index_put(&carry->by_id, id, place);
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
    return added;
}

/* The length of the record that starts there, or 0 on a failure. */
static size_t read_record(CarryOver *carry, off_t start) {
    if (fseeko(carry->records, start, SEEK_SET) != 0)
        return 0;
    ssize_t length = getline(&carry->line, &carry->line_capacity, carry->records);
    return length > 0 ? (size_t)length - 1 : 0;
}

bool carry_over_find(CarryOver *carry, const Buffer *id, Buffer *record) {
    uint64_t place = index_get(&carry->by_id, XXH3_64bits(id->data, id->length)) & ~DROPPED;
    size_t length = place ? read_record(carry, (off_t)place - 1) : 0;
    if (length > 0)
        must_push(record, carry->line, length);
    return length > 0;
}

bool carry_over_drop(CarryOver *carry, const Buffer *id) {
    uint64_t hash = XXH3_64bits(id->data, id->length), place = index_get(&carry->by_id, hash);
    return !place || index_put(&carry->by_id, hash, place | DROPPED);
}

Fetch carry_over_next(CarryOver *carry, Buffer *record) {
    while (carry->next < carry->length) {
        uint64_t id, place = (uint64_t)carry->next + 1;
        size_t length = read_record(carry, carry->next);
        if (length == 0 || !hash_id(carry->line, length, &id))
            return FETCH_FAILED;
        carry->next += (off_t)length + 1;
        if (index_get(&carry->by_id, id) == place) {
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
    free(carry->line);
}
