/* Follows the depth of the matcher, and compares a cell's text with what its row has. */
#include "extraction/sampler/row_tracker.h"

#include <string.h>

#include "base/ascii.h"

static void open_table(RowTracker *tracker, const Matcher *matcher, const Slot *slot) {
    buffer_truncate(&tracker->pointer, 0);
    tracker->failed |= !matcher_pointer(matcher, &tracker->pointer);
    for (size_t i = 0; i < tracker->table_count && !tracker->failed; i++) {
        Table *table = &tracker->tables[i];
        if (table->list->depth == slot->depth &&
            strcmp(table->list->pointer, tracker->pointer.data) == 0) {
            tracker->failed |= !table_start(table);
            tracker->table = tracker->failed ? NULL : table;
        }
    }
}

/* A cell that is not the expected one may still be from the row. If it is not, and earlier cells do
 * not hold the item there, the model has gone to another row, and must not be led to mix the two.
 */
static void check_last_cell(RowTracker *tracker, const Buffer *text) {
    enum { CELLS_TO_HOLD = 3 };
    const char *start = text->data + tracker->cell_start, *rest;
    if (!tracker->cell || *start == 'n' || tracker->cells_on_row >= CELLS_TO_HOLD)
        return;
    if (cell_course(tracker->cell, start, text->length - tracker->cell_start, &rest) !=
        COURSE_OFF) {
        tracker->cells_on_row++;
        return;
    }
    bool is_string = *start == '"';
    start += is_string;
    char copy[MAX_CELL_BYTES] = "";
    size_t length = strcspn(start, is_string ? "\"" : ", \n\r\t}");
    memcpy(copy, start, length = length < sizeof copy ? length : sizeof copy - 1);
    bool is_number = !is_string && strspn(copy, "-.0123456789") == length;
    Json scalar = {is_number ? JSON_NUMBER : JSON_STRING, .text = copy, .length = length};
    tracker->has_left_row |= !table_next_row_has(tracker->table, &scalar);
}

void tracker_start_value(RowTracker *tracker, Matcher *matcher, const Slot *slot, char first,
                         const Buffer *text) {
    if (!tracker->table) {
        if (first == '[')
            open_table(tracker, matcher, slot);
    } else if (slot->depth == tracker->table->list->depth + 1) {
        tracker->item_start = first == '{' ? text->length : 0;
        tracker->cells_on_row = 0;
        tracker->has_left_row = false;
    } else {
        check_last_cell(tracker, text);
        tracker->cell = tracker_expect(tracker, matcher, slot);
        tracker->cell_start = text->length;
    }
}

void tracker_close_value(RowTracker *tracker, const Matcher *matcher, const Buffer *text) {
    Table *table = tracker->table;
    if (!table || text->failed || matcher_depth(matcher) > table->list->depth + 1)
        return;
    if (tracker->item_start)
        tracker->failed |= !table_add_item(table, text->data + tracker->item_start,
                                           text->length - tracker->item_start);
    tracker->item_start = 0;
    tracker->has_left_row = false;
    tracker->cell = NULL;
    tracker->table = matcher_depth(matcher) > table->list->depth ? table : NULL;
}

static bool fits_schema(const ExpectedCell *cell, Matcher *matcher, const Slot *slot) {
    if (cell->state == CELL_ABSENT)
        return slot->types & TYPE_NULL;
    if (!cell->is_number && !slot->is_enum && !slot->has_pattern)
        return slot->types & TYPE_STRING;
    char value[MAX_CELL_BYTES + 2];
    char *end = stpcpy(stpcpy(stpcpy(value, cell->is_number ? "" : "\""), cell->value),
                       cell->is_number ? " " : "\"");
    return matcher_test(matcher, value, (size_t)(end - value)) == MATCH_OK;
}

const ExpectedCell *tracker_expect(const RowTracker *tracker, Matcher *matcher, const Slot *slot) {
    const Table *table = tracker ? tracker->table : NULL;
    if (!table || tracker->has_left_row || slot->depth != table->list->depth + 2 || slot->is_item)
        return NULL;
    size_t column = column_of(table->list, slot->key);
    const ExpectedCell *cell = column < MAX_COLUMNS ? &table->expected[column] : NULL;
    return cell && cell->state != CELL_UNKNOWN && fits_schema(cell, matcher, slot) ? cell : NULL;
}

