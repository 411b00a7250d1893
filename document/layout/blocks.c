/* Recognises the blocks that stand by themselves: running text, addresses, and labelled values. */
#include "document/layout/blocks.h"

#include <math.h>
#include <string.h>
#include <unicode/uchar.h>

#include "base/utf8.h"
#include "document/layout/script.h"

enum { MAX_ADDRESS_LINES = 12, MAX_SHAPE = 16, MAX_MARKER_BYTES = 5 };
/* In units of the font size. */
static const float MIN_COLUMN_WIDTH = 10;

/* A word's first characters, with 9 for a digit, A for a capital and a for any other letter. */
typedef struct {
    char text[MAX_SHAPE];
} Shape;

static Shape shape_of(const PlacedWord *word) {
    Shape shape = {""};
    for (size_t at = 0, length = 0; at < word->length && length + 1 < MAX_SHAPE; length++) {
        int32_t character = utf8_next(word->text, word->length, &at);
        shape.text[length] = u_isdigit(character)                ? '9'
                             : u_isupper(character)              ? 'A'
                             : u_isalpha(character)              ? 'a'
                             : character > 0 && character < 0x80 ? (char)character
                                                                 : '?';
    }
    return shape;
}

/* `shapes` has a space before and after each. */
static bool has_shape(const PlacedWord *word, const char *shapes) {
    Shape shape = shape_of(word);
    size_t length = strlen(shape.text);
    length -= length > 1 && shape.text[length - 1] == ',';
    for (const char *at = shapes; at[1]; at = strchr(at + 1, ' '))
        if (strncmp(at + 1, shape.text, length) == 0 && at[1 + length] == ' ')
            return true;
    return false;
}

static bool is_capitalised(const PlacedWord *word) {
    Shape shape = shape_of(word);
    return shape.text[0] == 'A' && (shape.text[1] == 'a' || shape.text[1] == 'A');
}

/* As in "60325 Frankfurt", "Austin, TX 78701", "London SW1A 1AA" and "Ottawa K1A 0B1". */
static bool has_postcode(const LineCell *cell) {
    if (cell->count < 2)
        return false;
    const PlacedWord *first = cell->words, *last = first + cell->count - 1;
    if (has_shape(first, " 9999 99999 A-9999 A-99999 AA-9999 AA-99999 99-999 9999-999 ") &&
        is_capitalised(first + 1))
        return true;
    if (cell->count > 2 && has_shape(first, " 999 ") && has_shape(first + 1, " 99 ") &&
        is_capitalised(first + 2))
        return true;
    for (const PlacedWord *word = first; word < last; word++)
        if ((has_shape(word, " A9 A99 AA9 AA99 A9A AA9A ") && has_shape(word + 1, " 9AA ")) ||
            (has_shape(word, " A9A ") && has_shape(word + 1, " 9A9 ")) ||
            (word > first && has_shape(word, " AA AAA ") &&
             has_shape(word + 1, " 9999 99999 99999-9999 ")))
            return true;
    return false;
}

static bool is_mail_address(const LineCell *cell) {
    const PlacedWord *word = cell->words;
    return cell->count == 1 && word->length > 1 && memchr(word->text + 1, '@', word->length - 1);
}

/* A figure with two decimals, alone or with its currency. */
static bool is_amount(const LineCell *cell) {
    for (size_t i = 0; i < cell->count && cell->count <= 3; i++) {
        Shape shape = shape_of(&cell->words[i]);
        const char *digit = strrchr(shape.text, '9');
        if (digit && digit - shape.text >= 3 && digit[-1] == '9' && strchr(".,", digit[-2]) &&
            digit[-3] == '9')
            return true;
    }
    return false;
}

/* A bullet, or the number of a paragraph. */
static bool is_list_marker(const LineCell *cell) {
    const PlacedWord *word = cell->words;
    return cell->count == 1 && word->length <= MAX_MARKER_BYTES &&
           (!u_isalnum(last_character(word)) || has_shape(word, " 9.9 99.9 "));
}

static bool ends_in_colon(const PlacedWord *word) {
    return last_character(word) == ':' || last_character(word) == u'\uFF1A';
}

static bool is_label(const LineCell *cell) {
    return ends_in_colon(&cell->words[cell->count - 1]);
}

static bool has_colon_before_value(const Line *line) {
    const LineCell *cell = line->cells;
    for (size_t i = 0; i < cell->count; i++)
        if (ends_in_colon(&cell->words[i]))
            return line->count == 2 ? i + 1 == cell->count
                                    : line->count == 1 && i + 1 < cell->count;
    return false;
}

