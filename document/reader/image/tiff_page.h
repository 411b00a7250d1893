/* Decodes one page of a TIFF file. */
#ifndef DOCUMENT_READER_IMAGE_TIFF_PAGE_H
#define DOCUMENT_READER_IMAGE_TIFF_PAGE_H

#include "document/reader/format.h"
#include "document/reader/image/picture.h"

/* Gives the pixels as they are stored, with their resolutions and the tag that orients them. */
bool tiff_decode_page(Bytes bytes, size_t index, Picture *picture, int *orientation, Error *error);

#endif
