/* A draft is guessed as text, piece by piece, and then tokenised as a whole. */
#include "extraction/sampler/draft.h"

#include <string.h>

enum {
    TEXT_BYTES = 256,
    VALUE_BYTES = 96,
    MATCHED_LETTERS = 48,
    FEW_LETTERS = 4,
};

/* What a token was guessed from. */
typedef enum {
    GUESS_FORCED = DRAFT_FORCED, /* the schema's own text */
    GUESS_OPENING = FIRST_CALLER_DRAFT_KIND,
    GUESS_CLOSING,
    GUESS_BY_FEW_LETTERS, /* the first token after a short match in the document */
    GUESS_COPY,
    GUESS_AMONG_CANDIDATES, /* the first token where several dates or numbers could follow */
    GUESS_CANDIDATE,
    GUESS_CELL, /* the first token of what a row has for a field */
    GUESS_IN_CELL,
} Guess;

const double FIRST_DRAFT_RATES[MAX_DRAFT_KINDS] = {
    [GUESS_OPENING] = 0.9, [GUESS_CLOSING] = 0.7,          [GUESS_BY_FEW_LETTERS] = 0.6,
    [GUESS_COPY] = 0.9,    [GUESS_AMONG_CANDIDATES] = 0.4, [GUESS_CANDIDATE] = 0.9,
    [GUESS_CELL] = 0.9,    [GUESS_IN_CELL] = 0.98,
};

typedef struct {
    Matcher *matcher; /* after the text */
    char bytes[TEXT_BYTES];
    Guess kinds[TEXT_BYTES];
    size_t length;
} Text;

static void append(Text *text, const char *bytes, size_t length, Guess first, Guess rest) {
    for (size_t i = 0; i < length && text->length < TEXT_BYTES; i++) {
        text->bytes[text->length] = bytes[i];
        text->kinds[text->length++] = i == 0 ? first : rest;
    }
}

static bool extend(Text *text, const char *bytes, size_t length, Guess first, Guess rest) {
    bool taken = length > 0 && matcher_feed(text->matcher, bytes, length) == MATCH_OK;
    if (taken)
        append(text, bytes, length, first, rest);
    return taken;
}

/* The last candidate is the longest of those that differ only in their final zeros. */
static bool finish_candidate(Text *text, const Answer *answer) {
    size_t written = answer->held_length - answer->held_lead;
    CandidateList list =
        candidates_starting(answer->offered, answer->held + answer->held_lead, written);
    if (list.count == 0)
        return false;
    const Candidate *last = &list.items[list.count - 1];
    bool agree = strncmp(list.items->spelling, last->spelling, strlen(list.items->spelling)) == 0;
    const char *rest = last->spelling + written;
    append(text, rest, strlen(rest), agree ? GUESS_CANDIDATE : GUESS_AMONG_CANDIDATES,
           GUESS_CANDIDATE);
    append(text, "\"", answer->held_lead > 0, GUESS_CLOSING, GUESS_CLOSING);
    if (text->length > 0 && text->bytes[text->length - 1] == '"')
        text->kinds[text->length - 1] = GUESS_CLOSING;
    return matcher_feed(text->matcher, last->value, strlen(last->value)) == MATCH_OK;
}

/* The end of the string or number being written, after any escape. */
static const char *value_tail(const Answer *answer, const char *end) {
    const char *stops = matcher_place(answer->matcher) == PLACE_STRING ? "\"" : " \n:,[";
    const char *start = end;
    while (start > answer->text.data && !strchr(stops, start[-1]) &&
           end - start < MATCHED_LETTERS && !(start > answer->text.data + 1 && start[-2] == '\\'))
        start--;
    return start;
}

/* Where the document goes on after the longest run of words that ends the value; NULL if nowhere.
 */
