/* What a document has beside its text, as the "layout" of a request to /v1/extract.
 *
 * Pages and words are arrays of ExtractPage and ExtractWord in base64, little-endian. So they keep
 * every bit, and a long document stays within the server's limit on JSON values. */
#ifndef CLI_INPUT_LAYOUT_JSON_H
#define CLI_INPUT_LAYOUT_JSON_H

#include "base/json.h"
#include "cli/input/document.h"

/* Appends `,"layout":{...}`, unless the document has only text. The reader draws images. */
void layout_json_write(Buffer *out, const Document *document, ExtractReader *reader);
/* Gives a document that has its text the content that `layout` describes, after checking it.
 * Accepts NULL. */
bool layout_json_read(const Json *layout, Document *document, Error *error);
/* The same for `,"place":{...}`, which only a document under --split has. */
void place_json_write(Buffer *out, const Document *document);
bool place_json_read(const Json *place, Document *document, Error *error);

#endif
