/* Writes a document's text, pages, words and warnings as JSON. */
#include "cli/output/reading.h"

#include <math.h>
#include <string.h>

#include "base/json.h"
#include "cli/common/text.h"
#include "cli/input/layout_json.h"

/* A number from 0 to 1 with four decimals. printf would take a third of the time of a text PDF. */
static void write_share(Buffer *out, const char *before, float share) {
    char digits[] = "0.0000";
    int rest = (int)lroundf(share * 10000);
    for (int i = 5; i > 1; i--, rest /= 10)
        digits[i] = (char)('0' + rest % 10);
    digits[0] = (char)('0' + rest);
    buffer_add_text(out, before);
    buffer_add(out, digits, sizeof digits - 1);
}

static void write_word(Buffer *out, const char *text, const ExtractWord *word) {
    buffer_add_text(out, "{\"text\":");
    json_write_string(out, text + word->start, word->end - word->start);
    write_share(out, ",\"box\":[", word->box.x0);
    write_share(out, ",", word->box.y0);
    write_share(out, ",", word->box.x1);
    write_share(out, ",", word->box.y1);
    write_share(out, "],\"confidence\":", word->confidence);
    buffer_add_text(out, "}");
}

static void write_pages(Buffer *out, const ExtractDocument *view) {
    buffer_add_text(out, ",\"pages\":[");
    for (size_t i = 0, next = 0; i < view->page_count; i++) {
        const ExtractPage *page = &view->pages[i];
        size_t end = i + 1 < view->page_count ? page[1].start : view->length;
        buffer_printf(out, "%s{\"width\":%g,\"height\":%g,\"rotation\":%g,\"words\":[",
                      i ? "," : "", page->width, page->height, page->rotation);
        for (size_t first = next; next < view->word_count && view->words[next].start < end;
             next++) {
            buffer_add_text(out, next > first ? "," : "");
            write_word(out, view->text, &view->words[next]);
        }
        buffer_add_text(out, "]}");
    }
    buffer_add_text(out, "]");
}

static void write_warnings(Buffer *out, const ExtractDocument *view) {
    buffer_add_text(out, ",\"warnings\":[");
    for (size_t i = 0; i < view->warning_count; i++) {
        const ExtractDocumentWarning *warning = &view->warnings[i];
        buffer_printf(out, "%s{\"code\":\"%s\",\"page\":", i ? "," : "", warning->code);
        if (warning->page)
            buffer_printf(out, "%zu", warning->page);
        else
            buffer_add_text(out, "null");
        buffer_add_text(out, ",\"message\":");
        text_write_json(out, warning->message);
        buffer_add_text(out, "}");
    }
    buffer_add_text(out, "]");
}

void reading_write(Buffer *out, const Document *document) {
    ExtractDocument view = document_view(document);
    buffer_printf(out, "{\"id\":%s,\"text\":", document->id.data);
    json_write_string(out, view.text, view.length);
    place_json_write(out, document);
    write_pages(out, &view);
    write_warnings(out, &view);
    buffer_add_text(out, ",\"invoice\":");
    text_write_json(out, view.invoice);
    if (document->error_code) {
        buffer_printf(out, ",\"error\":{\"code\":\"%s\",\"message\":", document->error_code);
        text_write_json(out, document->error.message);
        buffer_add_text(out, "}}");
    } else {
        buffer_add_text(out, ",\"error\":null}");
    }
}
