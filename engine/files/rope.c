/* Computes the frequencies of rotary positions. */
#include "engine/files/rope.h"

#include <math.h>

#include "base/float_math.h"

void rope_start(Frequencies *frequencies, uint32_t size, float theta) {
    *frequencies = (Frequencies){.pairs = size / 2, .theta = theta};
    for (size_t j = 0; j < frequencies->pairs; j++)
        frequencies->of_pair[j] = 1 / float_pow(theta, (float)j / (float)frequencies->pairs);
}

void rope_scale_linear(Frequencies *frequencies, double factor) {
    for (size_t j = 0; j < frequencies->pairs; j++)
        frequencies->of_pair[j] /= (float)factor;
}

static void blend_pair(float *frequency, double factor, double kept) {
    kept = fmin(fmax(kept, 0), 1);
    *frequency = (float)(*frequency * (kept + (1 - kept) / factor));
}

void rope_scale_llama3(Frequencies *frequencies, RopeBlend blend) {
    for (size_t j = 0; j < frequencies->pairs; j++) {
        double turns = blend.original_context * frequencies->of_pair[j] / (2 * M_PI);
        blend_pair(&frequencies->of_pair[j], blend.factor,
                   (turns - blend.slow) / (blend.fast - blend.slow));
    }
}

static double pair_that_turns(const Frequencies *frequencies, double turns, double context) {
    return frequencies->pairs * log(context / (2 * M_PI * turns)) / log((double)frequencies->theta);
}

void rope_scale_yarn(Frequencies *frequencies, RopeBlend blend, bool whole_pairs) {
    double first = pair_that_turns(frequencies, blend.fast, blend.original_context);
    double last = pair_that_turns(frequencies, blend.slow, blend.original_context);
    first = fmax(whole_pairs ? floor(first) : first, 0);
    last = fmin(whole_pairs ? ceil(last) : last, 2.0 * frequencies->pairs - 1);
    for (size_t j = 0; j < frequencies->pairs; j++)
        blend_pair(&frequencies->of_pair[j], blend.factor,
                   1 - ((double)j - first) / (last == first ? 0.001 : last - first));
}

double rope_yarn_magnitude(double factor, double weight) {
    return factor > 1 ? 1 + 0.1 * weight * log(factor) : 1;
}
