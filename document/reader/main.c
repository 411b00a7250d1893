/* The reader program: prints a file's documents as JSON, one a line, or a page as JPEG. */
#include <getopt.h>
#include <glib.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "document/reader/reader.h"

enum { EXIT_USAGE = 2, RENDER_PIXELS = 1600 };

static const char *const WARNING_CODES[WARNING_KINDS] = {
    [WARNING_PAGE_NOT_READ] = "page_not_read",
    [WARNING_ATTACHMENT_NOT_READ] = "attachment_not_read",
};

static void write_text(Buffer *out, const char *before, const char *text, size_t length) {
    buffer_add_text(out, before);
    json_write_string(out, length ? text : "", length);
}

/* A number from 0 to 1 with four decimals. printf would take a third of the time of a text PDF. */
static void write_share(Buffer *out, const char *before, float share) {
    char digits[] = "0.0000";
    int rest = share > 0 ? (int)lroundf(MIN(share, 1) * 10000) : 0;
    for (int i = 5; i > 1; i--, rest /= 10)
        digits[i] = (char)('0' + rest % 10);
    digits[0] = (char)('0' + rest);
    buffer_add_text(out, before);
    buffer_add(out, digits, sizeof digits - 1);
}

static void write_word(Buffer *out, const Document *document, const Word *word) {
    write_text(out, "{\"text\":", document->text.data + word->start, word->end - word->start);
    write_share(out, ",\"box\":[", word->box.x0);
    write_share(out, ",", word->box.y0);
    write_share(out, ",", word->box.x1);
    write_share(out, ",", word->box.y1);
    write_share(out, "],\"confidence\":", word->confidence);
    buffer_add_text(out, "}");
}

static void write_pages(Buffer *out, const Document *document) {
    const Page *pages = (const Page *)document->pages.data;
    const Word *words = (const Word *)document->words.data;
    size_t page_count = document_page_count(document);
    size_t word_count = document->words.length / sizeof(Word), next = 0;
    buffer_add_text(out, ",\"pages\":[");
    for (size_t i = 0; i < page_count; i++) {
        size_t end = i + 1 < page_count ? pages[i + 1].start : document->text.length;
        buffer_printf(out, "%s{\"width\":%g,\"height\":%g,\"rotation\":%g,\"words\":[",
                      i ? "," : "", pages[i].width, pages[i].height, pages[i].rotation);
        for (size_t first = next; next < word_count && words[next].start < end; next++) {
            buffer_add_text(out, next > first ? "," : "");
            write_word(out, document, &words[next]);
        }
        buffer_add_text(out, "]}");
    }
    buffer_add_text(out, "]");
}

static void write_warnings(Buffer *out, const Document *document) {
    const Warning *warnings = (const Warning *)document->warnings.data;
    buffer_add_text(out, ",\"warnings\":[");
    for (size_t i = 0; i < document->warnings.length / sizeof(Warning); i++) {
        buffer_printf(out, "%s{\"code\":\"%s\",\"page\":", i ? "," : "",
                      WARNING_CODES[warnings[i].kind]);
        if (warnings[i].page)
            buffer_printf(out, "%u", warnings[i].page);
        else
            buffer_add_text(out, "null");
        write_text(out, ",\"message\":", warnings[i].detail, strlen(warnings[i].detail));
        buffer_add_text(out, "}");
    }
    buffer_add_text(out, "]");
}

static void write_document(Buffer *out, const char *path, const Document *document) {
    char *id = g_strjoin("/", path, document->name.length ? document->name.data : NULL, NULL);
    write_text(out, "{\"id\":", id, strlen(id));
    g_free(id);
    write_text(out, ",\"text\":", document->text.data, document->text.length);
    write_pages(out, document);
    write_warnings(out, document);
    if (document->invoice.length)
        write_text(out, ",\"invoice\":", document->invoice.data, document->invoice.length);
    else
        buffer_add_text(out, ",\"invoice\":null");
    if (document->error_code) {
        buffer_printf(out, ",\"error\":{\"code\":\"%s\"", document->error_code);
        write_text(out, ",\"message\":", document->error.message, strlen(document->error.message));
        buffer_add_text(out, "}}\n");
    } else {
        buffer_add_text(out, ",\"error\":null}\n");
    }
}

static bool render(Bytes bytes, const Document *document, size_t page_number, Buffer *jpeg,
                   Error *error) {
    const Format *format = format_of(bytes);
    if (!format->render)
        return fail(error, "a file of this format has no page images");
    if (document->error_code)
        return fail(error, "%s", document->error.message);
    if (document->name.length || page_number > document_page_count(document))
        return fail(error, "the file has no page %zu", page_number);
    Page page = ((const Page *)document->pages.data)[page_number - 1];
    return format->render(bytes, page_number, page, RENDER_PIXELS, jpeg, error);
}

/* Writes the page's image, or the documents if `page_number` is 0. */
static bool run(const char *path, ReadOptions options, size_t page_number, Buffer *out,
                Error *error) {
    char *data;
    size_t length;
    if (!g_file_get_contents(path, &data, &length, NULL))
        return fail(error, "cannot read %s", path);
    Reader reader = {.options = options};
    bool done = read_file(&reader, (Bytes){data, length}) || fail_memory(error);
    Document **documents = (Document **)reader.documents.data;
    if (done && page_number)
        done = render((Bytes){data, length}, documents[0], page_number, out, error);
    else if (done)
        for (size_t i = 0; i < reader.documents.length / sizeof(Document *); i++)
            write_document(out, path, documents[i]);
    reader_free(&reader);
    g_free(data);
    return done && (!out->failed || fail_memory(error));
}

static int usage(void) {
    fputs("usage: extract-reader [--no-ocr] [--ocr-language L] [--encoding E] [--render PAGE] "
          "FILE\n",
          stderr);
    return EXIT_USAGE;
}

int serve_main(void);

int main(int count, char **arguments) {
    if (count == 1)
        return serve_main();
    static const struct option OPTIONS[] = {{"no-ocr", no_argument, NULL, 'n'},
                                            {"ocr-language", required_argument, NULL, 'l'},
                                            {"encoding", required_argument, NULL, 'e'},
                                            {"render", required_argument, NULL, 'r'},
                                            {0}};
    ReadOptions options = {0};
    size_t page_number = 0;
    for (int option; (option = getopt_long(count, arguments, "", OPTIONS, NULL)) != -1;) {
        if (option == 'n')
            options.no_ocr = true;
        else if (option == 'l')
            options.ocr_language = optarg;
        else if (option == 'e')
            options.encoding = optarg;
        else if (option != 'r' || (page_number = strtoul(optarg, NULL, 10)) == 0)
            return usage();
    }
    if (optind != count - 1)
        return usage();
    Buffer out = {0};
    Error error;
    bool done = run(arguments[optind], options, page_number, &out, &error);
    if (done)
        fwrite(out.data, 1, out.length, stdout);
    else
        fprintf(stderr, "extract-reader: %s\n", error.message);
    buffer_free(&out);
    return done && fflush(stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
