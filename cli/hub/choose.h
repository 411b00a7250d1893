/* Which of a repository's files make up the model. The hub's listing and a snapshot on disk go
 * through the same rules, so that a name finds what it pulled. */
#ifndef CLI_HUB_CHOOSE_H
#define CLI_HUB_CHOOSE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"
#include "cli/hub/name.h"

typedef struct {
    const char *path; /* within the repository */
    /* SHA-256 of a large file, or else its git object id; NULL on disk, or if it is withheld. */
    const char *checksum;
    uint64_t size;
    bool chosen;
} RepoFile;

typedef enum {
    CHOICE_MADE,
    CHOICE_ABSENT,    /* nothing fits, or a part is missing */
    CHOICE_AMBIGUOUS, /* the user must name a file */
} Choice;

/* The chosen file that gives the model its vision tower: an mmproj file, or the settings of a
 * checkpoint's image processor. NULL if there is none. */
const RepoFile *chosen_tower_file(const RepoFile *files, size_t count);

/* Marks the files that the model needs, and those of its vision tower. `*entry` becomes the path
 * that opens it: a GGUF file, or
 * "" for the folder of a checkpoint. Any other outcome comes with a message. */
Choice choose_files(const HubName *name, RepoFile *files, size_t count, const char **entry,
                    Error *error);

/* Whether its model is an OpenVINO export, and it has none in another format. */
bool holds_only_openvino(const RepoFile *files, size_t count);

#endif
