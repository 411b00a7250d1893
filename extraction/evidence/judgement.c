/* Completes each leaf's signals, calibrates its confidence, and warns if that is low. */
#include "extraction/evidence/judgement.h"

#include <string.h>

#include "extraction/evidence/warnings.h"
#include "extraction/profile/signals.h"

static void complete_signals(ExtractLeaf *leaf) {
    leaf->signals[SIGNAL_CONFIDENCE] = odds_signal(leaf->confidence);
    for (const char *const *code = leaf->warnings; *code; code++)
        leaf->signals[strcmp(*code, "not_in_document") == 0 ? SIGNAL_NOT_FOUND
                      : strcmp(*code, "overruled") == 0     ? SIGNAL_OVERRULED
                                                            : SIGNAL_WARNED] = 1;
}

bool leaves_judge(const JobConfig *config, Arena *arena, ExtractResult *result) {
    for (size_t i = 0; i < result->leaf_count; i++) {
        ExtractLeaf *leaf = (ExtractLeaf *)result->leaves[i];
        complete_signals(leaf);
        if (config->profile && !config->plain)
            leaf->confidence = extract_profile_confidence(config->profile, leaf);
        if (leaf->confidence < config->min_confidence && !leaf_warn(leaf, "low_confidence", arena))
            return false;
    }
    return true;
}
