/* The options of a job that change its answers. */
#ifndef CLI_JOB_SETTINGS_H
#define CLI_JOB_SETTINGS_H

#include "base/buffer.h"
#include "extraction/extract.h"

/* Appends them as members of a /v1/extract request, each with a comma before it. */
void settings_write(Buffer *out, const ExtractJobOptions *job);

#endif
