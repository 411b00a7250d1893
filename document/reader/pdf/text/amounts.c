/* Keeps the meaning of digits that are set apart by place alone: raised cents, footnote marks, and
 * cents in a ruled column of their own. */
#include <stdlib.h>
#include <string.h>
#include <unicode/uchar.h>

#include "base/ascii.h"
#include "base/search.h"
#include "base/utf8.h"
#include "document/reader/pdf/text/walls.h"
#include "document/reader/pdf/text/words.h"

#define MAX_SCRIPT_BYTES 8
#define MAX_SIGN_BYTES 4
#define MAX_SCRIPT_RATIO 0.86f /* of its size to that of the word before it */
#define MAX_LINES_SEARCHED 8
#define MAX_WORDS_TO_HEADING 2000

static bool is_two_digits(const PlacedWord *word) {
    return word->length == 2 && is_digit(word->text[0]) && is_digit(word->text[1]);
}

static bool ends_in_cents(const PlacedWord *word) {
    const char *end = word->text + word->length;
    return word->length >= 4 && is_digit(end[-1]) && is_digit(end[-2]) &&
           (end[-3] == '.' || end[-3] == ',') && is_digit(end[-4]);
}

static int32_t last_character(const PlacedWord *word) {
    int32_t code = 0;
    for (size_t at = 0; at < word->length;)
        code = utf8_next(word->text, word->length, &at);
    return code;
}

/* Digits with marks between their thousands, after at most a sign and a short name of a currency.
 */
static bool is_whole_amount(const PlacedWord *word) {
    size_t prefix = strcspn(word->text, "0123456789");
    const char *at = word->text + prefix;
    if (!*at || utf8_count(word->text, prefix) > 4)
        return false;
    at += strspn(at, "0123456789");
    while (*at && strchr(".,'", *at) && strspn(at + 1, "0123456789") >= (at[3] == ',' ? 2u : 3u))
        at += 1 + strspn(at + 1, "0123456789");
    return !*at || (!at[1] && (*at == '.' || *at == ','));
}

/* The decimal mark that most amounts on the page have. */
static char prevailing_mark(const PlacedWord *words, size_t count) {
    long commas = 0;
    for (size_t i = 0; i < count; i++)
        if (ends_in_cents(&words[i]))
            commas += words[i].text[words[i].length - 3] == ',' ? 1 : -1;
    return commas > 0 ? ',' : '.';
}

static void set_text(fz_context *context, PlacedWord *word, const char *text) {
    if (!text)
        fz_throw(context, FZ_ERROR_MEMORY, "out of memory");
    word->text = text;
    word->length = strlen(text);
}

static void join(fz_context *context, Words *words, PlacedWord *word, const char *between,
                 PlacedWord *next) {
    set_text(context, word, arena_printf(&words->texts, "%s%s%s", word->text, between, next->text));
    word_set_box(word, fz_union_rect(word_box(word), word_box(next)));
    next->length = 0;
}

static void join_cents(fz_context *context, Words *words, PlacedWord *units, PlacedWord *cents,
                       char page_mark) {
    const char *number = units->text + strcspn(units->text, "0123456789");
    char mark[2] = {page_mark};
    if (!is_digit(units->text[units->length - 1]))
        mark[0] = '\0';
    else if (strpbrk(number, ".,"))
        mark[0] = strchr(number, '.') ? ',' : '.';
    join(context, words, units, mark, cents);
}

/* The first word at or after the place, in the order of the words. */
static size_t search(const PlacedWord *words, size_t count, float baseline, float x) {
    return PARTITION_POINT(i, count,
                           words[i].baseline < baseline ||
                               (words[i].baseline == baseline && words[i].x0 < x));
}

/* A script is smaller than its host. Cents may also be just raised. */
static bool is_set_off(const PlacedWord *script, const PlacedWord *host) {
    return script->size <= MAX_SCRIPT_RATIO * host->size ||
           (script->size <= host->size && is_two_digits(script) && is_whole_amount(host) &&
            host->baseline - script->baseline > 0.2f * host->size &&
            fabsf(script->x0 - host->x1) < 0.1f * host->size);
}

