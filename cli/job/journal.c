/* Writes the journal, and finds earlier records in it. */
#include "cli/job/journal.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/json.h"
#include "base/os/clock.h"
#include "base/os/file.h"
#include "cli/common/index.h"
#include "cli/common/signals.h"
#include "cli/common/text.h"
#include "cli/input/documents.h"
#include "cli/job/carry_over.h"
#include "cli/job/settings.h"

#define VERSION "1"

enum {
    HASH_DIGITS = 16,
    KEY_START = HASH_DIGITS + 1,
    KEY_DIGITS = 2 * HASH_DIGITS,
    RECORD_START = KEY_START + KEY_DIGITS + 1,
    SYNC_SECONDS = 10, /* of work that a power cut can cost */
    /* A younger file gets no stamp: it could change again within one tick of its times. */
    SETTLED_SECONDS = 2,
};

static const char header_start[] = "{\"extract_journal\":";
static const char afresh[] = "to start afresh, leave out --resume";
static const char hint[] = "extract: interrupted; to continue, run the command with --resume\n";

struct Journal {
    const ExtractJobOptions *job; /* whose `pages` is settled once the model is loaded */
    Arena arena;
    const char *path;
    FILE *file; /* read through the stream, and written through its descriptor */
    const char *header;
    off_t end;            /* of the last whole line that counts */
    off_t superseded_end; /* without --resume: of the earlier runs' lines, or 0 */
    bool is_writing;
    double synced;
    Index index; /* from keys to the starts of their lines */
    CarryOver carry_over;
    char *line;
    size_t line_capacity;
};

static uint64_t hash_buffer(Buffer *text) {
    return XXH3_64bits(must_data(text), text->length);
}

/* Bounds such as --max-tokens are left out: they change no finished record, and a retry may well
 * raise them. */
static uint64_t hash_options(const Session *session) {
    const Options *options = session->options;
    Buffer text = {0};
    buffer_printf(&text, "%d %d", options->evidence, options->ocr);
    buffer_add_text(&text, options->split ? " split" : "");
    const char *kv_cache = options->server ? session->served.kv_cache : options->kv_cache;
    if (kv_cache && strcmp(kv_cache, "f16") != 0)
        text_write_json(&text, kv_cache);
    text_write_json(&text, options->encoding);
    text_write_json(&text, options->ocr_language);
    settings_write(&text, &session->job);
    const char *served = options->plain ? NULL : session->served.profile_hash;
    buffer_add_text(&text, options->profile ? session->profile.hash : served ? served : "");
    uint64_t hash = hash_buffer(&text);
    buffer_free(&text);
    return hash;
}

static bool make_header(Journal *journal, const Session *session, Error *error) {
    uint64_t model;
    if (!session_model_fingerprint(session, &model, error))
        return false;
    Buffer schema = {0};
    json_compact(&schema, session->schema_text.data, session->schema_text.length);
    journal->header =
        must(arena_printf(&journal->arena,
                          "%s" VERSION ",\"schema\":\"%016" PRIx64 "\",\"model\":\"%016" PRIx64
                          "\",\"options\":\"%016" PRIx64 "\"}\n",
                          header_start, hash_buffer(&schema), model, hash_options(session)));
    buffer_free(&schema);
    return true;
}

/* The length of the next line with its end; 0 where the file ends, or was torn off. */
static size_t read_line(Journal *journal) {
    ssize_t length = getline(&journal->line, &journal->line_capacity, journal->file);
    return length > 0 && journal->line[length - 1] == '\n' ? (size_t)length : 0;
}

static bool check_header(Journal *journal, size_t length, Error *error) {
    static const char *const parts[][2] = {
        {"schema", "another schema"},
        {"model", "another model"},
        {"options",
         "other instructions, examples, checks, profile, or options that change records"},
    };
    const Json *ours = json_read(&journal->arena, journal->header, strlen(journal->header), error);
    const Json *theirs = json_read(&journal->arena, journal->line, length, error);
    const Json *version = json_get(theirs, "extract_journal");
    if (!version || version->type != JSON_NUMBER)
        return fail(error, "%s is damaged; %s", journal->path, afresh);
    if (strcmp(version->text, VERSION) != 0)
        return fail(error,
                    "%s has format version %s; resume with the extract that wrote it, or, %s",
                    journal->path, version->text, afresh);
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (!json_is_text(json_get(theirs, parts[i][0]), json_get(ours, parts[i][0])->text))
            return fail(error, "cannot resume: the earlier run had %s; go back to that, or, %s",
                        parts[i][1], afresh);
    return true;
}

