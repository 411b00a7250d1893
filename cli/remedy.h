/* Puts flags and commands into the remedies of the library's messages. */
#ifndef CLI_REMEDY_H
#define CLI_REMEDY_H

#include "base/error.h"

/* The error as the program reports it: "raise the time limit" becomes "raise --timeout". */
Error remedy_with_flags(ExtractErrorCode code, const char *message);

#endif
