/* A profile: the words and fitted weights by which a field's candidates are scored. Its file is
 * described in docs/profiles.md. */
#ifndef EXTRACTION_PROFILE_PROFILE_H
#define EXTRACTION_PROFILE_PROFILE_H

#include "extraction/extract.h"
#include "extraction/profile/calibration.h"
#include "extraction/profile/word_classes.h"
#include "grammar/grammar.h"

enum { PROFILE_VERSION = 1, MAX_PROFILE_BYTES = 64 << 20 };

#define DEFAULT_SURE 0.9F

/* Each list ends in NULL. A field's name must have one of `heads`, and no other word but `extras`.
 */
typedef struct {
    const char *const *heads, *const *extras;
    const char *const *needs;  /* unless empty, the name or the description must have one */
    const char *const *unless; /* phrases of the description that rule the role out */
    bool is_nested;            /* it holds within objects and lists too */
} NameRule;

/* The weights for a kind of field, for a role, or for one field of a user's schema. */
typedef struct {
    const char *name;      /* the kind, the role, or the field's pointer with stars for indexes */
    const char *kind;      /* of its candidates: "text", "number", "date", "option" or "" */
    const NameRule *rules; /* [rule_count], by which a field gets the role */
    size_t rule_count;
    float max_cost;      /* of a candidate that scores below the best, or of null */
    float max_null_lead; /* the most that any value costs where null scores best */
    float sure;          /* a model that gives a token this share pays no cost; 1 for none */
    Weights weights;
} Scorer;

typedef struct {
    const Scorer *items;
    size_t count;
} Scorers;

struct ExtractProfile {
    Arena arena;
    const Json *json; /* the whole file, which is what extract_profile_json writes */
    WordClasses words;
    Scorers kinds, roles, fields;
    Calibration calibration;
};

/* It is read on first use, and lives as long as the process. NULL without memory. */
const ExtractProfile *profile_builtin(void);

/* NULL if there is none of that name. */
const Scorer *scorer_named(Scorers scorers, const char *name);

/* Fails if the profile was fitted to fields, and the schema has none of them. */
bool profile_suits(const ExtractProfile *profile, const Grammar *grammar, Error *error);

/* A copy of the profile in which a member of the file has this JSON text for its value. */
ExtractProfile *profile_with(const ExtractProfile *profile, const char *member, const char *json,
                             Error *error);

#endif
