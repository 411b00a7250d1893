/* The published pre-tokenizer patterns, and the notation of merges. */
#include "engine/text/vocabulary.h"

#define CONTRACTIONS "(?i:'s|'t|'re|'ve|'m|'ll|'d)"
#define LEAD "[^\\r\\n\\p{L}\\p{N}]?"
#define SPACES "\\s*[\\r\\n]+|\\s+(?!\\S)|\\s+"
#define UPPER "[\\p{Lu}\\p{Lt}\\p{Lm}\\p{Lo}\\p{M}]"
#define LOWER "[\\p{Ll}\\p{Lm}\\p{Lo}\\p{M}]"
#define CASED_WORDS(ending) LEAD UPPER "*" LOWER "+" ending "|" LEAD UPPER "+" LOWER "*" ending

const char *const SPLIT_PATTERNS[SPLIT_SENTENCEPIECE] = {
    [SPLIT_QWEN2] = CONTRACTIONS "|" LEAD "\\p{L}+|\\p{N}| ?[^\\s\\p{L}\\p{N}]+[\\r\\n]*|" SPACES,
    [SPLIT_QWEN35] = CONTRACTIONS "|" LEAD "[\\p{L}\\p{M}]+|\\p{N}"
                                  "| ?[^\\s\\p{L}\\p{M}\\p{N}]+[\\r\\n]*|" SPACES,
    /* SmolLM cuts digits out first, so to the spaces before one it is the end of the text. */
    [SPLIT_SMOLLM] = "'s|'t|'re|'ve|'m|'ll|'d| ?\\p{L}+|\\p{N}| ?[^\\s\\p{L}\\p{N}]+"
                     "|\\s+(?![^\\s\\p{N}])|\\s+",
    [SPLIT_GPT2] =
        "'s|'t|'re|'ve|'m|'ll|'d| ?\\p{L}+| ?\\p{N}+| ?[^\\s\\p{L}\\p{N}]+|\\s+(?!\\S)|\\s+",
    [SPLIT_LLAMA3] =
        CONTRACTIONS "|" LEAD "\\p{L}+|\\p{N}{1,3}| ?[^\\s\\p{L}\\p{N}]+[\\r\\n]*|" SPACES,
    [SPLIT_GPT4O] =
        CASED_WORDS(CONTRACTIONS "?") "|\\p{N}{1,3}| ?[^\\s\\p{L}\\p{N}]+[\\r\\n/]*|" SPACES,
    [SPLIT_TEKKEN] = CASED_WORDS("") "|\\p{N}| ?[^\\s\\p{L}\\p{N}]+[\\r\\n/]*|" SPACES,
};

VocabularyMerge vocabulary_merge(Spelling joined) {
    const char *space = memchr(joined.bytes, ' ', joined.length);
    if (!space)
        return (VocabularyMerge){joined, {"", 0}};
    size_t left = (size_t)(space - joined.bytes);
    return (VocabularyMerge){{joined.bytes, left}, {space + 1, joined.length - left - 1}};
}
