/* Unpacks a package's XML parts, and resolves the relationships of Office Open XML. */
#include "document/reader/office/package.h"

#include <string.h>

#include "base/os/path.h"
#include "document/reader/container/zip_file.h"

static void free_part(void *part) {
    buffer_free(part);
    g_free(part);
}

Package package_open(Reader *reader, Bytes bytes, Document *document) {
    Package package = {reader, document,
                       g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_part)};
    ZipFile zip = zip_open(bytes);
    while (!document->error_code && zip_next(&zip)) {
        g_autofree char *path = g_ascii_strdown(zip.name.data, -1);
        if (!g_str_has_suffix(path, ".xml") && !g_str_has_suffix(path, ".rels") &&
            !g_str_has_suffix(path, ".vml"))
            continue;
        Buffer *part = g_new0(Buffer, 1);
        document->error_code = zip_unpack(&zip, reader, part, &document->error);
        reader->unpacked_bytes += document->error_code ? 0 : part->length;
        g_hash_table_insert(package.parts, g_steal_pointer(&path), part);
    }
    if (zip.is_damaged && !document->error_code)
        document_fail(document, "unreadable", "the file is damaged or cut short; get it again");
    zip_close(&zip);
    return package;
}

static Buffer *find_part(const Package *package, const char *path) {
    g_autofree char *key = g_ascii_strdown(path ? path : "", -1);
    return g_hash_table_lookup(package->parts, key);
}

Bytes package_peek(const Package *package, const char *path) {
    const Buffer *part = find_part(package, path);
    return part && part->length ? (Bytes){part->data, part->length} : (Bytes){"", 0};
}

Buffer package_take_bytes(Package *package, const char *path) {
    Buffer *part = find_part(package, path), taken = {0};
    if (part && !package->document->error_code) {
        taken = *part;
        *part = (Buffer){0};
    }
    return taken;
}

xmlDoc *package_take(Package *package, const char *path, const ElementVisitor *visitor) {
    Buffer part = package_take_bytes(package, path);
    Error error;
    xmlDoc *tree = part.length ? xml_parse((Bytes){part.data, part.length}, visitor, &error) : NULL;
    if (!tree && part.length)
        document_fail(package->document, "unreadable",
                      "the file is damaged: in %s, %s; open it and save it again", path,
                      error.message);
    buffer_free(&part);
    return tree;
}

void package_close(Package *package) {
    g_hash_table_destroy(package->parts);
}

Relationships package_relationships(Package *package, const char *path) {
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    g_autofree char *own = g_strdup_printf("%.*s_rels/%s.rels", (int)(name - path), path, name);
    Relationships relationships = {g_strdup_printf("/%.*s", (int)(name - path), path),
                                   package_take(package, own, NULL),
                                   g_hash_table_new(g_str_hash, g_str_equal)};
    FOR_CHILDREN(child, xml_root(relationships.tree), "Relationship") {
        const char *id = xml_attribute(child, "Id");
        if (id)
            g_hash_table_insert(relationships.by_id, (void *)id, (void *)child);
    }
    return relationships;
}

static char *target_of(const Relationships *relationships, const xmlNode *relationship) {
    const char *target = xml_attribute(relationship, "Target");
    if (!target || xml_attribute_is(relationship, "TargetMode", "External"))
        return NULL;
    g_autofree char *path = g_canonicalize_filename(target, relationships->folder);
    return g_strdup(path_with_slashes(path) + 1);
}

char *relationship_by_id(const Relationships *relationships, const char *id) {
    return id ? target_of(relationships, g_hash_table_lookup(relationships->by_id, id)) : NULL;
}

char *relationship_by_type(const Relationships *relationships, const char *type) {
    FOR_CHILDREN(child, xml_root(relationships->tree), "Relationship") {
        const char *uri = xml_attribute(child, "Type");
        if (uri && g_str_has_suffix(uri, type))
            return target_of(relationships, child);
    }
    return NULL;
}

void relationships_free(Relationships *relationships) {
    g_free(relationships->folder);
    xmlFreeDoc(relationships->tree);
    g_hash_table_destroy(relationships->by_id);
}
