/* Reads an XML file as an e-invoice, as flat OpenDocument, or else by its names. */
#include "document/reader/formats.h"
#include "document/reader/invoice/invoice.h"
#include "document/reader/markup/xml.h"
#include "document/reader/office/opendocument.h"
#include "document/sniff.h"
#include "document/text.h"

static bool is_xml(Bytes bytes) {
    return sniff_is_xml(bytes.data, bytes.length);
}

static bool read_xml(Reader *reader, Bytes bytes, Document *document) {
    Error error;
    g_autoptr(xmlDoc) tree = xml_parse(bytes, NULL, &error);
    if (!tree && !sniff_has_xml_declaration(bytes.data, bytes.length))
        return plain_text_read(bytes.data, bytes.length, reader->options.encoding, document);
    if (!tree)
        return document_fail(document, "unreadable",
                             "the XML cannot be read: %s; ask its sender for a corrected file",
                             error.message);
    Writer writer = {0};
    const xmlNode *root = xml_root(tree);
    if (!invoice_write(root, &writer) && !opendocument_write(root, root, &writer))
        xml_write(root, &writer);
    return writer_finish(&writer, document);
}

const Format XML_FORMAT = {.recognises = is_xml, .read = read_xml};
