/* The XML parts of an Office or OpenDocument file, and the relationships between them. */
#ifndef DOCUMENT_READER_OFFICE_PACKAGE_H
#define DOCUMENT_READER_OFFICE_PACKAGE_H

#include "document/reader/markup/tree.h"

/* Whatever goes wrong fails the document, and then the part is missing. */
typedef struct {
    Reader *reader;
    Document *document;
    GHashTable *parts; /* Buffer by path, in lower case */
} Package;

typedef struct {
    char *folder; /* of the part that has them */
    xmlDoc *tree;
    GHashTable *by_id;
} Relationships;

Package package_open(Reader *reader, Bytes bytes, Document *document);
/* Parses a part and forgets it, so that no part costs time twice. NULL if `path` is NULL or is not
 * there. `visitor` may be NULL. */
xmlDoc *package_take(Package *package, const char *path, const ElementVisitor *visitor);
/* The same without parsing. The caller frees the buffer. */
Buffer package_take_bytes(Package *package, const char *path);
/* A part that has not been taken, with a NUL after it; or nothing. */
Bytes package_peek(const Package *package, const char *path);
void package_close(Package *package);

/* Those of a part, or of the package for "". */
Relationships package_relationships(Package *package, const char *path);
/* The path of a part within the package, or NULL. The caller frees it. A type is the last step of
 * its URI, as in "/styles". */
char *relationship_by_id(const Relationships *relationships, const char *id);
char *relationship_by_type(const Relationships *relationships, const char *type);
void relationships_free(Relationships *relationships);

#endif
