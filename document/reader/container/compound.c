/* Tells compound files apart by their streams. Only Outlook's messages are read. */
#include "document/reader/container/outlook.h"
#include "document/reader/formats.h"
#include "document/sniff.h"

#define OLD_EXCEL "the file is an old Excel workbook (.xls), which is not read; save it as XLSX"

static const struct {
    const char *stream, *message;
} REFUSALS[] = {
    {"EncryptedPackage", "the Office file is encrypted; save a copy without its password"},
    {"WordDocument",
     "the file is an old Word document (.doc), which is not read; save it as DOCX or PDF"},
    {"Workbook", OLD_EXCEL},
    {"Book", OLD_EXCEL},
    {"PowerPoint Document",
     "the file is a PowerPoint presentation (.ppt), which is not read; save it as PDF"},
};

static bool has_stream(GsfInfile *root, const char *name) {
    GsfInput *stream = root ? gsf_infile_child_by_name(root, name) : NULL;
    if (stream)
        g_object_unref(stream);
    return stream != NULL;
}

static const char *refusal_of(GsfInfile *root) {
    for (size_t i = 0; i < G_N_ELEMENTS(REFUSALS); i++)
        if (has_stream(root, REFUSALS[i].stream))
            return REFUSALS[i].message;
    return "the file is damaged, or in an old Microsoft format that is not read; save it as PDF";
}

static void ignore_log(const char *domain G_GNUC_UNUSED, GLogLevelFlags level G_GNUC_UNUSED,
                       const char *message G_GNUC_UNUSED, void *context G_GNUC_UNUSED) {}

static bool is_compound(Bytes bytes) {
    return sniff_is_compound_file(bytes.data, bytes.length);
}

static bool read_compound(Reader *reader, Bytes bytes, Document *document) {
    GLogFunc logger = g_log_set_default_handler(ignore_log, NULL);
    GsfInput *input =
        gsf_input_memory_new((const guint8 *)bytes.data, (gsf_off_t)bytes.length, false);
    GsfInfile *root = gsf_infile_msole_new(input, NULL);
    bool is_read = has_stream(root, OUTLOOK_PROPERTIES)
                       ? outlook_read(reader, root, document)
                       : document_fail(document, "unreadable", "%s", refusal_of(root));
    g_clear_object(&root);
    g_object_unref(input);
    g_log_set_default_handler(logger, NULL);
    return is_read;
}

const Format COMPOUND_FORMAT = {.recognises = is_compound, .read = read_compound};
