/* Tells Office and OpenDocument files from other zips, and hands each kind to its reader. */
#include <string.h>

#include "document/reader/container/zip_file.h"
#include "document/reader/enclosure.h"
#include "document/reader/formats.h"
#include "document/reader/office/docx.h"
#include "document/reader/office/opendocument.h"
#include "document/reader/office/xlsx.h"
#include "document/sniff.h"

static bool is_office_part(const char *path) {
    static const char *const STARTS[] = {"docProps/", "word/", "xl/", "ppt/"};
    for (size_t i = 0; i < G_N_ELEMENTS(STARTS); i++)
        if (g_str_has_prefix(path, STARTS[i]) && g_str_has_suffix(path, ".xml"))
            return true;
    return strcmp(path, "mimetype") == 0;
}

static bool is_office(Bytes bytes) {
    if (!sniff_is_zip(bytes.data, bytes.length))
        return false;
    ZipFile zip = zip_open(bytes);
    bool has_types = false, has_manifest = false, has_content = false, has_part = false;
    for (int i = 0;
         i < MAX_DOCUMENTS && !has_types && !(has_manifest && has_content) && zip_next(&zip); i++) {
        has_types = strcmp(zip.name.data, "[Content_Types].xml") == 0 ||
                    strcmp(zip.name.data, "_rels/.rels") == 0;
        has_part |= is_office_part(zip.name.data);
        has_manifest |= strcmp(zip.name.data, "mimetype") == 0 ||
                        strcmp(zip.name.data, "META-INF/manifest.xml") == 0;
        has_content |= strcmp(zip.name.data, "content.xml") == 0 ||
                       strcmp(zip.name.data, "encrypted-package") == 0;
    }
    /* The parts that tell the format may have come after the place where the file is cut off. */
    bool is_damaged_office = zip.is_damaged && has_part;
    zip_close(&zip);
    return has_types || is_damaged_office || (has_manifest && has_content);
}

static void refuse(Package *package, const char *message) {
    if (!package->document->error_code)
        document_fail(package->document, "unreadable", "%s", message);
}

static void write_opendocument(Package *package, Writer *writer) {
    g_autoptr(xmlDoc) manifest = package_take(package, "META-INF/manifest.xml", NULL);
    if (xml_find(xml_root(manifest), "encryption-data"))
        refuse(package, "the OpenDocument file is encrypted; save a copy without its password");
    g_autoptr(xmlDoc) content = package_take(package, "content.xml", NULL);
    g_autoptr(xmlDoc) styles = package_take(package, "styles.xml", NULL);
    if (!opendocument_write(xml_root(content), xml_root(styles), writer))
        refuse(package, "the file is an OpenDocument presentation or drawing, which is not read; "
                        "save it as PDF");
}

static void write_open_xml(Package *package, Writer *writer) {
    Relationships own = package_relationships(package, "");
    g_autofree char *path = relationship_by_type(&own, "/officeDocument");
    g_autoptr(xmlDoc) tree = package_take(package, path, NULL);
    Relationships relationships = package_relationships(package, path ? path : "");
    if (xml_is(xml_root(tree), "document"))
        docx_write(package, xml_root(tree), &relationships, writer);
    else if (xml_is(xml_root(tree), "workbook"))
        xlsx_write(package, xml_root(tree), &relationships, writer);
    else if (xml_is(xml_root(tree), "presentation"))
        refuse(package,
               "the file is a PowerPoint presentation (PPTX), which is not read; save it as PDF");
    else if (path && g_str_has_suffix(path, ".bin"))
        refuse(package,
               "the file is a binary Excel workbook (XLSB), which is not read; save it as XLSX");
    else
        refuse(package, "the file is damaged, or an Office file other than DOCX and XLSX; save it "
                        "as PDF");
    relationships_free(&relationships);
    relationships_free(&own);
}

/* A scan that was pasted in is a document of its own, as in a mail. So is a page that a DOCX
 * includes as a file. */
static void read_embedded_files(Reader *reader, Bytes bytes, Placement placement,
                                Document *document) {
    ZipFile zip = zip_open(bytes);
    while (!reader_is_full(reader) && zip_next(&zip)) {
        const char *path = zip.name.data, *name = strrchr(path, '/');
        bool is_picture = strstr(path, "media/") || g_str_has_prefix(path, "Pictures/");
        bool is_page = g_str_has_suffix(path, ".mht") || g_str_has_suffix(path, ".htm") ||
                       g_str_has_suffix(path, ".html");
        Buffer content = {0};
        if ((is_picture || is_page) && !zip_unpack(&zip, reader, &content, &(Error){0})) {
            Enclosure file = {.name = name ? name + 1 : path,
                              .placement = placement,
                              .bytes = {content.data, content.length}};
            if (is_page || format_of(file.bytes) == &IMAGE_FORMAT)
                enclosure_read(reader, document, file);
        }
        buffer_free(&content);
    }
    zip_close(&zip);
}

static bool read_office(Reader *reader, Bytes bytes, Document *document) {
    Package package = package_open(reader, bytes, document);
    Writer writer = {0};
    if (g_hash_table_contains(package.parts, "_rels/.rels") ||
        g_hash_table_contains(package.parts, "[content_types].xml"))
        write_open_xml(&package, &writer);
    else
        write_opendocument(&package, &writer);
    package_close(&package);
    size_t documents_length = reader->documents.length;
    if (!document->error_code)
        read_embedded_files(reader, bytes,
                            writer.text.length ? PLACED_ILLUSTRATION : PLACED_IN_BODY, document);
    bool is_bare = writer.text.length == 0 && !writer.is_full &&
                   reader_has_documents_after(reader, documents_length);
    if (!document->error_code && !is_bare)
        return writer_finish(&writer, document);
    buffer_free(&writer.text);
    return !document->error_code;
}

const Format OFFICE_FORMAT = {.recognises = is_office, .read = read_office};
