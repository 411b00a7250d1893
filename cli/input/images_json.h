/* A document's images in the "layout" of a request to /v1/extract: the files that they are drawn
 * from, in base64, and for each image its page of one. So the server gets the same pixels. */
#ifndef CLI_INPUT_IMAGES_JSON_H
#define CLI_INPUT_IMAGES_JSON_H

#include "base/json.h"
#include "cli/input/document.h"

/* Appends `,"images":[...],"files":[...]` if it has images. */
void images_json_write(Buffer *out, const Document *document, ExtractReader *reader);
/* Gives the document the images of `layout`, if that has any. The job checks their places. */
bool images_json_read(const Json *layout, Document *document);

#endif
