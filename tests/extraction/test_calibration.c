/* Calibrations, fitted to outcomes that are drawn from known probabilities. */
#include <stdlib.h>
#include <string.h>

#include "extraction/profile/profile.h"
#include "tests/suite.h"

enum { MANY = 3000 };

static ExtractLeaf leaves[MANY];
static ExtractOutcome outcomes[MANY];
static double truths[MANY];

static double uniform(uint64_t *state) {
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (double)(*state >> 11) / 0x1p53;
}

/* The confidence is too sure of itself, prices are worse than totals, and a null is worse still. */
static void draw(size_t count) {
    static const char *const pointers[] = {"/total", "/items/0/price", "/items/12/price"};
    uint64_t state = 1;
    for (size_t i = 0; i < count; i++) {
        double log_odds = 10 * uniform(&state) - 4;
        bool is_null = uniform(&state) < 0.3;
        leaves[i] = (ExtractLeaf){pointers[i % 3], strlen(pointers[i % 3]),
                                  .confidence = logistic(log_odds)};
        leaves[i].signals[SIGNAL_CONFIDENCE] = odds_signal(leaves[i].confidence);
        leaves[i].signals[SIGNAL_NULL] = is_null;
        truths[i] = logistic(log_odds / 2 + (i % 3 ? -1 : 1) - 1.5 * is_null);
        outcomes[i] = (ExtractOutcome){&leaves[i], uniform(&state) < truths[i]};
    }
}

/* The mean distance from the truth, of a profile that was fitted to `count`, written and read. */
static double distance_after(size_t count) {
    Error error;
    draw(MANY);
    ExtractProfile *fitted =
        extract_profile_calibrate(NULL, "a \"b\"", 0xf1, outcomes, count, &error);
    char *json = extract_profile_json(fitted, &error);
    ExtractProfile *profile = extract_profile_parse(json, strlen(json), &error);
    uint64_t fingerprint;
    assert_string_equal(extract_profile_model(profile, &fingerprint), "a \"b\"");
    assert_int_equal(fingerprint, 0xf1);
    double distance = 0;
    for (size_t i = 0; i < MANY; i++) {
        double confidence = extract_profile_confidence(profile, &leaves[i]);
        assert_true(count > 0 || fabs(confidence - leaves[i].confidence) < 1e-6);
        distance += fabs(confidence - truths[i]) / MANY;
    }
    free(json);
    extract_profile_free(fitted);
    extract_profile_free(profile);
    return distance;
}

static void the_fit_nears_the_true_probabilities(void **state) {
    (void)state;
    double uncalibrated = distance_after(0);
    assert_true(uncalibrated > 0.15);
    assert_true(distance_after(120) < uncalibrated / 2);
    assert_true(distance_after(MANY) < 0.02);
}

static void a_few_right_values_make_nothing_certain(void **state) {
    (void)state;
    Error error;
    ExtractLeaf leaf = {"/a", 2, .confidence = 0.5};
    for (size_t i = 0; i < 10; i++)
        outcomes[i] = (ExtractOutcome){&leaf, true};
    ExtractProfile *profile = extract_profile_calibrate(NULL, "", 0, outcomes, 10, &error);
    assert_in_range(100 * extract_profile_confidence(profile, &leaf), 80, 94);
    extract_profile_free(profile);
}

#define CALIBRATION(fingerprint, bias, weights, fields)                                            \
    "{\"model\":\"m\",\"fingerprint\":\"" fingerprint "\",\"bias\":" bias ",\"weights\":" weights  \
    ",\"fields\":" fields "}"
#define HEX "0123456789abcdef"

static void a_damaged_calibration_is_refused(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"[1,2,3,4,5]", "must have just"},
        {CALIBRATION(HEX, "0", "[]", "{}"), "must have just"},
        {CALIBRATION("12", "0", "{}", "{}"), "hexadecimal"},
        {CALIBRATION(HEX, "1e999", "{}", "{}"), "\"bias\""},
        {CALIBRATION(HEX, "0", "{\"luck\":1}", "{}"), "\"luck\""},
        {CALIBRATION(HEX, "0", "{}", "{\"/a\":null}"), "\"/a\""},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        Error error;
        assert_null(profile_with(profile_builtin(), "calibration", cases[i][0], &error));
        assert_non_null(strstr(error.message, cases[i][1]));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_fit_nears_the_true_probabilities),
        cmocka_unit_test(a_few_right_values_make_nothing_certain),
        cmocka_unit_test(a_damaged_calibration_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
