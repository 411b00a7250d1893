/* Finds an option's words, and reads the boxes, denials and labels around them. */
#include "extraction/candidates/scoring/options.h"

#include <string.h>

enum { MAX_OPTION_LETTERS = 96, MAX_PLACES = 256, REACH = 4 };

typedef struct {
    OptionMention *items;
    size_t count;
    unsigned merit; /* of those that are kept */
} Found;

static void add(Found *found, size_t first, size_t end, OptionMatch match, unsigned merit) {
    found->count = merit > found->merit ? 0 : found->count;
    found->merit = merit > found->merit ? merit : found->merit;
    if (merit == found->merit && found->count < MAX_MENTIONS)
        found->items[found->count++] = (OptionMention){{(uint32_t)first, (uint32_t)end}, match};
}

static bool is_boolean(const char *option) {
    return *option != '"';
}

static void find_name(const FeatureSink *sink, Found *found) {
    const WordList *list = sink->list;
    for (size_t first = 0, end = 1; first < list->count; first = end++) {
        unsigned seen = sink->matches[first], about = seen == ABOUT_BIT;
        for (size_t i = first + 1; seen && i < list->count && i <= end + 1; i++) {
            if (list->words[i].gap.size >= BREAK_CELL)
                break;
            end = sink->matches[i] ? i + 1 : end;
            seen |= sink->matches[i];
            about += sink->matches[i] == ABOUT_BIT;
        }
        unsigned named = (unsigned)__builtin_popcount(seen & (ABOUT_BIT - 1));
        if (seen)
            add(found, first, end,
                !named                            ? MATCH_SOME_WORDS
                : named < sink->field->name_count ? MATCH_STEMS
                                                  : MATCH_EXACTLY,
                4 * named + (about < 3 ? about : 3));
    }
}

/* Words that start with these letters, and have their stem or end with them. */
static void find_letters(const FeatureSink *sink, const char *letters, size_t count, bool is_whole,
                         Found *found) {
    enum { STEM_LETTERS = 5 };
    const WordList *list = sink->list;
    const Passages *passages = list->passages;
    size_t compared = is_whole || count < STEM_LETTERS ? count : STEM_LETTERS;
    StartRange range = passages_starting(passages, letters, compared);
    for (size_t i = range.first; i < range.end && i < range.first + MAX_PLACES; i++) {
        size_t start = passages->starts[i];
        size_t first = list->word_of[start], last = list->word_of[start + compared - 1];
        size_t rest = list->words[last + 1].letter - start - compared;
        bool has_ending = count > 3 && rest <= 3 && list->words[last].shape < SHAPE_CODE;
        if (is_whole && (rest == 0 || has_ending))
            add(found, first, last + 1, rest ? MATCH_STEMS : MATCH_EXACTLY, 3);
        else if (!is_whole && !sink->matches[first] &&
                 list->words[first].stem == stem_of(letters, count))
            add(found, first, first + 1, MATCH_SOME_WORDS, 1);
    }
}

static void find_option(const FeatureSink *sink, ValueList currencies, size_t option,
                        Found *found) {
    enum { CODE_BYTES = 3, TELLING_LETTERS = 4 };
    const SchemaSlot *slot = sink->field->slot;
    const char *text = slot->options[option];
    char letters[MAX_OPTION_LETTERS];
    size_t count = 0;
    for (const char *at = text; *at && count < MAX_OPTION_LETTERS; at++)
        if (passage_letter(*at))
            letters[count++] = passage_letter(*at);
    for (size_t i = 0; i < currencies.count && i < MAX_PLACES && strlen(text) == CODE_BYTES + 2;
         i++)
        for (size_t j = 0; j < currencies.items[i].likely && !currencies.items[i].doubtful; j++)
            if (strncmp(currencies.items[i].readings[j], text + 1, CODE_BYTES) == 0 &&
                !found->count) {
                size_t word = word_list_find(sink->list, currencies.items[i].span.start);
                add(found, word, word, MATCH_EXACTLY, 3);
            }
    if (count > 0 && found->count == 0)
        find_letters(sink, letters, count, true, found);
    for (size_t at = 0, used = 0, length; text[at] && found->merit <= 1; at += length + !length) {
        for (length = 0; passage_letter(text[at + length]);)
            length++;
        if (length >= TELLING_LETTERS && used + length <= count)
            find_letters(sink, letters + used, length, false, found);
        used += length;
    }
}