static void write_checksum(char digits[HASH_DIGITS + 1], const char *line, size_t length) {
    snprintf(digits, HASH_DIGITS + 1, "%016" PRIx64,
             XXH3_64bits(line + KEY_START, length - KEY_START));
}

static bool is_intact(const char *line, size_t length) {
    char digits[HASH_DIGITS + 1];
    if (length <= RECORD_START)
        return false;
    write_checksum(digits, line, length);
    return memcmp(digits, line, HASH_DIGITS) == 0;
}

/* A damaged line is skipped, so its document is done again. */
static bool build_index(Journal *journal, off_t start) {
    journal->end = start;
    for (size_t length; (length = read_line(journal)) > 0; journal->end += (off_t)length) {
        const char *line = journal->line;
        if (is_intact(line, length) &&
            !(index_put(&journal->index, XXH3_64bits(line + KEY_START, KEY_DIGITS),
                        (uint64_t)journal->end) &&
              carry_over_add(&journal->carry_over, line + RECORD_START, length - RECORD_START - 1)))
            return false;
    }
    return !ferror(journal->file);
}

static Status load_earlier_records(Journal *journal, const Output *output, Error *error) {
    size_t length = read_line(journal);
    const Earlier *earlier = &output->earlier;
    if (length > 0 && !check_header(journal, length, error))
        return STATUS_USAGE;
    if (length == 0 && earlier->has_results && !earlier->is_json) {
        error_set(error, "cannot resume: %s has no journal, and its results would be lost; %s",
                  output->path, afresh);
        return STATUS_USAGE;
    }
    if (length == 0 && output->open.identity.st_size > 0)
        note("%s has no journal, so every document is done again", output->path);
    if ((!earlier->is_json || carry_over_add_file(&journal->carry_over, output->real_path)) &&
        build_index(journal, (off_t)length))
        return STATUS_OK;
    error_set(error, "cannot read the earlier records of %s: %s; check it, and TMPDIR",
              output->path, strerror(errno));
    return STATUS_SYSTEM;
}

/* Keeps the earlier runs' lines until their output is replaced. */
static void keep_until_replaced(Journal *journal) {
    size_t length = read_line(journal);
    if (length == 0 || strcmp(journal->line, journal->header) != 0)
        return;
    for (; length > 0; length = read_line(journal))
        journal->end += (off_t)length;
    journal->superseded_end = journal->end;
}

/* A power cut can leave a part of the header, or zeros in its place. */
static bool is_journal(int file) {
    char start[sizeof header_start] = "";
    return pread(file, start, sizeof start - 1, 0) >= 0 &&
           strncmp(start, header_start, strlen(start)) == 0;
}

Status journal_open(Journal **opened, const Output *output, const Session *session) {
    if (!output->journal_path)
        return STATUS_OK;
    if (!is_journal(output->journal_file)) {
        note("%s is no journal; move it away, or choose another output", output->journal_path);
        return STATUS_USAGE;
    }
    Error error;
    Journal *journal = *opened = must(calloc(1, sizeof *journal));
    journal->job = &session->job;
    journal->path = output->journal_path;
    journal->synced = clock_now();
    size_t folder_length = (size_t)(strrchr(output->real_path, '/') + 1 - output->real_path);
    journal->carry_over.rules =
        (IdRules){documents_are_rows(session->options),
                  must(arena_copy(&journal->arena, output->real_path, folder_length))};
    int file = fcntl(output->journal_file, F_DUPFD_CLOEXEC, 3);
    if (file < 0) {
        note("cannot use the journal %s: %s", journal->path, strerror(errno));
        return STATUS_SYSTEM;
    }
    journal->file = must(fdopen(file, "r"));
    lseek(file, 0, SEEK_SET);
    fchmod(file, output->mode | S_IRUSR | S_IWUSR);
    if (!make_header(journal, session, &error))
        return stop(STATUS_SYSTEM, &error);
    if (!session->options->resume && output->earlier.has_results)
        keep_until_replaced(journal);
    Status status =
        session->options->resume ? load_earlier_records(journal, output, &error) : STATUS_OK;
    return status == STATUS_OK ? status : stop(status, &error);
}

static void write_hash(char key[KEY_DIGITS + 1], const void *bytes, size_t length, uint64_t seed) {
    XXH128_hash_t hash = XXH3_128bits_withSeed(bytes, length, seed);
    snprintf(key, KEY_DIGITS + 1, "%016" PRIx64 "%016" PRIx64, hash.high64, hash.low64);
}

