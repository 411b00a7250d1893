/* Tells words from noise by their confidence, and mends amounts that OCR has split. */
#include "document/reader/image/reading.h"

#include <glib.h>
#include <math.h>
#include <string.h>

/* A word with less confidence is doubtful, and one with more is certain. */
static const float DOUBTFUL = 0.3F, CERTAIN = 0.7F;
/* The height of a word's ink, in units of its font size. */
static const float INK_HEIGHT = 0.75F;

/* An ideograph says as much as a short word. */
static size_t count_alphanumeric(const PlacedWord *word) {
    size_t count = 0;
    for (const char *at = word->text; *at; at = g_utf8_next_char(at))
        if (g_unichar_isalnum(g_utf8_get_char(at)))
            count += g_unichar_iswide(g_utf8_get_char(at)) ? 3 : 1;
    return count;
}

static size_t count_digits(const PlacedWord *word) {
    size_t count = 0;
    for (size_t i = 0; i < word->length; i++)
        count += g_ascii_isdigit(word->text[i]);
    return count;
}

/* Specks, edges and remains of rules come out as signs or a few letters. A doubtful figure stays,
 * with its confidence, since it may be the value that is asked for; so does a minus sign. */
static bool is_noise(const PlacedWord *word) {
    size_t alphanumeric = count_alphanumeric(word);
    if (alphanumeric == 0)
        return (word->confidence < DOUBTFUL && strcmp(word->text, "-") != 0) ||
               strspn(word->text, "|_~") == word->length;
    return word->confidence < DOUBTFUL && alphanumeric <= 2 && count_digits(word) == 0;
}

/* In type of fixed width, the room around a decimal mark is taken for a space: "64. 15". A figure
 * and a point that start a line number it, and one with a comma may be part of a list, unless it
 * starts a cell. */
static bool is_split_amount(const PlacedWord *line, size_t at) {
    const PlacedWord *units = &line[at], *cents = units + 1;
    float height = cents->y1 - cents->y0;
    if (at == 0 || units->length < 2 || !g_ascii_isdigit(units->text[units->length - 2]) ||
        cents->x0 - units->x1 > height)
        return false;
    char mark = units->text[units->length - 1];
    size_t digits = strspn(cents->text, G_CSET_DIGITS);
    bool is_cents = digits == 2 && cents->length == 2;
    bool starts_cell = units->x0 - units[-1].x1 > 2 * height;
    return mark == '.' ? is_cents : mark == ',' && starts_cell && (is_cents || digits == 3);
}

/* Returns the new count. */
static size_t join_split_amounts(PlacedWord *line, size_t count, Arena *texts) {
    for (size_t i = 0; i + 1 < count; i++) {
        PlacedWord *units = &line[i], *cents = units + 1;
        char *text =
            is_split_amount(line, i) ? arena_printf(texts, "%s%s", units->text, cents->text) : NULL;
        if (!text)
            continue;
        units->text = text;
        units->length += cents->length;
        units->x1 = cents->x1;
        units->confidence = fminf(units->confidence, cents->confidence);
        count--;
        memmove(cents, cents + 1, (count - i - 1) * sizeof *line);
    }
    return count;
}

void reading_finish_line(Reading *reading, size_t first, float baseline, Arena *texts) {
    if (reading_count(reading) == first)
        return;
    PlacedWord *line = reading_words(reading) + first;
    size_t kept = 0, characters = 0;
    float heights = 0, confidences = 0;
    bool has_figure = false;
    for (size_t i = 0; first + i < reading_count(reading); i++) {
        PlacedWord word = line[i];
        size_t alphanumeric = count_alphanumeric(&word);
        reading->found += alphanumeric;
        reading->certain += word.confidence >= CERTAIN && alphanumeric > 1 ? alphanumeric : 0;
        if (is_noise(&word))
            continue;
        characters += alphanumeric;
        heights += alphanumeric * (word.y1 - word.y0);
        confidences += alphanumeric * word.confidence;
        has_figure |= count_digits(&word) >= 3;
        line[kept++] = word;
    }
    bool is_writing = characters > 0 && (confidences >= DOUBTFUL * characters || has_figure);
    kept = is_writing ? join_split_amounts(line, kept, texts) : 0;
    /* Tesseract has followed the line's slope and curve, so its words are made level. */
    for (size_t i = 0; i < kept; i++) {
        line[i].size = heights / characters / INK_HEIGHT;
        line[i].baseline = baseline;
    }
    buffer_truncate(&reading->words, (first + kept) * sizeof *line);
}

void reading_add_certain_lines(Reading *reading, const Reading *other) {
    enum { MIN_CERTAIN_WORD = 3 };
    const PlacedWord *words = reading_words(other);
    for (size_t first = 0, end = 0; first < reading_count(other); first = end) {
        bool is_certain = false;
        for (; end < reading_count(other) && words[end].baseline == words[first].baseline; end++)
            is_certain |= words[end].confidence >= CERTAIN &&
                          count_alphanumeric(&words[end]) >= MIN_CERTAIN_WORD;
        if (is_certain)
            buffer_add(&reading->words, words + first, (end - first) * sizeof *words);
    }
}

void move_word(PlacedWord *word, float x, float y, float scale) {
    word->x0 = (word->x0 + x) * scale;
    word->x1 = (word->x1 + x) * scale;
    word->y0 = (word->y0 + y) * scale;
    word->y1 = (word->y1 + y) * scale;
    word->baseline = (word->baseline + y) * scale;
    word->size *= scale;
}
