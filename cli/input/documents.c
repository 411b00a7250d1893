/* Makes documents of files, JSONL lines and CSV rows. */
#include "cli/input/documents.h"

#include <errno.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

#include "cli/common/index.h"
#include "cli/common/text.h"
#include "cli/input/paths.h"
#include "cli/input/text/table.h"

static const char array_remedy[] = "put each row on a line, as jq -c '.[]' does";

struct DocumentReader {
    const Options *options;
    const char *id_key, *text_key;
    Paths *paths;
    size_t position; /* of the next document among those of all shards, from 0 */
    Index row_ids;   /* to the line of the first row with each */
    /* The file of rows that is open. */
    const char *path;
    Stream *lines;
    Table *table;
    size_t id_column, text_column;
};

bool documents_are_rows(const Options *options) {
    return options->input && !option_is(options->input, "text");
}

bool documents_check_options(const Options *options, Error *error) {
    if ((options->id_column || options->text_column) && !documents_are_rows(options))
        return fail(error, "--id-column and --text-column need --input jsonl or --input csv");
    if (options->ocr_language && options->ocr == SWITCH_OFF)
        return fail(error, "--ocr-language cannot be used with --no-ocr");
    if ((options->ocr == SWITCH_ON || options->ocr_language) && documents_are_rows(options))
        return fail(error, "--ocr reads files, and cannot be used with --input %s", options->input);
    if (options->pages && !option_is(options->pages, "text") && documents_are_rows(options))
        return fail(error, "--pages %s reads files, and cannot be used with --input %s",
                    options->pages, options->input);
    const char *list = options->files_from;
    if (list && !option_is(list, "-") && access(list, R_OK) != 0)
        return fail(error, "--files-from %s: %s", list, strerror(errno));
    return !options->encoding || encoding_is_known(options->encoding, error);
}

DocumentReader *documents_open(const Options *options, Error *error) {
    Paths *paths = paths_open(options, error);
    if (!paths)
        return NULL;
    DocumentReader *reader = must(calloc(1, sizeof *reader));
    reader->options = options;
    reader->id_key = options->id_column ? options->id_column : "id";
    reader->text_key = options->text_column ? options->text_column : "text";
    reader->paths = paths;
    return reader;
}

static void close_rows(DocumentReader *reader) {
    stream_close(reader->lines);
    table_close(reader->table);
    reader->lines = NULL;
    reader->table = NULL;
}

void documents_close(DocumentReader *reader) {
    close_rows(reader);
    paths_close(reader->paths);
    index_close(&reader->row_ids);
    free(reader);
}

static bool open_rows(DocumentReader *reader, Error *error) {
    Stream *stream = stream_open(reader->path, reader->options->encoding, error);
    if (!stream || option_is(reader->options->input, "jsonl")) {
        reader->lines = stream;
        return stream;
    }
    reader->table = table_open(stream, reader->text_key, error);
    if (!reader->table) {
        if (strstr(error->message, "no header"))
            error_set(error, "%s; name the documents' column with --text-column", error->message);
        return false;
    }
    reader->text_column = table_find_column(reader->table, reader->text_key);
    reader->id_column = table_find_column(reader->table, reader->id_key);
    if (reader->id_column == SIZE_MAX && reader->options->id_column)
        return fail(error, "no column is named '%s'; check --id-column", reader->id_key);
    return true;
}

/* A row without an id of its own is known as "file:line". */
static Document *new_row(const DocumentReader *reader, size_t line) {
    Buffer name = {0};
    buffer_printf(&name, "%s:%zu", reader->path, line);
    Document *document = document_new(must_data(&name));
    buffer_free(&name);
    return document;
}

/* A row that repeats an id fails under its file and line, so that its record cannot be taken for
 * the first one's. The number 7 and the string "7" are one id. */
static void check_row_id(DocumentReader *reader, size_t line, Document **document) {
    const Buffer *id = &(*document)->id;
    size_t quotes = id->data[0] == '"';
    uint64_t key = XXH3_64bits(id->data + quotes, id->length - 2 * quotes);
    size_t first_line = index_get(&reader->row_ids, key);
    if (first_line > 0) {
        Document *repeat = new_row(reader, line);
        repeat->error_code = "duplicate_id";
        error_set(&repeat->error,
                  "line %zu repeats the id %s, first seen on line %zu of this or an earlier file; "
                  "make the ids unique, or choose others with --id-column",
                  line, id->data, first_line);
        document_release(*document);
        *document = repeat;
    } else if (!index_put(&reader->row_ids, key, line)) {
        (*document)->error_code = "unreadable";
        error_set(&(*document)->error, "cannot keep its id in a temporary file: %s; check TMPDIR",
                  strerror(errno));
    }
}

static void set_row_text(Document *document, const char *text, size_t length, size_t line) {
    if (text_is_blank(text, length)) {
        document->error_code = "empty";
        error_set(&document->error, "the text on line %zu is empty", line);
    } else {
        buffer_add(&document->text, text, length);
    }
}

