/* Formats error messages. */
#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* Returns whether the earlier message is part of the new one. */
__attribute__((format(printf, 2, 0))) static bool write_message(Error *error, const char *format,
                                                                va_list arguments) {
    char text[sizeof error->message + 1];
    va_list again;
    va_copy(again, arguments);
    int whole = vsnprintf(text, sizeof text, format, arguments);
    /* Formatting again without it finds that out, and reads nothing of an uninitialised error. */
    error->message[0] = '\0';
    bool wraps = vsnprintf(NULL, 0, format, again) < whole;
    va_end(again);

    size_t length = strnlen(text, sizeof error->message - 1);
    while (length > 0 && (text[length] & 0xC0) == 0x80)
        length--;
    memcpy(error->message, text, length);
    error->message[length] = '\0';
    return wraps;
}

void error_set(Error *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    if (!write_message(error, format, arguments))
        error->code = EXTRACT_ERROR_OTHER;
    va_end(arguments);
}

void error_set_as(Error *error, ExtractErrorCode code, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    write_message(error, format, arguments);
    va_end(arguments);
    error->code = code;
}