/* The word that a raised, lowered or merely smaller one follows closely; or NULL. */
static PlacedWord *find_host(PlacedWord *words, size_t count, const PlacedWord *script) {
    size_t line = search(words, count, script->baseline - 0.5f * script->size, -INFINITY);
    for (int i = 0; i < MAX_LINES_SEARCHED && line < count; i++) {
        float baseline = words[line].baseline, rise = baseline - script->baseline;
        if (rise > 2 * script->size)
            break;
        size_t after = search(words, count, baseline, script->x0);
        PlacedWord *host = after > line ? &words[after - 1] : NULL;
        if (host && host->length > 0 && is_set_off(script, host) && rise < 0.65f * host->size &&
            script->x0 - host->x1 > -0.3f * host->size &&
            script->x0 - host->x1 < (rise > 0.1f * host->size ? 0.35f : 0.14f) * host->size)
            return host;
        line = search(words, count, baseline, INFINITY);
    }
    return NULL;
}

/* Notes the numbers of two digits that are raised at the start of a text, as a footnote's is. */
static void find_footnotes(PlacedWord *words, size_t count, bool is_footnote[100]) {
    for (size_t i = 0; i < count; i++) {
        const PlacedWord *mark = &words[i];
        if (!is_two_digits(mark) || find_host(words, count, mark))
            continue;
        size_t line = search(words, count, mark->baseline + 0.15f * mark->size, -INFINITY);
        size_t next = line < count ? search(words, count, words[line].baseline, mark->x0) : count;
        if (next < count && fabsf(words[next].baseline - mark->baseline) < mark->size &&
            fabsf(words[next].x0 - mark->x1) < words[next].size &&
            mark->size <= MAX_SCRIPT_RATIO * words[next].size)
            is_footnote[strtol(mark->text, NULL, 10)] = true;
    }
}

static void raise_digits(fz_context *context, Words *words, PlacedWord *script) {
    static const char *const RAISED[] = {"⁰", "¹", "²", "³", "⁴", "⁵", "⁶", "⁷", "⁸", "⁹"};
    buffer_truncate(&words->text, 0);
    for (const char *at = script->text; *at; at++)
        if (is_digit(*at))
            buffer_add_text(&words->text, RAISED[*at - '0']);
        else
            buffer_add(&words->text, at, 1);
    require_buffer(context, &words->text);
    set_text(context, script, arena_copy(&words->texts, words->text.data, words->text.length));
}

static void attach_script(fz_context *context, Words *words, PlacedWord *host, PlacedWord *script,
                          const bool *is_footnote, char mark) {
    bool is_raised = host->baseline - script->baseline > 0.1f * host->size;
    bool touches = script->x0 - host->x1 < 0.14f * host->size;
    bool has_digit = strpbrk(script->text, "0123456789");
    int32_t last = last_character(host);
    if (is_two_digits(script) && is_whole_amount(host) &&
        !is_footnote[strtol(script->text, NULL, 10)]) {
        join_cents(context, words, host, script, mark);
    } else if ((strchr(".,", script->text[0]) && is_whole_amount(host)) ||
               (is_two_digits(script) && u_charType(last) == U_CURRENCY_SYMBOL)) {
        join(context, words, host, "", script);
    } else {
        if (is_raised && has_digit)
            raise_digits(context, words, script);
        if (touches && (!has_digit || u_isalpha(last)))
            join(context, words, host, "", script);
    }
}

/* Joins a small raised currency sign to the figure after it. */
static void attach_raised_sign(fz_context *context, Words *all, PlacedWord *sign) {
    PlacedWord *words = ITEMS(all->words, PlacedWord);
    size_t count = COUNT(all->words, PlacedWord);
    size_t line = search(words, count, sign->baseline, INFINITY);
    for (int i = 0; i < MAX_LINES_SEARCHED && line < count; i++) {
        float baseline = words[line].baseline;
        size_t next = search(words, count, baseline, sign->x0);
        PlacedWord *figure = next < count ? &words[next] : NULL;
        if (figure && figure->baseline == baseline && figure->length > 0 &&
            is_digit(*figure->text) && sign->size <= MAX_SCRIPT_RATIO * figure->size &&
            baseline - sign->baseline < 0.65f * figure->size &&
            fabsf(figure->x0 - sign->x1) < 0.35f * figure->size) {
            set_text(context, figure, arena_printf(&all->texts, "%s%s", sign->text, figure->text));
            word_set_box(figure, fz_union_rect(word_box(figure), word_box(sign)));
            sign->length = 0;
            return;
        }
        line = search(words, count, baseline, INFINITY);
    }
}

