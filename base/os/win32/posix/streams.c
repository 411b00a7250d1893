/* The C library's streams, over our descriptors. */
#include <stdarg.h>
#include <stdbool.h>

FILE *fopen(const char *path, const char *mode) {
    bool is_update = strchr(mode, '+') != NULL;
    int use = is_update ? O_RDWR : *mode == 'r' ? O_RDONLY : O_WRONLY;
    int file = open(path, use | (*mode == 'w'   ? O_CREAT | O_TRUNC
                                 : *mode == 'a' ? O_CREAT | O_APPEND
                                                : 0));
    if (file < 0)
        return NULL;
    FILE *stream = fdopen(file, (char[]){*mode, 'b', is_update ? '+' : '\0', '\0'});
    if (!stream)
        close(file);
    return stream;
}

/* The library tells what its buffer holds by the descriptor's position, which a write through the
 * descriptor moves. A seek to the end drops the buffer. */
int fseeko(FILE *stream, off_t offset, int whence) {
    if (whence == SEEK_SET && _fseeki64(stream, 0, SEEK_END) != 0)
        return -1;
    return _fseeki64(stream, offset, whence);
}

int fprintf(FILE *stream, const char *format, ...) {
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length < 0) { /* the message may be that memory has run out */
        va_start(arguments, format);
        length = vfprintf(stream, format, arguments);
        va_end(arguments);
        return length;
    }
    bool is_written = fflush(stream) == 0 && write(fileno(stream), text, (size_t)length) == length;
    free(text);
    return is_written ? length : -1;
}

ssize_t getline(char **line, size_t *capacity, FILE *stream) {
    size_t length = 0;
    for (int byte = 0; byte != '\n' && (byte = _getc_nolock(stream)) != EOF;) {
        if (length + 2 > *capacity) {
            char *larger = realloc(*line, 2 * length + BUFSIZ);
            if (!larger)
                return -1;
            *line = larger;
            *capacity = 2 * length + BUFSIZ;
        }
        (*line)[length++] = (char)byte;
        (*line)[length] = '\0';
    }
    return length > 0 ? (ssize_t)length : -1;
}
