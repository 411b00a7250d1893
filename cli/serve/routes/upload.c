/* Reads an upload in a process of its own, while the connection's thread watches the client. */
#include "cli/serve/routes/upload.h"

#include <string.h>

#include "base/os/thread.h"
#include "cli/common/text.h"
#include "cli/serve/routes/routes.h"

enum { POLL_MILLISECONDS = 5 };

static bool write_member(Call *call, FormPart *part, Buffer *file) {
    Buffer *body = &call->body, *value = &part->value;
    Error error;
    text_write_json(body, part->name);
    buffer_add_text(body, ":");
    if (strcmp(part->name, "file") == 0) {
        text_write_json(body, part->file_name && *part->file_name ? part->file_name : "-");
        *file = *value;
        *value = (Buffer){0};
    } else if (body->length + value->length > MAX_BODY_BYTES) {
        return call_refuse(call, 413, "too_long",
                           "the form's parts other than 'file' are over the server's limit of %d "
                           "MiB; send the document as 'file'",
                           MAX_BODY_BYTES >> 20);
    } else if (!extract_key_takes_json(part->name)) {
        json_write_string(body, must_data(value), value->length);
    } else if (!request_copy_json(body, must_data(value), value->length, &error)) {
        return call_refuse(call, 400, "invalid_request", "'%s' is not JSON that can be read: %s",
                           part->name, error.message);
    }
    return true;
}

bool upload_take_form(Call *call, Buffer *file) {
    Form *form = call->form;
    if (!form_finish(form))
        return call_refuse(call, 400, "invalid_request",
                           "the body is no whole multipart form of at most %d parts",
                           MAX_FORM_PARTS);
    buffer_add_text(&call->body, "{");
    for (size_t i = 0; i < form->count; i++) {
        for (size_t earlier = 0; earlier < i; earlier++)
            if (strcmp(form->parts[earlier].name, form->parts[i].name) == 0)
                return call_refuse(call, 400, "invalid_request",
                                   "the form has '%s' twice; send one file a request, or a zip",
                                   form->parts[i].name);
        buffer_add_text(&call->body, i > 0 ? "," : "");
        if (!write_member(call, &form->parts[i], file))
            return false;
    }
    buffer_add_text(&call->body, "}");
    form_free(form);
    call->form = NULL;
    return true;
}

typedef struct {
    void (*work)(void *context);
    void *context;
    atomic_bool is_done;
} Task;

static void *run_task(void *argument) {
    Task *task = argument;
    task->work(task->context);
    task->is_done = true;
    return NULL;
}

/* Waits for a moment. */
static bool is_still_wanted(Call *call, bool ends_on_stop) {
    if (call_client_leaves(call, POLL_MILLISECONDS))
        return false;
    return !(ends_on_stop && inference_state(call->server->inference).is_closing) ||
           call_refuse_busy(call, "is stopping");
}

/* The calls that use or await a reader are listed in the order of their arrival. */
static bool has_turn(Call *call) {
    Server *server = call->server;
    mutex_lock(&server->readers_lock);
    size_t ahead = 0;
    for (const Call *other = server->reader_queue; other != call; other = other->next_for_reader)
        ahead++;
    mutex_unlock(&server->readers_lock);
    return ahead < MAX_READERS;
}

static bool join_queue(Call *call) {
    Server *server = call->server;
    mutex_lock(&server->readers_lock);
    Call **end = &server->reader_queue;
    while (*end)
        end = &(*end)->next_for_reader;
    bool has_room = server->reading < MAX_UPLOADS;
    if (has_room) {
        *end = call;
        server->reading++;
    }
    mutex_unlock(&server->readers_lock);
    return has_room || call_refuse_busy(call, "is reading too many files");
}

static void leave_queue(Call *call) {
    Server *server = call->server;
    mutex_lock(&server->readers_lock);
    Call **link = &server->reader_queue;
    while (*link != call)
        link = &(*link)->next_for_reader;
    *link = call->next_for_reader;
    call->next_for_reader = NULL;
    server->reading--;
    mutex_unlock(&server->readers_lock);
}

bool upload_run(Call *call, ExtractReader *reader, void (*work)(void *context), void *context,
                bool ends_on_stop) {
    if (!join_queue(call))
        return false;
    bool is_wanted = true;
    while (is_wanted && !has_turn(call))
        is_wanted = is_still_wanted(call, ends_on_stop);
    Task task = {work, context, false};
    Thread thread;
    if (is_wanted && thread_start(&thread, run_task, &task)) {
        while (is_wanted && !task.is_done)
            is_wanted = is_still_wanted(call, ends_on_stop);
        if (!is_wanted)
            extract_reader_cancel(reader);
        thread_join(thread);
    } else if (is_wanted) {
        is_wanted = call_refuse_busy(call, "cannot start a thread");
    }
    extract_reader_close(reader);
    leave_queue(call);
    return is_wanted;
}

typedef struct {
    ExtractReader *reader;
    const ExtractReadOptions *options;
    Buffer *bytes;
    ExtractFile *file;
} Reading;

static void read_file(void *context) {
    Reading *reading = context;
    Error error;
    reading->file = must(extract_reader_read(reading->reader, must_data(reading->bytes),
                                             reading->bytes->length, reading->options, &error));
}

/* Of the copies that are kept until the response: as read, as a Document and for the model. */
static size_t bytes_held_for(const ExtractFile *file) {
    size_t sum = 0;
    for (size_t i = 0; i < file->count; i++) {
        const ExtractDocument *document = file->documents[i];
        sum += 3 * document->length +
               2 * (document->word_count * sizeof(ExtractWord) + document->invoice_length);
    }
    return sum;
}

static bool has_room_for(Call *call, const ExtractFile *file) {
    if (file->count > MAX_UPLOAD_DOCUMENTS)
        return call_refuse(call, 413, "too_long",
                           "the file holds %zu documents, and the server's limit is %d; split it, "
                           "or run 'extract --server' on it",
                           file->count, MAX_UPLOAD_DOCUMENTS);
    return call_hold(call, bytes_held_for(file));
}

static void limit_text(Document *document) {
    if (document->text.length <= MAX_BODY_BYTES)
        return;
    document->error_code = "too_long";
    error_set(&document->error, "the text is over the server's limit of %d MiB; split the document",
              MAX_BODY_BYTES >> 20);
}

bool upload_read(Call *call, Buffer *file) {
    Request *request = &call->request;
    Error error;
    Reading reading = {must(extract_reader_open(&error)), &request->reading, file, NULL};
    if (!upload_run(call, reading.reader, read_file, &reading, true) ||
        !has_room_for(call, reading.file)) {
        extract_file_free(reading.file);
        return false;
    }
    Document *loaded = document_new("");
    buffer_truncate(&loaded->id, 0);
    must_push(&loaded->id, request->document->id.data, request->document->id.length);
    loaded->bytes = *file;
    *file = (Buffer){0};
    document_split(loaded, reading.file, &(Options){.format = request->is_html ? "html" : NULL},
                   &request->uploaded);
    for (size_t i = 0; i < request_document_count(request); i++)
        limit_text(request_document(request, i));
    return true;
}