void words_attach_scripts(fz_context *context, Words *all) {
    PlacedWord *words = ITEMS(all->words, PlacedWord);
    size_t count = COUNT(all->words, PlacedWord);
    float largest = 0;
    for (size_t i = 0; i < count; i++)
        largest = fz_max(largest, words[i].size);
    bool is_footnote[100] = {0};
    char mark = 0;
    for (size_t i = 0; i < count; i++) {
        PlacedWord *script = &words[i];
        if (script->length == 0 || script->length > MAX_SCRIPT_BYTES ||
            (script->size > MAX_SCRIPT_RATIO * largest && !is_two_digits(script)))
            continue;
        PlacedWord *host = find_host(words, count, script);
        if (!host)
            continue;
        if (!mark) {
            mark = prevailing_mark(words, count);
            find_footnotes(words, count, is_footnote);
        }
        attach_script(context, all, host, script, is_footnote, mark);
    }
    for (size_t i = 0; i < count; i++)
        if (words[i].length > 0 && words[i].length <= MAX_SIGN_BYTES &&
            words[i].size <= MAX_SCRIPT_RATIO * largest &&
            u_charType(last_character(&words[i])) == U_CURRENCY_SYMBOL)
            attach_raised_sign(context, all, &words[i]);
}

static float find_wall(const Buffer *walls, float from, float to, const PlacedWord *word) {
    return wall_between(walls, from, to, word->baseline, word->size);
}

static bool names_cents(const PlacedWord *word) {
    static const char *const NAMES[] = {"p",   "c",     "¢",     "ct",    "cts",      "cent",
                                        "rp",  "cents", "pence", "paise", "centimes", "gr",
                                        "øre", "öre",   "ps",    "cs",    "sen",      "fils"};
    size_t length = strcspn(word->text, ".");
    for (size_t i = 0; i < sizeof NAMES / sizeof *NAMES; i++)
        if (strlen(NAMES[i]) == length && fz_strncasecmp(word->text, NAMES[i], length) == 0)
            return true;
    return false;
}

/* Looks up the column that starts at the wall. Cents have no heading of their own but their name.
 */
static bool is_column_of_cents(const Words *all, const PlacedWord *cents, float wall) {
    const PlacedWord *words = ITEMS(all->words, PlacedWord);
    for (const PlacedWord *word = cents; word > words && cents - word < MAX_WORDS_TO_HEADING;) {
        word--;
        if (word->x1 <= wall || word->x0 > cents->x1 + cents->size)
            continue;
        if (word->length == 0 || word->x0 < wall || names_cents(word))
            return true;
        if (strspn(word->text, "-") == word->length)
            continue;
        return !is_two_digits(word) && cents->baseline - word->baseline > 4 * cents->size &&
               isnan(find_wall(&all->walls, wall - 1, wall + 1, word));
    }
    return true;
}

/* The units end at a wall. The cents follow it in a narrow cell, and that of the units is wider. */
static bool are_ruled_cents(const Words *all, const PlacedWord *units, const PlacedWord *cents) {
    float size = cents->size, wall = find_wall(&all->walls, units->x1 - 1, cents->x0 + 1, cents);
    if (isnan(wall) || wall - units->x1 > 1.5f * size || cents->x0 - wall > 2 * size)
        return false;
    float end = find_wall(&all->walls, cents->x1 - 1, wall + 8 * size, cents);
    float width = isnan(end) ? cents->x1 - wall : end - wall;
    if (width > 4 * size || !isnan(find_wall(&all->walls, wall - 1.25f * width, units->x0, cents)))
        return false;
    return is_column_of_cents(all, cents, wall);
}

void words_join_ruled_cents(fz_context *context, Words *all) {
    PlacedWord *words = ITEMS(all->words, PlacedWord);
    size_t count = COUNT(all->words, PlacedWord);
    char mark = 0;
    for (size_t i = 1; i < count && all->walls.length > 0; i++) {
        PlacedWord *units = &words[i - 1], *cents = &words[i];
        if (!is_two_digits(cents) || units->length == 0 || units->baseline != cents->baseline ||
            cents->x0 - units->x1 > 3.5f * cents->size || !is_whole_amount(units))
            continue;
        if (!mark)
            mark = prevailing_mark(words, count);
        if (are_ruled_cents(all, units, cents))
            join_cents(context, all, units, cents, mark);
    }
}
