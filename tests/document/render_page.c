/* render_page FILE NAME PAGE: writes the JPEG of a page of the file's document with that name. */
#include <glib.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "document/public.h"

enum { LONGEST_SIDE = 1600 };

int main(int count, char **arguments) {
    char *bytes, *jpeg = NULL;
    size_t length, jpeg_length = 0;
    if (count != 4 || !g_file_get_contents(arguments[1], &bytes, &length, NULL))
        return EXIT_FAILURE;
    ExtractError error = {.message = "no document has that name"};
    ExtractReader *reader = extract_reader_open(&error);
    ExtractFile *file = extract_reader_read(reader, bytes, length, NULL, &error);
    for (size_t i = 0; i < file->count; i++)
        if (strcmp(file->documents[i]->name, arguments[2]) == 0)
            jpeg = extract_reader_render(reader, bytes, length, NULL, file->documents[i],
                                         strtoul(arguments[3], NULL, 10), LONGEST_SIDE,
                                         &jpeg_length, &error);
    if (jpeg)
        fwrite(jpeg, 1, jpeg_length, stdout);
    else
        fprintf(stderr, "%s\n", error.message);
    free(jpeg);
    extract_file_free(file);
    extract_reader_close(reader);
    g_free(bytes);
    return jpeg_length ? EXIT_SUCCESS : EXIT_FAILURE;
}
