/* Hub names: `owner/repo[:QUANT][@revision]`. */
#ifndef CLI_HUB_NAME_H
#define CLI_HUB_NAME_H

#include <stdbool.h>

#include "base/error.h"

enum { HUB_NAME_SIZE = 256, COMMIT_DIGITS = 40 };

/* Every part is safe to use in a path and in a shell command. */
typedef struct {
    char text[3 * HUB_NAME_SIZE]; /* as given, without any web address in front */
    char owner[HUB_NAME_SIZE], repo[HUB_NAME_SIZE];
    char quant[HUB_NAME_SIZE];    /* empty if none was given */
    char revision[HUB_NAME_SIZE]; /* "main" if none was given */
} HubName;

bool hub_name_parse(const char *text, HubName *name, Error *error);

/* Whether a path stays below the folder that it is joined to, and is safe to print. */
bool is_safe_path(const char *path);
/* Whether the text is just that many lower-case hexadecimal digits. */
bool is_hex(const char *text, unsigned digits);

#endif
