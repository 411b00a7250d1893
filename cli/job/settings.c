/* Serialises a job's options, so that journals, clients and servers can compare jobs. */
#include "cli/job/settings.h"

#include "base/json.h"
#include "cli/common/text.h"

void settings_write(Buffer *out, const ExtractJobOptions *job) {
    buffer_printf(out, ",\"plain\":%s,\"min_confidence\":%.17g,\"instructions\":",
                  job->plain ? "true" : "false", job->min_confidence);
    text_write_json(out, job->instructions);
    buffer_add_text(out, ",\"locale\":");
    text_write_json(out, job->locale);
    if (job->pages == EXTRACT_PAGES_IMAGE || job->pages == EXTRACT_PAGES_BOTH)
        buffer_printf(out, ",\"pages\":\"%s\"",
                      job->pages == EXTRACT_PAGES_IMAGE ? "image" : "both");
    if (job->image_tokens > 0)
        buffer_printf(out, ",\"image_tokens\":%zu", job->image_tokens);
    buffer_add_text(out, ",\"examples\":[");
    for (size_t i = 0; i < job->example_count; i++) {
        buffer_add_text(out, i > 0 ? ",{\"text\":" : "{\"text\":");
        json_write_string(out, job->examples[i].text, job->examples[i].text_length);
        buffer_add_text(out, ",\"data\":");
        json_compact(out, job->examples[i].json, job->examples[i].json_length);
        buffer_add_text(out, "}");
    }
    buffer_add_text(out, "]");
    for (size_t i = 0; i < job->check_count; i++) {
        buffer_add_text(out, i > 0 ? "," : ",\"checks\":[");
        text_write_json(out, job->checks[i]);
    }
    buffer_add_text(out, job->check_count > 0 ? "]" : "");
}