/* A file that may hold scans has another record once the model sees them. A member's digest tells
 * that by itself. */
static void write_key(const Journal *journal, char key[KEY_DIGITS + 1], const Document *document,
                      const char *id, size_t id_length) {
    const Buffer *content = document->bytes.length > 0 ? &document->bytes : &document->text;
    bool may_be_seen = journal->job->pages == EXTRACT_PAGES_SCANS && document->bytes.length > 0 &&
                       !extract_is_plain_text(content->data, content->length);
    write_hash(key, content->data, content->length, XXH3_64bits(id, id_length) + may_be_seen);
}

/* Appends the earlier record, with the id as this run spells it. */
static bool copy_record(const char *earlier, size_t length, const Document *document,
                        Buffer *record) {
    RecordParts parts;
    if (!record_split(earlier, length, &parts))
        return false;
    must_push(record, earlier, (size_t)(parts.id - earlier));
    must_push(record, document->id.data, document->id.length);
    must_push(record, parts.rest, parts.rest_length);
    return true;
}

/* Reads the line with that key. Gives the length of its record, or 0. */
static size_t read_by_key(Journal *journal, const char *key) {
    off_t offset = (off_t)index_get(&journal->index, XXH3_64bits(key, KEY_DIGITS));
    if (offset == 0 || fseeko(journal->file, offset, SEEK_SET) != 0)
        return 0;
    size_t length = read_line(journal);
    bool is_found =
        is_intact(journal->line, length) && memcmp(journal->line + KEY_START, key, KEY_DIGITS) == 0;
    return is_found ? length - RECORD_START - 1 : 0;
}

static bool find_by_key(Journal *journal, const char *key, const Document *document,
                        Buffer *record) {
    size_t length = read_by_key(journal, key);
    return length > 0 && copy_record(journal->line + RECORD_START, length, document, record);
}

static bool find_by_id(Journal *journal, const Document *document, Buffer *record) {
    Buffer earlier = {0};
    bool found = carry_over_find(&journal->carry_over, &document->id, &earlier) &&
                 copy_record(earlier.data, earlier.length, document, record);
    buffer_free(&earlier);
    return found;
}

/* A key depends on the id's text, and an earlier run may have spelled the path otherwise. */
static bool find_by_earlier_id(Journal *journal, Document *document, Buffer *record) {
    Buffer earlier = {0};
    RecordParts parts;
    char key[KEY_DIGITS + 1];
    bool found = carry_over_find(&journal->carry_over, &document->id, &earlier) &&
                 record_split(earlier.data, earlier.length, &parts);
    if (found)
        write_key(journal, key, document, parts.id, parts.id_length);
    buffer_free(&earlier);
    found = found && find_by_key(journal, key, document, record);
    if (found)
        memcpy(document->key, key, sizeof key);
    return found;
}

static bool write_stamp(const Journal *journal, Document *file) {
    FileInfo info;
    int64_t settled = clock_unix_seconds() - SETTLED_SECONDS;
    if (option_is(file->path, "-") || !file_info_by_path(file->path, &info) || !info.is_regular ||
        info.bytes == 0 || info.modified >= settled || info.changed >= settled)
        return false;
    const uint64_t facts[] = {info.bytes,
                              info.inode,
                              (uint64_t)info.changed,
                              (uint64_t)info.modified,
                              (uint64_t)info.modified_nanoseconds,
                              journal->job->pages};
    write_hash(file->stamp, facts, sizeof facts, XXH3_64bits(file->id.data, file->id.length));
    file->stamp[0] = 'S';
    return true;
}

bool journal_find_unchanged(Journal *journal, Document *file, Buffer *record) {
    if (!journal || !file->path || !write_stamp(journal, file) ||
        read_by_key(journal, file->stamp) != KEY_DIGITS)
        return false;
    memcpy(file->key, journal->line + RECORD_START, KEY_DIGITS);
    find_by_key(journal, file->key, file, record);
    return true;
}

bool journal_find(Journal *journal, Document *document, Buffer *record) {
    if (!journal)
        return false;
    if (document->error_code)
        return document->is_gone && find_by_id(journal, document, record);
    write_key(journal, document->key, document, document->id.data, document->id.length);
    return find_by_key(journal, document->key, document, record) ||
           find_by_earlier_id(journal, document, record);
}

bool journal_find_fallback(Journal *journal, const Document *document, Buffer *record) {
    bool is_unread = !*document->key && option_is(document->error_code, "unreadable");
    return journal && (is_unread || carry_over_is_from_file(&journal->carry_over, &document->id)) &&
           find_by_id(journal, document, record);
}