/* `digits` starts at the first digit. Final zeros after a point may be left out or added. */
static Course number_course(const char *expected, const char *digits, size_t length,
                            const char **rest) {
    size_t at = 0;
    while (at < length && expected[at] && expected[at] == digits[at])
        at++;
    *rest = expected + at;
    if (at == length)
        return COURSE_ON;
    bool has_point = memchr(digits, '.', at) != NULL;
    const char *left = *rest + (**rest == '.' && !has_point);
    if (**rest && ((left == *rest && !has_point) || left[strspn(left, "0")]))
        return COURSE_OFF;
    *rest = "";
    if (!has_point && digits[at] == '.')
        at++, has_point = true;
    for (size_t zeros = 0; at < length && digits[at] == '0' && has_point && zeros < 2; zeros++)
        at++;
    return at == length ? COURSE_ON : is_digit(digits[at]) ? COURSE_OFF : COURSE_ENDED;
}

/* `text` starts after the opening quote. It may leave out marks, and add none but spaces.
 * After `least` bytes of `expected` it may end with any word. */
static Course string_course(const char *expected, size_t least, bool may_go_on, const char *text,
                            size_t length, const char **rest) {
    *rest = expected;
    for (size_t at = 0; at < length; at++) {
        const char *next = *rest;
        while (*next && !passage_letter(*next))
            next++;
        if (text[at] == '"')
            return !*next || (*rest >= expected + least && next > *rest) ? COURSE_ENDED
                                                                         : COURSE_OFF;
        if (text[at] == '\\' && ++at == length)
            break;
        const char *same = memchr(*rest, text[at], (size_t)(next - *rest) + 1);
        if (same && *same)
            *rest = same + 1;
        else if (!*next && may_go_on)
            return COURSE_ENDED;
        else if (text[at] != ' ' || text[at - 1] == ' ' || next == *rest)
            return COURSE_OFF;
    }
    return COURSE_ON;
}

Course cell_course(const ExpectedCell *cell, const char *text, size_t length, const char **rest) {
    *rest = "";
    if (cell->state == CELL_ABSENT || *text == 'n')
        return (cell->state == CELL_ABSENT) == (*text == 'n') ? COURSE_ENDED : COURSE_OFF;
    if (!cell->is_number && *text != '"')
        return COURSE_OFF;
    size_t lead = !cell->is_number;
    while (cell->is_number && lead < length && !is_digit(text[lead]))
        lead++;
    text += lead;
    length -= lead;
    const char *value = cell->value + (cell->is_number && *cell->value == '-');
    const char *printed = *cell->printed ? cell->printed : value;
    if (cell->is_number) {
        Course course = number_course(value, text, length, rest);
        return course == COURSE_OFF ? number_course(printed, text, length, rest) : course;
    }
    size_t least = strlen(strncmp(value, printed, strlen(value)) == 0 ? value : printed);
    Course course = string_course(value, strlen(value), false, text, length, rest);
    if (course == COURSE_OFF)
        course = string_course(printed, least, cell->may_go_on, text, length, rest);
    for (const char *word = printed;
         cell->may_be_part && word && word < printed + least && course == COURSE_OFF;) {
        course = string_course(word, 1, cell->may_go_on, text, length, rest);
        const char *space = strchr(word, ' ');
        word = space ? space + 1 : NULL;
    }
    return course;
}

/* A model writes a minus, a quote or null in one token with the space before it. So a bare space
 * says that digits follow. */
float cell_cost(const ExpectedCell *cell, const char *text, size_t known, size_t length) {
    size_t start = 0, lead;
    while (start < length && text[start] == ' ')
        start++;
    bool is_negative = cell->is_number && *cell->value == '-';
    if (start == length)
        return cell->state != CELL_PRESENT || !cell->is_number ? cell->cost
               : is_negative                                   ? cell->sign_cost
                                                               : 0;
    const char *rest;
    if (cell_course(cell, text + start, length - start, &rest) == COURSE_OFF)
        return cell->cost;
    /* A bare space where a text wraps leads to the digits of the next column, not to its next word.
     */
    if (!cell->is_number && length == known + 1 && text[known] == ' ' && *cell->printed && *rest &&
        !is_digit(*rest) && length == start + strlen(cell->value) + strlen("\" "))
        return COST_SEEN;
    for (lead = start; lead < length && !is_digit(text[lead]);)
        lead++;
    bool has_minus = memchr(text, '-', lead) || memchr(text, '(', lead) || text[start] & 0x80;
    bool had_minus = memchr(text, '-', known) || memchr(text, '(', known);
    bool is_decided = has_minus ? !had_minus : lead < length && lead >= known;
    return is_decided && has_minus != is_negative ? cell->sign_cost : 0;
}
