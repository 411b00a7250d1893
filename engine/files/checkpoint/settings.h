/* The text model's settings in config.json, for the files that read them. */
#ifndef ENGINE_FILES_CHECKPOINT_SETTINGS_H
#define ENGINE_FILES_CHECKPOINT_SETTINGS_H

#include "engine/files/checkpoint/checkpoint.h"

/* The first bad one sets `failed` and the error. */
typedef struct {
    const Json *text;
    const Family *family;
    bool failed;
    Error *error;
} Config;

/* `value` is that of `key`, or NULL. If it is NULL the result is the family's default, if there is
 * one. Otherwise it is `absent` where the value is NULL or null. */
double config_number(Config *config, const Json *value, const char *key, double absent);
/* Sets the error to say that config.json asks for `feature`, which we lack. */
void config_refuse(Config *config, const char *feature);

/* The share of a head that rotates. */
double config_rope_share(Config *config, AttentionKind kind);
/* Sets the model's frequencies and what else goes with them, once its shape has been checked. */
bool config_rope(Config *config, AttentionKind kind, StoredModel *model);

#endif