/* An amount that has no label with a colon before it needs the rest of its row. */
static bool has_bare_amount(Lines lines) {
    for (const Line *line = lines.items; line < lines.items + lines.count; line++)
        for (size_t i = 0; i < line->count; i++)
            if (is_amount(&line->cells[i]) && !ends_in_colon(line->cells[i].words) &&
                !(i > 0 && is_label(&line->cells[i - 1])))
                return true;
    return false;
}

static float widest_cell(Lines lines) {
    float widest = 0;
    for (const Line *line = lines.items; line < lines.items + lines.count; line++)
        for (size_t i = 0; i < line->count; i++)
            widest = fmaxf(widest, line->cells[i].x1 - line->cells[i].x0);
    return widest;
}

bool is_running_text(Lines lines) {
    float widest = widest_cell(lines);
    size_t cells = 0, full = 0, flush = 0, continued = 0, caseless = 0;
    for (const Line *line = lines.items; line < lines.items + lines.count; line++)
        for (const LineCell *cell = line->cells; cell < line->cells + line->count; cell++) {
            if (cell + 1 < line->cells + line->count && is_list_marker(cell))
                continue;
            float width = cell->x1 - cell->x0;
            int32_t first = first_character(cell->words);
            cells++;
            full += width >= 0.7F * widest && width >= MIN_COLUMN_WIDTH * cell->size;
            flush += width >= 0.9F * widest;
            continued += u_islower(first) && cell->count > 2;
            caseless += u_isalpha(first) && !u_islower(first) && !u_isupper(first);
        }
    /* Where no lower case shows that a sentence goes on, nearly all lines must be full. */
    bool goes_on = 2 * caseless > cells ? 3 * flush >= 2 * cells : 5 * continued >= cells;
    return lines.count >= 3 && 5 * full >= 3 * cells && goes_on;
}

/* Each line stands below the one before, and none but the first is a label without its value. */
static bool is_one_column(Lines lines) {
    size_t single = lines.items->count == 1;
    for (const Line *line = lines.items + 1; line < lines.items + lines.count; line++) {
        const LineCell *last = &line->cells[line->count - 1];
        const LineCell *last_above = &line[-1].cells[line[-1].count - 1];
        if (line->cells->x0 > last_above->x1 || last->x1 < line[-1].cells->x0 || is_label(last))
            return false;
        single += line->count == 1;
    }
    return 4 * single >= 3 * lines.count;
}

/* The last line of an address that has its town or its mail address; NULL if the lines are no
 * address. A column of a table has those in most rows. */
static const Line *end_of_address(Lines lines) {
    if (lines.count > MAX_ADDRESS_LINES || has_bare_amount(lines) || !is_one_column(lines))
        return NULL;
    const Line *end = NULL;
    size_t postcodes = 0, leading_postcodes = 0, mail_addresses = 0;
    for (const Line *line = lines.items + 1; line < lines.items + lines.count; line++) {
        bool is_town = has_postcode(line->cells), is_mail = is_mail_address(line->cells);
        postcodes += is_town;
        leading_postcodes += is_town && u_isdigit(first_character(line->cells->words));
        mail_addresses += is_mail;
        end = is_town || is_mail ? line : end;
    }
    /* "1200 Main Street" looks like a postcode and a town. */
    return postcodes <= 2 && leading_postcodes <= 1 && mail_addresses <= 1 ? end : NULL;
}

/* Most lines are a label, a colon and a value, and no label is that of the line before. */
static bool is_labelled_values(Lines lines) {
    size_t labelled = 0;
    for (size_t i = 0; i < lines.count; i++) {
        const Line *line = &lines.items[i];
        const PlacedWord *word = line->cells->words;
        const PlacedWord *above = i > 0 ? line[-1].cells->words : NULL;
        bool repeats = above && ends_in_colon(word) &&
                       bytes_compare(word->text, word->length, above->text, above->length) == 0;
        if (repeats || line->count > 2 || has_postcode(&line->cells[line->count - 1]))
            return false;
        labelled += has_colon_before_value(line);
    }
    return lines.count >= 2 && 3 * labelled >= 2 * lines.count;
}

bool are_separate_blocks(Lines left, Lines right) {
    if (left.count < 2 || right.count < 2)
        return false;
    /* What starts below an address belongs to the lines that follow the address. */
    const Line *end = end_of_address(left);
    if (end)
        return right.items->baseline <= end->baseline && !has_bare_amount(right);
    if (end_of_address(right))
        return is_labelled_values(left) || is_running_text(left);
    if (!is_running_text(left) || has_bare_amount(left))
        return false;
    return is_labelled_values(right) || (is_running_text(right) && !has_bare_amount(right));
}
