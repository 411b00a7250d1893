/* The schema and the model that the options name. */
#ifndef CLI_SESSION_H
#define CLI_SESSION_H

#include "cli/input/profile_file.h"
#include "cli/job/served.h"
#include "cli/options.h"
#include "extraction/extract.h"

/* Starts as {.options = ...}. */
typedef struct {
    const Options *options;
    Buffer schema_text;
    ExtractSchema *schema;
    ProfileFile profile;
    ExtractJobOptions job;
    Arena arena;
    Buffer examples;
    char *model_path;
    ExtractModel *model;
    /* With --server there is no model here, and `model_path` is the name of the server's. */
    ServedModel served;
    bool batch_invariant; /* as in ExtractModelOptions */
    bool wants_one_value; /* and no records, so a container must be one document */
} Session;

/* These print what goes wrong. Loading the model is slow, so commands do it last. */
Status session_load_schema(Session *session);
/* Does nothing without --profile. */
Status session_load_profile(Session *session);
/* Loads the schema and the profile, fills `job`, and checks the options of the input. */
Status session_plan_job(Session *session);
Status session_find_model(Session *session);
/* Finds it too, if that was not done. */
Status session_load_model(Session *session);
/* Of a model that was loaded. */
const ExtractModelInfo *session_model_info(const Session *session);
/* Of a model that was found. */
bool session_model_fingerprint(const Session *session, uint64_t *fingerprint, Error *error);
void session_close(Session *session);

#endif
