/* Binary search, with the condition written in place. */
#ifndef BASE_SEARCH_H
#define BASE_SEARCH_H

#include <stddef.h>

/* The first index below `count` for which `is_before` is false, or else `count`. `is_before` is an
 * expression in the variable that `index` names, and is false for every index after that one:
 *
 *     size_t first = PARTITION_POINT(i, count, words[i].end <= offset); */
#define PARTITION_POINT(index, count, is_before)                                                   \
    __extension__({                                                                                \
        size_t low_ = 0;                                                                           \
        for (size_t high_ = (count); low_ < high_;) {                                              \
            const size_t index = low_ + (high_ - low_) / 2;                                        \
            if (is_before)                                                                         \
                low_ = (index) + 1;                                                                \
            else                                                                                   \
                high_ = (index);                                                                   \
        }                                                                                          \
        low_;                                                                                      \
    })

#endif
