/* Compares labels with a field's role, or else with the words of its name. */
#include "extraction/checks/repair/labels.h"

#include <ctype.h>
#include <string.h>

#include "extraction/candidates/field_kind.h"

static const char *const LABELLED[] = {"total", "tax", "date", "due_date"};
static const char VAGUE[] = " amount | value | total | sum | cost | price | fee | charge | date ";
static const char RATE[] = " rate | percent| pct ";
static const char RUNNING[] = " carried| forward| page |übertrag| report | running";
static const char CREDIT[] =
    " discount| rebate| refund| return| credit| coupon| voucher| less | saving| rabatt| nachlass|"
    " skonto| gutschrift| remise| avoir | descuento| sconto| korting| diskon|値引|割引";
static const char ROUNDING[] = " rounding| round off| roundoff|rundung| arrondi|avrund|resutj|"
                               " afrond| redonde| arredond| arrotond| pembulatan|端数";

/* "unitPrice" and "unit_price" give " unit price ". */
static Words split_key(const char *key) {
    Words words = {" "};
    size_t length = 1;
    for (const unsigned char *at = (const unsigned char *)key;
         *at && length + 3 < sizeof words.text; at++) {
        bool is_kept = isalnum(*at) || *at >= 0x80;
        if (words.text[length - 1] != ' ' && (!is_kept || (isupper(*at) && islower(at[-1]))))
            words.text[length++] = ' ';
        if (is_kept)
            words.text[length++] = (char)(*at < 0x80 ? tolower(*at) : *at);
    }
    words.text[length] = words.text[length - 1] == ' ' ? '\0' : ' ';
    return words;
}

/* Without the words that most labels leave out, unless it has no others. */
static Words telling_words(const Words *all) {
    Words telling = {" "};
    for (const char *at = all->text; at[1]; at = strchr(at + 1, ' ')) {
        Words word = {""};
        size_t length = strcspn(at + 1, " ") + 1;
        memcpy(word.text, at, length + 1);
        if (!words_have(&word, VAGUE) && !words_have(&word, RATE))
            memcpy(strchr(telling.text, '\0'), at + 1, length);
    }
    return telling.text[1] ? telling : *all;
}

FieldName field_name(const char *key, const char *description, bool is_in_list) {
    Slot slot = {key, "", description, "", .is_item = is_in_list, .depth = 1};
    Words all = split_key(key);
    const ExtractProfile *profile = profile_builtin();
    bool is_printed;
    const Scorer *role =
        profile && !is_in_list ? field_role(profile, &slot, "", &is_printed) : NULL;
    const char *name = NULL;
    for (size_t i = 0; role && i < sizeof LABELLED / sizeof *LABELLED; i++)
        name = strcmp(role->name, LABELLED[i]) == 0 ? role->name : name;
    return (FieldName){name, telling_words(&all), words_have(&all, RATE)};
}

/* Whatever spaces part it, so that "Sub total" has "subtotal". */
static bool has_word(const Words *label, const char *word) {
    for (const char *start = label->text; (start = strchr(start, ' ')); start++) {
        const char *at = start + 1, *letter = word;
        for (; *letter != ' ' && *at == *letter; letter++)
            at += at[1] == ' ' && letter[1] != ' ' ? 2 : 1;
        if (*letter == ' ' && (*at == ' ' || (*at == 's' && at[1] == ' ')))
            return true;
    }
    return false;
}

static bool has_all_words(const Words *label, const Words *name) {
    for (const char *at = name->text; at[1]; at = strchr(at + 1, ' '))
        if (!has_word(label, at + 1))
            return false;
    return name->text[1] != '\0';
}

static bool says(const Words *label, const char *class) {
    const WordClasses *classes = &profile_builtin()->words;
    return word_classes_in(classes, label->text) & word_class(classes, class);
}

/* By the label alone: a role's weights also go by what adds up, which is the very thing in
 * question.
 */
static bool has_role(const Words *label, const char *role) {
    if (strcmp(role, "due_date") == 0)
        return says(label, "due");
    if (strcmp(role, "date") == 0)
        return (says(label, "date") || says(label, "document")) && !says(label, "due") &&
               !says(label, "other") && !says(label, "period");
    if (says(label, "without_tax") || says(label, "payment"))
        return false;
    bool is_total = says(label, "total") && !says(label, "part") &&
                    (says(label, "with_tax") || !says(label, "tax"));
    return strcmp(role, "total") == 0 ? is_total
                                      : !is_total && says(label, "tax") && !says(label, "number") &&
                                            !says(label, "document");
}

/* Whether a word other than a currency stands between it and the next on its line. */
static bool says_more(const Mention *mention) {
    enum { CURRENCY_LETTERS = 3 };
    TextSpan gap = {mention->value->span.end, mention[1].value->span.start};
    return grid_count_letters(mention->grid, gap) > CURRENCY_LETTERS;
}

int label_fit(const FieldName *name, const Mention *mention) {
    Label label = mention_label(mention);
    if ((mention->value->percent && !name->is_rate) || words_have(&label.before, RUNNING))
        return 0;
    if (name->role) {
        const Words *own = has_role(&label.before, name->role) ? &label.before : &label.above;
        /* In a row of amounts under one label, the tax comes after what it is charged on. */
        bool is_base = strcmp(name->role, "tax") == 0 && own == &label.before &&
                       mention->column > 0 && mention[1].value->money && !says_more(mention);
        if (mention->value->doubtful || is_base || !has_role(own, name->role) ||
            (own == &label.above && says(&label.before, "payment")))
            return 0;
        return FIT_OF_LABEL +
               (strcmp(name->role, "total") == 0 && (says(own, "final") || says(own, "with_tax")));
    }
    bool is_named =
        has_all_words(&label.before, &name->words) || has_all_words(&label.above, &name->words);
    return is_named ? FIT_OF_LABEL : 0;
}

bool is_labelled_credit(const Mention *mention) {
    Label label = mention_label(mention);
    return words_have(&label.before, CREDIT);
}

bool is_labelled_rounding(const Mention *mention) {
    Label label = mention_label(mention);
    return words_have(&label.before, ROUNDING);
}
