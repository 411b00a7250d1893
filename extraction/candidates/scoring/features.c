/* The features that all kinds of candidate share. */
#include "extraction/candidates/scoring/features.h"

#include <string.h>

enum { MAX_ATOMS = 6, MAX_LABEL_WORDS = 8, MAX_WORD_BYTES = 32, NAME_REACH = 2 };

static Atom atom_named(const char *name) {
    return atom_of(name, strlen(name));
}

Atom class_atom(const WordList *list, ClassSet class) {
    static const char *const FOUND[] = {"$name",  "$about", "$digit", "$postcode", "$day",
                                        "$money", "$clock", "$colon", "$email",    "$prose"};
    int bit = __builtin_ctzll(class);
    return bit < MAX_WORD_CLASSES ? list->classes->names[bit]
                                  : atom_named(FOUND[bit - MAX_WORD_CLASSES]);
}

Atom shape_atom(const TextWord *word) {
    static const char *const NAMES[] = {"-", "aa", "Aa", "AA", "A", "*", "A9", "9", "999", "9+"};
    return atom_named(NAMES[word->shape]);
}

Atom break_atom(Break size) {
    static const char *const NAMES[] = {"tight", "space", "cell", "line", "block"};
    return atom_named(NAMES[size]);
}

Atom mark_atom(char mark) {
    static const char MARKS[] = "_,.:;()-/&#\"'@%*";
    return mark == '_' ? ATOM("underscore") : atom_of(mark ? strchr(MARKS, mark) : MARKS, 1);
}

Atom count_atom(size_t count) {
    static const char *const NAMES[] = {"0", "1", "2", "3", "4+", "6+", "10+", "16+", "32+"};
    return atom_named(
        NAMES[count < 4 ? count
                        : 4U + (count >= 6) + (count >= 10) + (count >= 16) + (count >= 32)]);
}

void emit(FeatureSink *sink, const Atom *atoms, size_t count) {
    Feature feature = 0;
    for (size_t i = 0; i < count; i++)
        feature = feature_add(feature, &atoms[i]);
    for (size_t i = 0; i < 2; i++)
        sink->score += sink->weights[i] ? weight_of(sink->weights[i], feature) : 0;
    if (sink->record)
        sink->record(sink, feature, atoms, count);
}

void emit_classes(FeatureSink *sink, ClassSet classes, const Atom *atoms, size_t count) {
    Atom all[MAX_ATOMS];
    memcpy(all, atoms, count * sizeof *atoms);
    for (; classes; classes &= classes - 1) {
        all[count] = class_atom(sink->list, classes);
        emit(sink, all, count + 1);
    }
}

void emit_word(FeatureSink *sink, size_t word, const Atom *atoms, size_t count) {
    const TextWord *own = &sink->list->words[word];
    if (own->shape == SHAPE_NONE || own->shape >= SHAPE_CODE ||
        word_letter_count(own) > MAX_WORD_BYTES)
        return;
    Atom all[MAX_ATOMS];
    memcpy(all, atoms, count * sizeof *atoms);
    all[count] = ATOM("=");
    all[count + 1] =
        (Atom){sink->list->passages->letters + own->letter, word_letter_count(own), own->hash};
    emit(sink, all, count + 2);
}

void emit_label(FeatureSink *sink, Atom place, WordRange label) {
    ClassSet classes = 0;
    unsigned named = 0, others = 0;
    for (size_t i = label.first; i < label.end; i++) {
        classes |= classes_at(sink, i) & LABEL_CLASSES;
        named |= sink->matches[i] & (ABOUT_BIT - 1);
        others += !sink->matches[i] && word_letter_count(&sink->list->words[i]) > 3;
        EMIT_WORD(sink, i, place);
    }
    EMIT_CLASSES(sink, classes, place);
    for (ClassSet rest = classes & (CLASS_NAME - 1); rest & (rest - 1); rest &= rest - 1)
        EMIT_CLASSES(sink, rest & (rest - 1), place, class_atom(sink->list, rest));
    if (named == (1U << sink->field->name_count) - 1 && named)
        EMIT(sink, place, ATOM("$name"), others ? ATOM("whole") : ATOM("alone"));
}

void emit_place(FeatureSink *sink, size_t word) {
    enum { PARTS = 4 };
    const WordList *list = sink->list;
    size_t line = list->cells[list->words[word].cell].line;
    EMIT(sink, ATOM("line"), count_atom(line));
    EMIT(sink, ATOM("quarter"), count_atom(PARTS * line / (list->line_count + 1)));
}

WordRange label_before(const WordList *list, size_t word) {
    enum { LABEL_LETTERS = 4, MAX_WORDS_PASSED = 16 };
    size_t first = word, letters = 0, kept = 0;
    for (bool in_rate = false;
         first > 0 && kept < MAX_LABEL_WORDS && word - first < MAX_WORDS_PASSED; first--) {
        const TextWord *after = &list->words[first], *own = after - 1;
        bool is_figure = own->shape >= SHAPE_CODE;
        in_rate = is_figure && (after->gap.mark == '%' || (in_rate && !after->gap.size));
        if (after->gap.size >= BREAK_LINE ||
            (letters >= LABEL_LETTERS &&
             (after->gap.size == BREAK_CELL || (is_figure && !in_rate))))
            break;
        letters += is_figure ? 0 : word_letter_count(own);
        kept += !is_figure;
    }
    return (WordRange){(uint32_t)first, (uint32_t)word};
}

WordRange label_in(const WordList *list, uint32_t cell) {
    const WordCell *own = cell == NOWHERE ? NULL : &list->cells[cell];
    return own && own->end - own->first <= MAX_LABEL_WORDS ? (WordRange){own->first, own->end}
                                                           : (WordRange){0, 0};
}

ClassSet label_classes(const WordList *list, WordRange label) {
    ClassSet classes = 0;
    for (size_t i = label.first; i < label.end; i++)
        classes |= list->words[i].classes;
    return classes & LABEL_CLASSES;
}

void match_name(const WordList *list, const FieldPlan *field, uint8_t *matches) {
    for (size_t i = 0; i < list->count; i++) {
        unsigned match = 0;
        for (size_t j = 0; j < field->name_count; j++)
            match |= (unsigned)(list->words[i].stem == field->name[j]) << j;
        for (size_t j = 0; !match && j < field->about_count; j++)
            match = list->words[i].stem == field->about[j] ? ABOUT_BIT : 0;
        matches[i] = (uint8_t)match;
    }
    matches[list->count] = 0;
    /* By itself, the "total" of "line_total" labels something else. */
    unsigned head = field->name_count > 1 && field->value_type != VALUE_OPTION
                        ? 1U << (field->name_count - 1)
                        : 0;
    for (size_t i = 0; head && i < list->count; i++) {
        unsigned near = 0;
        for (size_t j = i > NAME_REACH ? i - NAME_REACH : 0; j <= i + NAME_REACH && j < list->count;
             j++)
            near |= matches[j];
        matches[i] = matches[i] == head && !(near & (head - 1)) ? 0 : matches[i];
    }
}
