/* Makes one document of a container, for a run that writes a single value. */
#ifndef CLI_INPUT_JOIN_H
#define CLI_INPUT_JOIN_H

#include "cli/input/document.h"

/* Takes over the members of one file. A file's own text and its only attachment become one text,
 * with the warning "attachment_joined". Any other two or more give the error "several_documents".
 */
Document *join_members(Document **members, size_t count);

#endif
