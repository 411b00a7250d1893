/* Chooses the form of the output, and streams records into it. */
#include "cli/output/writer.h"

#include "cli/input/documents.h"

static WriterForm choose_form(const Options *options) {
    if (option_is(options->format, "csv"))
        return WRITE_CSV;
    if (option_is(options->format, "html"))
        return WRITE_PAGE;
    if (options->argument_count == 0 && !options->files_from && !documents_are_rows(options) &&
        !options->records && !options->evidence && !options->split && !options->shard.count)
        return WRITE_VALUE;
    return option_is(options->format, "json") ? WRITE_ARRAY : WRITE_LINES;
}

Status writer_open(Writer *writer, const Session *session) {
    const Options *options = session->options;
    Error error;
    writer->form = choose_form(options);
    writer->page.images.reading = document_read_options(options);
    writer->page.editor = (Editor){&session->schema_text, .locale = options->locale};
    if (options->rows && writer->form != WRITE_CSV) {
        note("--rows needs --format csv");
        return STATUS_USAGE;
    }
    if (writer->form == WRITE_CSV) {
        if (!csv_writer_open(&writer->csv, &session->schema_text, options, &error))
            return stop(STATUS_USAGE, &error);
        csv_writer_write_header(&writer->csv, &writer->pending);
    }
    if (writer->form == WRITE_ARRAY)
        buffer_add_text(&writer->pending, "[");
    return output_open(&writer->output, options->output,
                       writer->form == WRITE_VALUE ? OUTPUT_VALUE : OUTPUT_RECORDS, session,
                       options);
}

static void print_warnings(const Json *warnings) {
    for (size_t i = 0; warnings && i < warnings->count; i++) {
        const Json *warning = &warnings->items[i];
        const char *code = json_get(warning, "code")->text;
        const char *pointer = json_get(warning, "pointer")->text;
        const Json *page = json_get(warning, "page");
        const Json *stated = json_get(warning, "xml_value");
        Buffer detail = {0};
        if (page)
            note("warning: %s: page %s was not read in full; 'extract read' says why", code,
                 page->text);
        else if (stated)
            note("warning: %s: %s: the embedded e-invoice has %s", code, pointer, stated->text);
        else if (record_describe_warning(&detail, warning))
            note("warning: %s: %s%s%s", code, pointer, *pointer ? ": " : "", must_data(&detail));
        else
            note("warning: %s: %s", code, *pointer ? pointer : "the value");
        buffer_free(&detail);
    }
}

static void note_failure(const Writer *writer, const Record *record) {
    note("%s: %s: %s", writer->form == WRITE_VALUE ? "stdin" : record->id->text, record->error_code,
         record->error_message);
}

static void add_no_column_error(Writer *writer, const Record *record) {
    const Record failure = {.id = record->id,
                            .pages = record->pages,
                            .error_code = "no_column",
                            .error_message = "the value has a part that the schema's properties do "
                                             "not name; name it there, or use --format jsonl"};
    note_failure(writer, &failure);
    csv_writer_write_record(&writer->csv, &failure, &writer->pending);
    writer->no_column_errors++;
}

bool writer_add(Writer *writer, const Record *record, Error *error) {
    Buffer *out = &writer->pending;
    if (!record->data)
        note_failure(writer, record);
    switch (writer->form) {
    case WRITE_VALUE:
        print_warnings(record->warnings);
        if (record->data) {
            json_write(out, record->data);
            buffer_add_text(out, "\n");
        }
        break;
    case WRITE_LINES:
        json_write(out, record->whole);
        buffer_add_text(out, "\n");
        break;
    case WRITE_ARRAY:
        buffer_add_text(out, writer->count > 0 ? ",\n" : "\n");
        json_write(out, record->whole);
        break;
    case WRITE_PAGE:
        page_add(&writer->page, &(PageItem){.name = record->id->text,
                                            .record = record,
                                            .text = record->document->text.data,
                                            .text_length = record->document->text.length,
                                            .text_start = record->document->place.start,
                                            .document = record->document});
        return true;
    case WRITE_CSV:
        if (!csv_writer_write_record(&writer->csv, record, out))
            add_no_column_error(writer, record);
        break;
    }
    writer->count++;
    return output_write(&writer->output, out, error);
}

bool writer_finish(Writer *writer, Error *error) {
    if (writer->form == WRITE_ARRAY)
        buffer_add_text(&writer->pending, writer->count > 0 ? "\n]\n" : "]\n");
    if (writer->form == WRITE_PAGE)
        page_write(&writer->page, "", &writer->pending);
    return output_write(&writer->output, &writer->pending, error) &&
           output_finish(&writer->output, error);
}

void writer_close(Writer *writer) {
    output_close(&writer->output);
    csv_writer_close(&writer->csv);
    page_free(&writer->page);
    buffer_free(&writer->pending);
}
