/* The part of extract.h that all of the library shares. */
#ifndef BASE_PUBLIC_H
#define BASE_PUBLIC_H

#define EXTRACT_VERSION "0.1.0"
/* That of the library in use. */
const char *extract_version(void);

typedef struct ExtractError {
    char message[1024];
} ExtractError;

#endif
