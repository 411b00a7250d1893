/* An enum's options, and true and false, as candidates: where the document mentions each. */
#ifndef EXTRACTION_CANDIDATES_SCORING_OPTIONS_H
#define EXTRACTION_CANDIDATES_SCORING_OPTIONS_H

#include "extraction/candidates/scoring/features.h"

enum { MAX_MENTIONS = 16 };

typedef enum { MATCH_NO_WORD, MATCH_SOME_WORDS, MATCH_STEMS, MATCH_EXACTLY } OptionMatch;

/* A boolean is mentioned by the words of its name. */
typedef struct {
    WordRange words;
    OptionMatch match;
} OptionMention;

/* Gives the option's best mentions, and their count. There is always one, if only of no word. */
size_t option_mentions(const FeatureSink *sink, ValueList currencies, size_t option,
                       OptionMention mentions[MAX_MENTIONS]);
void option_features(FeatureSink *sink, size_t option, OptionMention mention);
/* Whether most of the text is in the script, Latin or not, of the words that are looked for. */
bool options_share_script(const FeatureSink *sink);

#endif