size_t option_mentions(const FeatureSink *sink, ValueList currencies, size_t option,
                       OptionMention mentions[MAX_MENTIONS]) {
    Found found = {.items = mentions};
    if (is_boolean(sink->field->slot->options[option]))
        find_name(sink, &found);
    else
        find_option(sink, currencies, option, &found);
    if (found.count == 0)
        add(&found, 0, 0, MATCH_NO_WORD, 0);
    return found.count;
}

/* A choice is a question with a box for each answer. */
typedef enum { BOX_NONE, BOX_EMPTY, BOX_TICKED, BOX_CHOICE } Box;

static Box box_at(const char *text) {
    static const char *const BOXES[] = {"[ ]", "( )", "[]",  "☐", "□", "○", "[x]",
                                        "[X]", "(x)", "(X)", "☒", "☑", "◉"};
    enum { EMPTY_BOXES = 6 };
    for (size_t i = 0; i < sizeof BOXES / sizeof *BOXES; i++)
        if (strncmp(text, BOXES[i], strlen(BOXES[i])) == 0)
            return i < EMPTY_BOXES ? BOX_EMPTY : BOX_TICKED;
    return BOX_NONE;
}

/* The nearest box on the line before the words, unless the line's boxes follow their labels, as
 * they do if it ends in one. `*ticked` gets the end of a ticked box that leads a later label. */
static Box box_of(const char *text, size_t start, size_t end, size_t *ticked) {
    enum { MAX_BYTES = 80, BOX_BYTES = 3 };
    Box before = BOX_NONE, after = BOX_NONE;
    for (size_t at = start; !before && at > 0 && start - at < MAX_BYTES && text[at - 1] != '\n';
         at--)
        before = box_at(text + at - 1);
    for (size_t at = end; text[at] && at - end < MAX_BYTES && text[at] != '\n'; at++) {
        Box box = box_at(text + at);
        if (!box)
            continue;
        const char *rest = text + at + (text[at + 1] == ']' ? 2 : BOX_BYTES);
        after = after ? after : box;
        *ticked = box == BOX_TICKED ? (size_t)(rest - text) : *ticked;
        if ((unsigned char)rest[strspn(rest, " ")] < ' ')
            return after;
    }
    return before ? before : after ? BOX_CHOICE : BOX_NONE;
}

static bool has_box(const char *text, size_t start, size_t end) {
    while (start < end && !box_at(text + start))
        start++;
    return start < end;
}

/* Whether a word and the one before it are on one line, with no box between or in the earlier. */
static bool shares_label(const WordList *list, size_t word) {
    const TextWord *own = &list->words[word];
    return own->gap.size < BREAK_LINE && !has_box(list->text, own[-1].start, own->start);
}

/* As in "[x] I want no insurance" and "Insurance: No [x]". */
static bool label_denies(const FeatureSink *sink, WordRange own) {
    const WordList *list = sink->list;
    ClassSet classes = 0;
    for (size_t i = own.first; own.first - i < REACH && shares_label(list, i); i--)
        classes |= list->words[i - 1].classes;
    for (size_t i = own.end; i < own.end + REACH && shares_label(list, i); i++)
        classes |= list->words[i].classes;
    return classes & word_class(list->classes, "negation");
}

static bool ends_clause(WordGap gap) {
    return gap.size >= BREAK_LINE || (gap.size && gap.mark && strchr(".,;", gap.mark));
}