/* Nothing changes before the first record, so a run that fails at its start loses nothing. */
static bool start_writing(Journal *journal) {
    if (journal->is_writing)
        return true;
    journal->is_writing = true;
    signals_keep(journal->path);
    signals_set_message(hint);
    int file = fileno(journal->file);
    return ftruncate(file, journal->end) == 0 &&
           (journal->end > 0 || write_all(file, journal->header, strlen(journal->header)));
}

static bool sync_periodically(Journal *journal) {
    if (clock_now() - journal->synced < SYNC_SECONDS)
        return true;
    journal->synced = clock_now();
    return fdatasync(fileno(journal->file)) == 0;
}

static bool add_line(Journal *journal, const char *key, const char *text, Error *error) {
    Buffer line = {0};
    buffer_printf(&line, "%*s %s %s\n", HASH_DIGITS, "", key, text);
    char checksum[HASH_DIGITS + 1];
    write_checksum(checksum, must_data(&line), line.length);
    memcpy(line.data, checksum, HASH_DIGITS);
    bool written =
        (start_writing(journal) && write_all(fileno(journal->file), line.data, line.length) &&
         sync_periodically(journal)) ||
        fail(error, "cannot write to %s: %s; once that is mended, continue with --resume",
             journal->path, strerror(errno));
    buffer_free(&line);
    return written;
}

static bool add_line_once(Journal *journal, const char *key, const char *text, Error *error) {
    size_t length = strlen(text);
    return (read_by_key(journal, key) == length &&
            memcmp(journal->line + RECORD_START, text, length) == 0) ||
           add_line(journal, key, text, error);
}

bool journal_add(Journal *journal, const Document *document, const Buffer *record, Error *error) {
    return !journal || add_line(journal, document->key, record->data, error);
}

bool journal_add_stamp(Journal *journal, const Document *document, Error *error) {
    return !*document->stamp || add_line_once(journal, document->stamp, document->file_key, error);
}

static void write_listing_key(char listing_key[KEY_DIGITS + 1], const char *key) {
    snprintf(listing_key, KEY_DIGITS + 1, "L%.*s", KEY_DIGITS - 1, key + 1);
}

bool journal_find_listing(Journal *journal, const char *key, Buffer *listing) {
    if (!journal || !*key)
        return false;
    char listing_key[KEY_DIGITS + 1];
    write_listing_key(listing_key, key);
    size_t length = read_by_key(journal, listing_key);
    return length > 0 && buffer_add(listing, journal->line + RECORD_START, length);
}

bool journal_add_listing(Journal *journal, const char *key, const Buffer *listing, Error *error) {
    char listing_key[KEY_DIGITS + 1];
    write_listing_key(listing_key, key);
    return add_line_once(journal, listing_key, listing->data, error);
}

bool journal_mark_seen(Journal *journal, const Document *document, const Buffer *record,
                       Error *error) {
    return !journal || carry_over_drop(&journal->carry_over, &document->id, record) ||
           fail(error, "cannot write to a temporary file: %s; check TMPDIR", strerror(errno));
}

Fetch journal_next_unseen(Journal *journal, Buffer *record, Error *error) {
    Fetch fetch = journal ? carry_over_next(&journal->carry_over, record) : FETCH_END;
    if (fetch == FETCH_FAILED)
        error_set(error, "cannot read a temporary file: %s; check TMPDIR", strerror(errno));
    return fetch;
}

/* A failure leaves damaged or earlier lines, which a later run tolerates. */
void journal_drop_superseded(Journal *journal) {
    if (!journal || journal->superseded_end == 0)
        return;
    int file = fileno(journal->file);
    if (fcntl(file, F_SETFL, 0) != 0) /* pwrite cannot go back under O_APPEND */
        return;
    char chunk[1 << 16];
    off_t from = journal->superseded_end, to = (off_t)strlen(journal->header);
    ssize_t length;
    for (; (length = pread(file, chunk, sizeof chunk, from)) > 0; from += length, to += length)
        if (pwrite(file, chunk, (size_t)length, to) != length)
            return;
    if (length == 0)
        (void)!ftruncate(file, to);
}

void journal_close(Journal *journal, bool remove) {
    if (!journal)
        return;
    if (remove && journal->is_writing)
        unlink(journal->path);
    if (journal->file)
        fclose(journal->file);
    carry_over_close(&journal->carry_over);
    index_close(&journal->index);
    free(journal->line);
    arena_free(&journal->arena);
    free(journal);
}