static const char *find_tail(const Analysis *analysis, const char *tail, const char *end,
                             size_t *matched) {
    for (const char *word = tail; word < end; word++) {
        if (!passage_letter(*word) || (word > tail && passage_letter(word[-1])))
            continue;
        char letters[MATCHED_LETTERS];
        const char *marks = word; /* what the value has after its last letter */
        *matched = 0;
        for (const char *at = word; at < end; at++) {
            if (passage_letter(*at)) {
                letters[(*matched)++] = passage_letter(*at);
                marks = at + 1;
            }
        }
        Passage found = passages_find(&analysis->passages, letters, *matched, false);
        if (found.before == GAP_NONE)
            continue;
        const char *next = analysis->text + found.span.end;
        for (; marks < end && *marks == *next; marks++)
            next++;
        return marks < end && end[-1] == ' ' ? next + strspn(next, " \t\r\n") : next;
    }
    return NULL;
}

/* Up to the end of the line or column. */
static size_t field_length(const char *text) {
    size_t length = 0;
    while (length < VALUE_BYTES && (unsigned char)text[length] >= ' ' &&
           !strchr("\"\\|", text[length]) && (text[length] != ' ' || text[length + 1] != ' '))
        length++;
    return length - (length > 0 && text[length - 1] == ' ');
}

/* A string goes on past the end of a line or column after a comma, with one space for the gap. */
static bool extend_copy(Text *text, char last, const char *next, Guess first) {
    for (size_t length; text->length < VALUE_BYTES; next += length, first = GUESS_COPY) {
        size_t gap = last == ',' ? strspn(next, " \t\r\n") : 0;
        next += gap;
        length = field_length(next);
        if (length == 0)
            break;
        if ((gap > 0 && !extend(text, " ", 1, first, first)) ||
            !extend(text, next, length, gap > 0 ? GUESS_COPY : first, GUESS_COPY))
            return false;
        last = next[length - 1];
    }
    return extend(text, "\"", 1, GUESS_CLOSING, GUESS_CLOSING);
}

static bool finish_copy(Text *text, const Answer *answer, const Analysis *analysis) {
    const char *end = answer->text.data + answer->text.length;
    size_t matched;
    const char *next = find_tail(analysis, value_tail(answer, end), end, &matched);
    if (!next)
        return false;
    Guess first = matched < FEW_LETTERS ? GUESS_BY_FEW_LETTERS : GUESS_COPY;
    if (matcher_place(answer->matcher) == PLACE_STRING)
        return extend_copy(text, end[-1], next, first);
    size_t length = strspn(next, "0123456789.");
    return length == 0 || extend(text, next, length, first, GUESS_COPY);
}

/* The matcher has not seen bytes that are held, so it gets the whole of their value. */
static bool finish_cell(Text *text, const Answer *answer, const ExpectedCell *cell,
                        const char *written, size_t length) {
    const char *rest;
    cell_course(cell, written, length, &rest);
    bool is_quoted = *written == '"';
    if (answer->held_length == 0)
        return (!*rest || extend(text, rest, strlen(rest), GUESS_IN_CELL, GUESS_IN_CELL)) &&
               (!is_quoted || extend(text, "\"", 1, GUESS_IN_CELL, GUESS_IN_CELL));
    append(text, rest, strlen(rest), GUESS_IN_CELL, GUESS_IN_CELL);
    append(text, "\"", is_quoted, GUESS_IN_CELL, GUESS_IN_CELL);
    size_t quote = !cell->is_number;
    return matcher_feed(text->matcher, "\"", quote) == MATCH_OK &&
           matcher_feed(text->matcher, cell->value, strlen(cell->value)) == MATCH_OK &&
           matcher_feed(text->matcher, "\"", quote) == MATCH_OK;
}

static bool finish_value(Text *text, const Answer *answer, const Analysis *analysis) {
    char written[MAX_CELL_TEXT];
    size_t length;
    const ExpectedCell *cell = answer_cell(answer, written, &length);
    if (cell)
        return finish_cell(text, answer, cell, written, length);
    if (answer->held_length > 0)
        return finish_candidate(text, answer);
    Place place = matcher_place(answer->matcher);
    if (place == PLACE_NUMBER || place == PLACE_STRING)
        return finish_copy(text, answer, analysis);
    return true;
}

