/* The checks of a caller's text. Each returns NULL, or a result's error code with its message. */
#ifndef EXTRACTION_INPUT_CHECK_H
#define EXTRACTION_INPUT_CHECK_H

#include "base/error.h"
#include "extraction/extract.h"

const char *input_check_text(const char *text, size_t length, Error *error);
/* Prose may answer messages that come without a document. */
const char *input_check_request(const ExtractRequestOptions *options, bool is_prose, Error *error);

#endif