static bool read_json_row(const DocumentReader *reader, const Json *row, size_t line,
                          Document *document) {
    if (row->type == JSON_ARRAY)
        return fail(&document->error, "line %zu is a JSON array; %s", line, array_remedy);
    const Json *id = json_get(row, reader->id_key), *text = json_get(row, reader->text_key);
    if (id && (id->type == JSON_STRING || id->type == JSON_NUMBER)) {
        buffer_truncate(&document->id, 0);
        json_write(&document->id, id);
    } else if ((id && id->type != JSON_NULL) || reader->options->id_column) {
        return fail(&document->error,
                    "line %zu has no string or number under '%s'; see --id-column", line,
                    reader->id_key);
    }
    if (!text || (text->type != JSON_STRING && text->type != JSON_NULL))
        return fail(&document->error,
                    "line %zu has no string under '%s'; name the key with --text-column", line,
                    reader->text_key);
    set_row_text(document, text->text, text->type == JSON_NULL ? 0 : text->length, line);
    return true;
}

static Fetch next_json_row(DocumentReader *reader, bool may_wait, Document **document,
                           Error *error) {
    Line line;
    Fetch fetch;
    do
        fetch = stream_line(reader->lines, may_wait, &line, error);
    while (fetch == FETCH_ITEM && text_is_blank(line.text, line.length));
    if (fetch != FETCH_ITEM)
        return fetch;
    if (line.number == 1 && line.text[0] == '[' && strspn(line.text, "[{ \t\r\n") >= line.length) {
        error_set(error, "the file is one JSON array; %s", array_remedy);
        return FETCH_FAILED;
    }
    *document = new_row(reader, line.number);
    Arena arena = {0};
    const Json *row = line_as_json(&arena, &line, &(*document)->error);
    if (!row || !read_json_row(reader, row, line.number, *document))
        (*document)->error_code = "unreadable";
    const Json *id = json_get(row, reader->id_key);
    if (id && (id->type == JSON_STRING || id->type == JSON_NUMBER))
        check_row_id(reader, line.number, document);
    arena_free(&arena);
    return FETCH_ITEM;
}

static Fetch next_csv_row(DocumentReader *reader, bool may_wait, Document **document,
                          Error *error) {
    TableRow row;
    Fetch fetch = table_next(reader->table, may_wait, &row, error);
    if (fetch != FETCH_ITEM)
        return fetch;
    const char *id = table_cell(reader->table, reader->id_column);
    const char *text = table_cell(reader->table, reader->text_column);
    *document = *id ? document_new(id) : new_row(reader, row.line);
    if (row.problem || row.cut) {
        (*document)->error_code = "unreadable";
        error_set(&(*document)->error, "%s", row.problem ? row.problem : row.cut);
    } else {
        set_row_text(*document, text, strlen(text), row.line);
    }
    if (*id && !row.problem && !row.cut)
        check_row_id(reader, row.line, document);
    return FETCH_ITEM;
}

/* FETCH_FAILED is about the whole file at reader->path. */
static Fetch next_document(DocumentReader *reader, bool may_wait, Document **document,
                           Error *error) {
    for (;;) {
        Fetch fetch = reader->lines   ? next_json_row(reader, may_wait, document, error)
                      : reader->table ? next_csv_row(reader, may_wait, document, error)
                                      : FETCH_END;
        if (fetch != FETCH_END)
            return fetch;
        close_rows(reader);
        fetch = paths_next(reader->paths, may_wait, &reader->path, error);
        if (fetch != FETCH_ITEM)
            return fetch;
        if (!documents_are_rows(reader->options)) {
            *document = document_new_file(reader->path);
            return FETCH_ITEM;
        }
        if (!open_rows(reader, error))
            return FETCH_FAILED;
    }
}

static Fetch next_of_any_shard(DocumentReader *reader, bool may_wait, Document **document) {
    Error error;
    Fetch fetch = next_document(reader, may_wait, document, &error);
    if (fetch != FETCH_FAILED)
        return fetch;
    close_rows(reader);
    *document = document_new(reader->path);
    (*document)->error_code = "unreadable";
    (*document)->error = error;
    return FETCH_ITEM;
}

Fetch documents_next(DocumentReader *reader, bool may_wait, Document **document) {
    Shard shard = reader->options->shard;
    for (;;) {
        bool ours =
            !shard.count || reader->position % (size_t)shard.count + 1 == (size_t)shard.index;
        Fetch fetch = next_of_any_shard(reader, may_wait, document);
        reader->position += fetch == FETCH_ITEM;
        if (ours || fetch != FETCH_ITEM)
            return fetch;
        document_release(*document);
    }
}

bool documents_skip(DocumentReader *reader) {
    Document *document = NULL;
    if (documents_next(reader, true, &document) != FETCH_ITEM)
        return false;
    document_release(document);
    return true;
}
