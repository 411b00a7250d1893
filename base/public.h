/* The part of extract.h that all of the library shares. */
#ifndef BASE_PUBLIC_H
#define BASE_PUBLIC_H

#define EXTRACT_VERSION "0.1.0"
/* That of the library in use. */
const char *extract_version(void);

typedef enum {
    EXTRACT_ERROR_OTHER,
    EXTRACT_ERROR_OUT_OF_MEMORY, /* an allocation failed */
    EXTRACT_ERROR_DEVICE,        /* a GPU is missing, unusable or full, or has failed */
    EXTRACT_ERROR_DAMAGED_MODEL, /* its file, or its copy in the cache folder */
    /* These name the option that stands in the way. */
    EXTRACT_ERROR_MEMORY_LIMIT, /* memory */
    EXTRACT_ERROR_MEMORY_LOCK,  /* mlock */
    EXTRACT_ERROR_CONTEXT_SIZE, /* context_tokens */
    EXTRACT_ERROR_TOKEN_LIMIT,  /* max_tokens */
    EXTRACT_ERROR_TIME_LIMIT,   /* timeout_seconds */
    EXTRACT_ERROR_ENCODING,     /* encoding */
} ExtractErrorCode;

typedef struct ExtractError {
    char message[1020];
    ExtractErrorCode code;
} ExtractError;

#endif
