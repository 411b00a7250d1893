/* The golden file's labels, and values parsed for comparison with them. */
#ifndef CLI_SCORE_GOLDEN_H
#define CLI_SCORE_GOLDEN_H

#include "base/json.h"
#include "cli/options.h"
#include "cli/score/parse.h"

/* A path that the golden file labels, in any document: "total", "items[].price". The items of an
 * array belong to the array's field. */
typedef struct {
    const char *name;
    size_t index;
    unsigned date_conventions,
        number_conventions; /* a bit for each convention that its golden values prove */
} Field;

typedef struct Value {
    const Json *json;
    const char *pointer;
    Field *field;        /* NULL if the golden file never labels this path */
    struct Value *items; /* [json->count] */
    ParsedText parsed;   /* of a string */
} Value;

typedef struct {
    const char *id;
    size_t line;
    Value value;
    const Json *whole; /* the line, with any other keys that it has; NULL in a CSV */
} Label;

/* Starts as {0}. */
typedef struct {
    Arena arena;
    Buffer label_list, field_list;
    Label *labels; /* in the file's order */
    Field **fields;
    size_t label_count, field_count;
    const Label **by_id;
    void *field_tree;
    TextParser parser;
    bool strict;
    bool from_cells; /* CSV: every value is text or null, under a key such as "address.city" */
    bool is_own_csv; /* as --format csv writes it, with numbers as in JSON */
} Golden;

/* Reads options->golden: CSV if it does not start with a bracket, else JSON. */
bool golden_read(Golden *golden, const Options *options, Error *error);
/* Drops the labels that are not `kept` [label_count]. The others keep their order. */
void golden_keep(Golden *golden, const bool *kept);
void golden_free(Golden *golden);

/* The label with a record's id, or else with its file name without folder and extension. */
const Label *golden_find(const Golden *golden, const char *id);
/* Parses a record's data for comparison. The value lives in the arena and points into `json`. */
const Value *golden_prepare(Golden *golden, Arena *arena, const Json *json);

#endif
