/* Compares labels with a field's cues, or else with the words of its name. */
#include "extraction/checks/repair/labels.h"

#include <ctype.h>
#include <string.h>

#include "extraction/candidates/field_kind.h"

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
    return (FieldName){field_role(&slot), telling_words(&all), words_have(&all, RATE)};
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

int label_fit(const FieldName *name, const Mention *mention) {
    /* The other cues come from what adds up, which is the very thing in question. */
    unsigned cues = mention->cues & name->role & (CUE_TOTAL | CUE_TAX | CUE_ISSUED | CUE_DUE);
    if ((name->role && !cues) || (mention->value->percent && !name->is_rate))
        return 0;
    Label label = mention_label(mention);
    if (words_have(&label.before, RUNNING))
        return 0;
    if (cues)
        return FIT_OF_LABEL + ((mention->cues & name->role & CUE_FINAL) != 0);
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
