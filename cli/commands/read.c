/* `extract read`: the text that the model would be given. */
#include <string.h>

#include "cli/commands/commands.h"
#include "cli/input/documents.h"
#include "cli/job/intake.h"
#include "cli/output/reading.h"

/* A heading is left out only for the one document of the one file that was named. */
static bool is_alone(const Options *options, const Document *document, const char *id) {
    return !document->is_member && !options->files_from &&
           (options->argument_count == 0 ||
            (options->argument_count == 1 && option_is(id, options->arguments[0])));
}

static void write_text(Buffer *out, const Options *options, const Document *document,
                       const char *id, bool is_first) {
    if (!is_alone(options, document, id)) {
        buffer_add_text(out, is_first ? "==> " : "\n==> ");
        for (const char *at = id; *at; at++)
            buffer_add(out, (unsigned char)*at < ' ' ? "?" : at, 1);
        buffer_add_text(out, " <==\n");
    }
    buffer_add(out, document->text.data, document->text.length);
    if (document->text.length > 0 && document->text.data[document->text.length - 1] != '\n')
        buffer_add_text(out, "\n");
}

static Status print_document(const Options *options, const Document *document, bool is_first) {
    Error error;
    Arena arena = {0};
    Buffer out = {0};
    const Json *id =
        must((void *)json_read(&arena, document->id.data, document->id.length, &error));
    if (option_is(options->format, "json")) {
        reading_write(&out, document);
        buffer_add_text(&out, "\n");
    } else {
        write_text(&out, options, document, id->text, is_first);
        for (size_t i = 0; i < document->content.warning_count; i++)
            note("%s: warning: %s: %s", id->text, document->content.warnings[i].code,
                 document->content.warnings[i].message);
    }
    Status status = output_print(&out);
    if (document->error_code)
        note("%s: %s: %s", id->text, document->error_code, document->error.message);
    arena_free(&arena);
    return status;
}

Status command_read(const Options *options) {
    Error error;
    Intake *intake = documents_check_options(options, &error)
                         ? intake_open(options, document_read_options(options), NULL, false, &error)
                         : NULL;
    if (!intake)
        return stop(STATUS_USAGE, &error);
    Status status = STATUS_OK;
    size_t count = 0, failed = 0, warned = 0;
    Document *document = NULL;
    for (Fetch fetch;
         status == STATUS_OK && (fetch = intake_next(intake, true, &document)) != FETCH_END;) {
        if (fetch != FETCH_ITEM)
            continue;
        status = print_document(options, document, count++ == 0);
        failed += document->error_code != NULL;
        warned += document->content.warning_count > 0;
        document_release(document);
    }
    intake_close(intake);
    if (status != STATUS_OK || failed > 0)
        return status != STATUS_OK ? status : STATUS_DOCUMENT;
    return options->fail_on_warning && warned > 0 ? STATUS_GATE : STATUS_OK;
}
