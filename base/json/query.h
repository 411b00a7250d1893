/* The order of an object's `by_key` index. */
#ifndef BASE_JSON_QUERY_H
#define BASE_JSON_QUERY_H

#include "base/json.h"

/* Returns a member whose key occurs twice, or NULL. */
const Json *json_sort_by_key(const Json **members, size_t count);

#endif