/* Unless `is_sound`, the mention is too slight for the words around it to say anything. */
static void context_features(FeatureSink *sink, Atom value, WordRange own, bool is_sound) {
    const WordList *list = sink->list;
    const TextWord *words = list->words;
    size_t ticked = 0;
    Box box = box_of(list->text, words[own.first].start, words[own.end - 1].end, &ticked);
    if (box == BOX_CHOICE && ticked > 0) {
        ClassSet answer = words[word_list_find(list, ticked)].classes;
        EMIT_CLASSES(sink, answer & sink->field->answer_classes, value, ATOM("answer"));
    } else if ((box == BOX_EMPTY || box == BOX_TICKED) && !label_denies(sink, own)) {
        EMIT(sink, value, ATOM("box"), box == BOX_TICKED ? ATOM("ticked") : ATOM("empty"));
    }
    if (box || !is_sound)
        return;
    ClassSet before = 0, after = 0;
    for (size_t i = own.first; i > 0 && own.first - i < REACH && !ends_clause(words[i].gap); i--)
        before |= classes_at(sink, i - 1);
    for (size_t i = own.end; i < own.end + REACH / 2 && !ends_clause(words[i].gap); i++)
        after |= classes_at(sink, i);
    bool is_label = words[own.end].gap.mark == ':' || words[own.end].gap.size == BREAK_CELL;
    ClassSet telling = sink->field->answer_classes | CLASS_NAME | CLASS_ABOUT;
    EMIT(sink, value, is_label ? ATOM("is_label") : ATOM("in_prose"));
    EMIT_CLASSES(sink, before & telling, value, ATOM("near"));
    EMIT_CLASSES(sink, after & telling, value, is_label ? ATOM("answer") : ATOM("after"));
    if (own.first > 0 && !ends_clause(words[own.first].gap)) {
        EMIT_WORD(sink, own.first - 1, value, ATOM("before"));
        if (words[own.first - 1].shape == SHAPE_TITLE && words[own.end].shape == SHAPE_TITLE &&
            !ends_clause(words[own.end].gap))
            EMIT(sink, value, ATOM("within_a_name"));
    }
    if (!ends_clause(words[own.end].gap))
        EMIT_WORD(sink, own.end, value, ATOM("after"));
}

void option_features(FeatureSink *sink, size_t option, OptionMention mention) {
    static const char *const MATCHES[] = {"none", "some", "stems", "exact"};
    const char *text = sink->field->slot->options[option], *match = MATCHES[mention.match];
    Atom mode = sink->field->is_stated ? ATOM("stated") : ATOM("judged");
    Atom value = is_boolean(text) ? atom_of(text, strlen(text)) : mode;
    /* That a judged boolean is mentioned says nothing, but of a user's own field. */
    if (sink->has_words || sink->field->is_stated || !is_boolean(text))
        EMIT(sink, ATOM("match"), mode, is_boolean(text) ? value : ATOM("option"),
             atom_of(match, strlen(match)));
    if (sink->has_words && !is_boolean(text))
        EMIT(sink, ATOM("option"), atom_of(text, strcspn(text, " ")),
             atom_of(match, strlen(match)));
    if (mention.words.first < mention.words.end)
        context_features(sink, value, mention.words,
                         !is_boolean(text) ||
                             mention.match >=
                                 (sink->field->is_stated ? MATCH_STEMS : MATCH_EXACTLY));
    else if (mention.match == MATCH_EXACTLY)
        EMIT(sink, ATOM("currency"));
}

bool options_share_script(const FeatureSink *sink) {
    const SchemaSlot *slot = sink->field->slot;
    const WordList *list = sink->list;
    size_t latin = 0, other = 0;
    for (size_t i = 0; i < list->count; i++) {
        other += list->words[i].shape == SHAPE_WIDE;
        latin += list->words[i].shape != SHAPE_WIDE && list->words[i].shape < SHAPE_CODE;
    }
    const char *name = is_boolean(slot->options[0]) ? slot->slot.key : slot->options[0];
    bool is_latin = false, is_other = false;
    for (; *name; name++) {
        is_latin |= (*name | ' ') >= 'a' && (*name | ' ') <= 'z';
        is_other |= (unsigned char)*name > 0x7F;
    }
    return is_latin ? latin >= other : !is_other || other >= latin;
}
