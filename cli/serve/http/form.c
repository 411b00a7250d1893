/* Collects the parts that libmicrohttpd's post processor finds. */
#include "cli/serve/http/form.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "cli/serve/http/mhd.h"
#include "cli/status.h"

enum { PARSER_BYTES = 64 << 10 };

static enum MHD_Result on_piece(void *context, enum MHD_ValueKind kind, const char *name,
                                const char *file_name, const char *type, const char *encoding,
                                const char *bytes, uint64_t offset, size_t length) {
    (void)kind, (void)type, (void)encoding;
    Form *form = context;
    if (!name)
        return MHD_NO;
    FormPart *part = form->count > 0 ? &form->parts[form->count - 1] : NULL;
    /* A part may be announced by an empty piece before its first bytes. */
    if (!part || offset != part->value.length || strcmp(name, part->name) != 0) {
        if (form->count == MAX_FORM_PARTS)
            return MHD_NO;
        part = &form->parts[form->count++];
        part->name = must(strdup(name));
        part->file_name = file_name ? must(strdup(file_name)) : NULL;
    }
    must_push(&part->value, bytes, length);
    return MHD_YES;
}

Form *form_open(struct MHD_Connection *connection, const char *type) {
    static const char wanted[] = MHD_HTTP_POST_ENCODING_MULTIPART_FORMDATA;
    if (!type || strncasecmp(type, wanted, strlen(wanted)) != 0)
        return NULL;
    Form *form = must(calloc(1, sizeof *form));
    form->parser = mhd.create_post_processor(connection, PARSER_BYTES, on_piece, form);
    return form;
}

bool form_finish(Form *form) {
    bool is_whole = form->parser && mhd.destroy_post_processor(form->parser) == MHD_YES;
    form->parser = NULL;
    return is_whole;
}

void form_add(Form *form, const char *bytes, size_t length) {
    if (form->parser && mhd.post_process(form->parser, bytes, length) != MHD_YES)
        form_finish(form);
}

void form_free(Form *form) {
    if (!form)
        return;
    form_finish(form);
    for (size_t i = 0; i < form->count; i++) {
        free(form->parts[i].name);
        free(form->parts[i].file_name);
        buffer_free(&form->parts[i].value);
    }
    free(form);
}
