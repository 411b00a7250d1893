/* draw_pages FILE PAGES OCR: reads the file with that ExtractPages, and with OCR unless that is 0.
 * Writes each image as N.png and N.rgb, and prints a line of JSON for each document. */
#include <glib.h>
#include <stdio.h>
#include <stdlib.h>

#include "document/public.h"

static bool save(size_t number, const char *extension, const void *bytes, size_t length) {
    g_autofree char *name = g_strdup_printf("%zu.%s", number, extension);
    return bytes && g_file_set_contents(name, bytes, (gssize)length, NULL);
}

static bool save_image(ExtractReader *reader, const ExtractImage *image, size_t number) {
    ExtractError error = {0};
    size_t length = 0;
    char *png = extract_reader_draw_png(reader, image, 0, &length, &error);
    uint8_t *drawn = image->pixels ? NULL : extract_reader_draw(reader, image, 0, &error);
    bool is_saved =
        save(number, "png", png, length) && save(number, "rgb", drawn ? drawn : image->pixels,
                                                 (size_t)3 * image->width * image->height);
    fputs(error.message, stderr);
    free(png);
    free(drawn);
    return is_saved;
}

int main(int count, char **arguments) {
    char *bytes;
    size_t length, number = 0;
    if (count != 4 || !g_file_get_contents(arguments[1], &bytes, &length, NULL))
        return EXIT_FAILURE;
    ExtractError error;
    ExtractReader *reader = extract_reader_open(&error);
    ExtractReadOptions options = {.pages = (ExtractPages)strtol(arguments[2], NULL, 10),
                                  .no_ocr = *arguments[3] == '0',
                                  .draw_ahead_mib = 1};
    ExtractFile *file = extract_reader_read(reader, bytes, length, &options, &error);
    bool is_saved = true;
    for (size_t i = 0; i < file->count; i++) {
        const ExtractDocument *document = file->documents[i];
        printf("{\"name\":\"%s\",\"error\":\"%s\",\"warnings\":%zu,\"images\":[", document->name,
               document->error_code ? document->error_code : "", document->warning_count);
        for (size_t j = 0; j < document->image_count; j++, number++) {
            const ExtractImage *image = &document->images[j];
            is_saved &= save_image(reader, image, number);
            printf("%s{\"number\":%zu,\"page\":%u,\"size\":[%u,%u],\"span\":[%u,%u],\"scan\":%d,"
                   "\"ahead\":%d}",
                   j ? "," : "", number, image->source.page, image->width, image->height,
                   image->start, image->end, image->is_scan, image->pixels != NULL);
        }
        puts("]}");
    }
    extract_file_free(file);
    extract_reader_close(reader);
    g_free(bytes);
    return is_saved ? EXIT_SUCCESS : EXIT_FAILURE;
}
