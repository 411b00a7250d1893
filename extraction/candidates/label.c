/* Splits a name such as "dueDate" or "due_date" into words, and looks for each. */
#include "extraction/candidates/label.h"

#include <ctype.h>
#include <stdbool.h>
#include <strings.h>

size_t label_words_before(const char *text, size_t offset, const char *label) {
    enum { REACH = 120, MIN_WORD_LETTERS = 3 };
    size_t count = 0;
    for (size_t length; *label; label += length + (length == 0)) {
        length = isalpha((unsigned char)*label) != 0;
        while (length > 0 && islower((unsigned char)label[length]))
            length++;
        for (size_t at = offset; length >= MIN_WORD_LETTERS && offset - at < REACH; at--) {
            bool starts_word = at == 0 || !isalpha((unsigned char)text[at - 1]);
            bool matches = starts_word && strncasecmp(text + at, label, length) == 0;
            count += matches;
            if (matches || at == 0 || text[at - 1] == '\n')
                break;
        }
    }
    return count;
}