static void extend_forced(Text *text, Guess first) {
    char bytes[TEXT_BYTES];
    size_t length = matcher_forced(text->matcher, LAYOUT_SPACED, bytes, TEXT_BYTES - text->length);
    extend(text, bytes, length, first, GUESS_FORCED);
}

/* Adds the value that the row has for the next member, if the item is the one being written. */
static bool add_cell(Text *text, const RowTracker *rows) {
    Slot slot;
    if (!rows || !matcher_slot(text->matcher, &slot) ||
        (rows->item_start > 0 && memchr(text->bytes, '}', text->length)))
        return false;
    const ExpectedCell *cell = tracker_expect(rows, text->matcher, &slot);
    if (!cell)
        return false;
    bool is_absent = cell->state == CELL_ABSENT;
    const char *quote = is_absent || cell->is_number ? "" : "\"";
    char value[MAX_CELL_BYTES + 2];
    char *end = stpcpy(stpcpy(stpcpy(value, quote), is_absent ? "null" : cell->value), quote);
    if (text->length > 0) /* the last forced token is left to the model */
        text->kinds[text->length - 1] = GUESS_IN_CELL;
    return extend(text, value, (size_t)(end - value), GUESS_CELL, GUESS_IN_CELL);
}

/* Goes through the rest of a row. */
static void add_cells(Text *text, const RowTracker *rows) {
    while (rows && rows->table && text->length < TEXT_BYTES) {
        size_t value_end = text->length;
        extend_forced(text, value_end > 0 && text->bytes[value_end - 1] == '"' ? GUESS_FORCED
                                                                               : GUESS_IN_CELL);
        if (!add_cell(text, rows))
            break;
    }
}

/* Returns how much of the text is worth feeding: what ends an answer is not. */
static size_t lead_to_next_value(Text *text, const RowTracker *rows) {
    size_t value_end = text->length;
    bool closed = value_end > 0 && text->bytes[value_end - 1] == '"';
    add_cells(text, rows);
    extend_forced(text, closed ? GUESS_FORCED : GUESS_CLOSING);
    if (matcher_finished(text->matcher))
        return value_end - closed;
    bool may_go_on =
        text->length == value_end || (rows && rows->table && text->bytes[text->length - 1] == '}');
    if (may_go_on && extend(text, ", ", 2, GUESS_CLOSING, GUESS_FORCED))
        extend_forced(text, GUESS_FORCED);
    Slot slot;
    if (matcher_slot(text->matcher, &slot) && slot.types & TYPE_STRING)
        extend(text, "\"", 1, GUESS_OPENING, GUESS_OPENING);
    if (text->length > value_end) /* the last forced token is left to the model */
        text->kinds[text->length - 1] = GUESS_OPENING;
    return text->length;
}

void draft_guess(Draft *draft, Sampler *sampler, const Analysis *analysis, Buffer *scratch) {
    Text text = {.matcher = sampler->scratch};
    matcher_copy(text.matcher, sampler->answer.matcher);
    size_t wanted = finish_value(&text, &sampler->answer, analysis)
                        ? lead_to_next_value(&text, sampler->answer.rows)
                        : text.length;

    Error unused;
    draft->count = 0;
    buffer_truncate(scratch, 0);
    if (!tokenizer_encode_exact(sampler->tokenizer, text.bytes, text.length, scratch, &unused))
        return;
    const Token *tokens = (const void *)scratch->data;
    size_t count = scratch->length / sizeof *tokens;
    for (size_t at = 0; draft->count < count && draft->count < MAX_DRAFTS; draft->count++) {
        size_t length;
        tokenizer_bytes(sampler->tokenizer, tokens[draft->count], &length);
        if (at + length > wanted)
            break;
        Guess first = text.kinds[at];
        at += length;
        draft->tokens[draft->count] = tokens[draft->count];
        draft->kinds[draft->count] = first == GUESS_FORCED ? text.kinds[at - 1] : first;
    }
}
