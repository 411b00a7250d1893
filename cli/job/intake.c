/* Looks files up in the journal before they are read, and the members of containers after. */
#include "cli/job/intake.h"

#include <stdlib.h>
#include <string.h>

#include "cli/input/documents.h"
#include "cli/input/parts.h"
#include "cli/input/read_ahead.h"

struct Intake {
    Journal *journal;
    bool joins, splits;
    bool needs_text; /* also of documents that are resumed */
    DocumentReader *reader;
    ReadAhead *queue;
    bool input_ended;
    Buffer current; /* Document *: those of one file */
    size_t next, surplus;
};

Intake *intake_open(const Options *options, ExtractReadOptions reading, Journal *journal,
                    bool joins, Error *error) {
    DocumentReader *reader = documents_open(options, error);
    if (!reader)
        return NULL;
    Intake *intake = must(malloc(sizeof *intake));
    *intake = (Intake){journal,        joins,
                       options->split, option_is(options->format, "html"),
                       reader,         .queue = read_ahead_open(options, reading)};
    return intake;
}

static size_t count_of(const Buffer *documents) {
    return documents->length / sizeof(Document *);
}

static void release_from(Buffer *documents, size_t first) {
    for (size_t i = first; i < count_of(documents); i++)
        document_release(((Document **)documents->data)[i]);
    buffer_free(documents);
}

/* A listing is a JSON array of the name and the digest of each member in turn. */
static void write_listing(Document **members, size_t count, Buffer *listing) {
    for (size_t i = 0; i < count; i++) {
        const char *name = members[i]->content.name;
        buffer_add_text(listing, i > 0 ? "," : "[");
        json_write_string(listing, name, strlen(name));
        buffer_printf(listing, ",\"%s\"", members[i]->bytes.data);
    }
    must_push(listing, "]", 1);
}

/* Appends the members of a file's listing. True if the journal has the records of all. */
static bool resume_members(Intake *intake, const Document *file, Buffer *members) {
    Error ignored;
    Arena arena = {0};
    const Json *list = json_read(&arena, file->listing.data, file->listing.length, &ignored);
    bool is_done = list && list->type == JSON_ARRAY && list->count > 0 && list->count % 2 == 0;
    for (size_t i = 0; is_done && i < list->count; i += 2) {
        const Json *name = &list->items[i], *digest = name + 1;
        is_done = name->type == JSON_STRING && digest->type == JSON_STRING;
        Document *member = document_new_member(file, is_done ? name->text : "");
        must_push(members, &member, sizeof(Document *));
        buffer_add_text(&member->bytes, is_done ? digest->text : "");
        is_done = is_done && journal_find(intake->journal, member, &member->resumed);
    }
    arena_free(&arena);
    return is_done;
}

/* Keeps the listing in the file only if all of its members are done. */
static bool find_finished_container(Intake *intake, Document *file) {
    Buffer members = {0};
    bool is_done = journal_find_listing(intake->journal, file->key, &file->listing) &&
                   resume_members(intake, file, &members);
    release_from(&members, 0);
    if (!is_done)
        buffer_free(&file->listing);
    return is_done;
}

static bool needs_no_reading(Intake *intake, Document *file) {
    return !intake->needs_text &&
           (file->resumed.length > 0 || find_finished_container(intake, file));
}

static void admit(Intake *intake, Document *document) {
    bool is_done = journal_find_unchanged(intake->journal, document, &document->resumed) &&
                   needs_no_reading(intake, document);
    if (!is_done) {
        buffer_free(&document->resumed);
        *document->key = '\0';
        document_load(document);
        journal_find(intake->journal, document, &document->resumed);
        is_done = needs_no_reading(intake, document);
    }
    memcpy(document->file_key, document->key, sizeof document->key);
    if (document->error_code)
        *document->stamp = '\0';
    if (is_done) {
        buffer_free(&document->bytes);
        buffer_free(&document->text);
    }
    read_ahead_add(intake->queue, document, !is_done);
}

static bool fetch_file(Intake *intake, bool may_wait) {
    Document *document = NULL;
    Fetch fetch =
        intake->input_ended ? FETCH_END : documents_next(intake->reader, may_wait, &document);
    intake->input_ended = fetch == FETCH_END;
    if (fetch == FETCH_ITEM)
        admit(intake, document);
    return fetch == FETCH_ITEM;
}

void intake_read_ahead(Intake *intake) {
    while (read_ahead_has_room(intake->queue) && fetch_file(intake, false))
        continue;
}

static void prepare_members(Intake *intake) {
    Document **members = (Document **)intake->current.data;
    size_t count = count_of(&intake->current);
    if (intake->joins) {
        members[0] = document_join(members, count);
        intake->current.length = sizeof(Document *);
    } else if (intake->journal) {
        write_listing(members, count, &members[count - 1]->listing);
        for (size_t i = 0; i < count; i++)
            journal_find(intake->journal, members[i], &members[i]->resumed);
    }
}

static bool take_file(Intake *intake, bool may_wait) {
    buffer_truncate(&intake->current, 0);
    intake->next = 0;
    if (!read_ahead_take(intake->queue, may_wait, &intake->current))
        return false;
    if (intake->splits)
        parts_split(&intake->current);
    Document *first = *(Document **)intake->current.data;
    if (first->is_member) {
        prepare_members(intake);
    } else if (first->listing.length > 0) {
        buffer_truncate(&intake->current, 0);
        resume_members(intake, first, &intake->current);
        document_release(first);
    }
    size_t others = count_of(&intake->current) - 1;
    for (size_t i = 0; i < others; i++) /* the last one notes the stamp */
        *((Document **)intake->current.data)[i]->stamp = '\0';
    intake->surplus += others;
    return true;
}

Fetch intake_next(Intake *intake, bool may_wait, Document **document) {
    if (intake->next == count_of(&intake->current)) {
        if (read_ahead_is_empty(intake->queue) && !fetch_file(intake, may_wait))
            return intake->input_ended ? FETCH_END : FETCH_LATER;
        intake_read_ahead(intake);
        if (!take_file(intake, may_wait))
            return FETCH_LATER;
    }
    *document = ((Document **)intake->current.data)[intake->next++];
    return FETCH_ITEM;
}

bool intake_finish(Intake *intake, const Document *document, Error *error) {
    return (document->listing.length == 0 ||
            journal_add_listing(intake->journal, document->file_key, &document->listing, error)) &&
           journal_add_stamp(intake->journal, document, error);
}

size_t intake_surplus(const Intake *intake) {
    return intake->surplus;
}

void intake_close(Intake *intake) {
    release_from(&intake->current, intake->next);
    read_ahead_close(intake->queue);
    documents_close(intake->reader);
    free(intake);
}
