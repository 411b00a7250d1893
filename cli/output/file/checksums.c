/* Reads, checks and extends the checksums of an output file. */
#include "cli/output/file/checksums.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

#include "cli/common/io.h"
#include "cli/output/file/earlier.h"

enum {
    HASH_DIGITS = 16,
    /* The history starts afresh beyond this many hashes, plus so many versions of the file. */
    MAX_SPARE_HASHES = 1 << 16,
    MAX_VERSIONS = 4,
};

static const char header[] = "extract checksums 1\n", end[] = "end\n";

uint64_t hash_file(int file) {
    char chunk[1 << 16];
    uint64_t hash = 0;
    ssize_t length;
    for (off_t at = 0; (length = pread(file, chunk, sizeof chunk, at)) > 0; at += length)
        hash = XXH3_64bits_withSeed(chunk, (size_t)length, hash + 1);
    return length == 0 ? hash : 0;
}

uint64_t hash_file_at(const char *path) {
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return 0;
    uint64_t hash = hash_file(file);
    close(file);
    return hash;
}

/* False if the file is something else, or cannot be read. */
static bool read_hashes(Checksums *checksums, FILE *file) {
    char line[sizeof header];
    if (!fgets(line, sizeof line, file))
        return !ferror(file);
    if (strcmp(line, header) != 0)
        return !*line; /* a power cut can leave zeros */
    checksums->length = (off_t)strlen(header);
    while (fgets(line, sizeof line, file)) {
        char *rest;
        uint64_t hash = strtoull(line, &rest, 16);
        checksums->has_end = strcmp(line, end) == 0;
        if (rest != line + HASH_DIGITS || *rest != '\n')
            break;
        if (!index_put(&checksums->known, hash, 1))
            return false;
        checksums->length += HASH_DIGITS + 1;
    }
    return !ferror(file);
}

void checksums_open(Checksums *checksums, const char *real_path, mode_t mode, Arena *arena) {
    const char *path = hidden_path(real_path, arena, "checksums");
    FILE *file = fopen(path, "re");
    if (file ? read_hashes(checksums, file) : errno == ENOENT)
        checksums->path = path;
    checksums->mode = mode | S_IRUSR | S_IWUSR;
    if (file)
        fclose(file);
}

/* 0 for a line without content. */
static uint64_t hash_line(const char *line, size_t length) {
    length = earlier_record_length(line, length);
    return length > 0 ? XXH3_64bits(line, length) : 0;
}

/* An editor may drop the last line end, but leaves a record's closing brace. */
static bool is_torn(const char *line, size_t length) {
    return line[length - 1] != '\n' && line[length - 1] != '}';
}

Verification checksums_verify(Checksums *checksums, const char *real_path) {
    FILE *file = checksums->path && checksums->length > 0 ? fopen(real_path, "re") : NULL;
    if (!file)
        return CONTENT_UNVERIFIED;
    Verification result = CONTENT_VERIFIED;
    char *line = NULL;
    size_t capacity = 0;
    for (ssize_t length;
         result == CONTENT_VERIFIED && (length = getline(&line, &capacity, file)) > 0;) {
        uint64_t hash = hash_line(line, (size_t)length);
        checksums->lines++;
        if (hash && !index_get(&checksums->known, hash))
            result = is_torn(line, (size_t)length) ? CONTENT_UNVERIFIED : CONTENT_EDITED;
    }
    /* Without their end, a power cut may have left the checksums behind the output. */
    if (ferror(file) ||
        (result == CONTENT_EDITED &&
         (!checksums->has_end || index_get(&checksums->known, hash_file(fileno(file))))))
        result = CONTENT_UNVERIFIED;
    free(line);
    fclose(file);
    return result;
}

static void abandon(Checksums *checksums) {
    unlink(checksums->path);
    checksums->path = NULL;
}

static bool start_writing(Checksums *checksums) {
    if (checksums->is_writing)
        return true;
    checksums->file = open(checksums->path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | O_NOFOLLOW,
                           checksums->mode);
    checksums->is_writing = checksums->file >= 0;
    if (!checksums->is_writing)
        return false;
    fchmod(checksums->file, checksums->mode);
    if (checksums->known.count > MAX_SPARE_HASHES + MAX_VERSIONS * checksums->lines) {
        index_close(&checksums->known);
        checksums->length = 0;
    }
    /* The old end must be gone from the disk before the output changes. */
    return ftruncate(checksums->file, checksums->length) == 0 &&
           (checksums->length > 0 || write_all(checksums->file, header, strlen(header))) &&
           (!checksums->has_end || fdatasync(checksums->file) == 0);
}

static void add_hash(Checksums *checksums, uint64_t hash) {
    if (!checksums->path || !hash)
        return;
    char line[HASH_DIGITS + 2];
    snprintf(line, sizeof line, "%016" PRIx64 "\n", hash);
    if (!start_writing(checksums) ||
        (!index_get(&checksums->known, hash) && !(index_put(&checksums->known, hash, 1) &&
                                                  write_all(checksums->file, line, strlen(line)))))
        abandon(checksums);
}

void checksums_add(Checksums *checksums, const char *text, size_t length) {
    for (const char *line = text, *next; checksums->path && line < text + length; line = next) {
        const char *line_end = memchr(line, '\n', (size_t)(text + length - line));
        next = line_end ? line_end + 1 : text + length;
        add_hash(checksums, hash_line(line, (size_t)(next - line)));
    }
}

void checksums_add_file(Checksums *checksums, int file) {
    if (!checksums->path)
        return;
    int copy = fcntl(file, F_DUPFD_CLOEXEC, 3);
    if (copy < 0) {
        abandon(checksums);
        return;
    }
    FILE *stream = must(fdopen(copy, "r"));
    rewind(stream);
    char *line = NULL;
    size_t capacity = 0;
    for (ssize_t length; (length = getline(&line, &capacity, stream)) > 0;)
        add_hash(checksums, hash_line(line, (size_t)length));
    if (checksums->path && ferror(stream))
        abandon(checksums);
    free(line);
    fclose(stream);
}

void checksums_add_unverified(Checksums *checksums, uint64_t hash) {
    add_hash(checksums, hash);
}

void checksums_close(Checksums *checksums) {
    if (checksums->is_writing) {
        (void)write_all(checksums->file, end, strlen(end));
        close(checksums->file);
    }
    index_close(&checksums->known);
}
