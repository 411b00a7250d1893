/* The golden values in the schema's own keys and types, as the library fits to them. */
#ifndef CLI_LEARN_ANSWERS_H
#define CLI_LEARN_ANSWERS_H

#include "cli/score/golden.h"
#include "cli/session.h"

/* What is learned or left alone as a whole: a member of the root that the golden file labels, or
 * the root itself if that is no object. */
typedef struct {
    const char *key;     /* NULL for the root */
    const char *pointer; /* JSON pointer */
} Member;

/* Starts as {0}. */
typedef struct {
    Arena arena;
    const Member *members;
    size_t member_count;
    size_t *member_of_field; /* [golden->field_count]; member_count if no label has the field */
    const char **texts;      /* [golden->label_count][member_count]: JSON */
} Answers;

/* Fails if a golden value or column does not fit the schema. Free them either way. */
bool answers_read(Answers *answers, Golden *golden, const Session *session, Error *error);
/* Appends a label's value with the members that are `chosen`, of which there is one at least. */
void answers_write(const Answers *answers, size_t label, const bool *chosen, Buffer *out);
/* Of the leaf's pointer; member_count if it lies in none. */
size_t answers_find_member(const Answers *answers, const char *pointer);
void answers_free(Answers *answers);

#endif
