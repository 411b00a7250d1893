/* The images in a chat: data: URLs, which a reader process opens. With a schema, each is followed
 * by its OCR text, in which values are then looked for. */
#ifndef CLI_SERVE_ROUTES_CHAT_IMAGES_H
#define CLI_SERVE_ROUTES_CHAT_IMAGES_H

#include "cli/serve/http/call.h"

/* Keeps the URL's bytes. */
bool chat_images_add(Request *request, const Json *url, ExtractImagePlace place, Error *error);
/* Reads them, and puts them into the request's messages and document. False if the client has
 * left, or after an error response. */
bool chat_images_read(Call *call);

#endif
