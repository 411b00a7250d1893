/* Reads a calibration, and applies it to leaves. */
#include "extraction/profile/calibration.h"

#include <string.h>

#include "extraction/profile/number.h"

const char *const SIGNAL_NAMES[SIGNALS] = {
    [SIGNAL_CONFIDENCE] = "confidence",
    [SIGNAL_MODEL_ODDS] = "model_odds",
    [SIGNAL_MARGIN] = "margin",
    [SIGNAL_COST] = "cost",
    [SIGNAL_NULL] = "null",
    [SIGNAL_LENGTH] = "length",
    [SIGNAL_NOT_FOUND] = "not_found",
    [SIGNAL_OVERRULED] = "overruled",
    [SIGNAL_WARNED] = "warned",
    [SIGNAL_OTHER_WINDOWS] = "other_windows",
    [SIGNAL_ILLEGIBLE] = "illegible",
    [SIGNAL_CHECK] = "check",
    [SIGNAL_E_INVOICE] = "e_invoice",
    [SIGNAL_SECOND_LOOK] = "second_look",
    [SIGNAL_PROFILE_ODDS] = "profile_odds",
};

static bool read_weight(const Json *value, double *weight, Error *error) {
    *weight = value->type == JSON_NUMBER ? number_read(value->text) : NAN;
    return fabs(*weight) <= MAX_CALIBRATION_WEIGHT ||
           fail(error, "\"%s\" of \"calibration\" must be a number from -%d to %d", value->key,
                MAX_CALIBRATION_WEIGHT, MAX_CALIBRATION_WEIGHT);
}

static bool read_weights(const Json *weights, Calibration *calibration, Error *error) {
    for (size_t i = 0; i < weights->count; i++) {
        const Json *weight = &weights->items[i];
        size_t signal = 0;
        while (signal < SIGNALS && strcmp(SIGNAL_NAMES[signal], weight->key) != 0)
            signal++;
        if (signal == SIGNALS)
            return fail(error, "\"%s\" of \"calibration\" is not known", weight->key);
        if (!read_weight(weight, &calibration->weights[signal], error))
            return false;
    }
    return true;
}

static bool is_of(const Json *value, JsonType type) {
    return value && value->type == type;
}

bool calibration_read(const Json *json, Calibration *calibration, Error *error) {
    enum { MEMBERS = 5, FINGERPRINT_DIGITS = 16 };
    if (!json)
        return true;
    const Json *model = json_get(json, "model"), *fingerprint = json_get(json, "fingerprint");
    const Json *bias = json_get(json, "bias"), *weights = json_get(json, "weights");
    const Json *offsets = json_get(json, "fields");
    if (json->count != MEMBERS || !is_of(model, JSON_STRING) || !is_of(fingerprint, JSON_STRING) ||
        !bias || !is_of(weights, JSON_OBJECT) || !is_of(offsets, JSON_OBJECT))
        return fail(error,
                    "\"calibration\" must have just the strings \"model\" and "
                    "\"fingerprint\", a \"bias\", and the objects \"weights\" and \"fields\"");
    if (fingerprint->length != FINGERPRINT_DIGITS ||
        strspn(fingerprint->text, "0123456789abcdef") != FINGERPRINT_DIGITS)
        return fail(error, "\"fingerprint\" must be %d hexadecimal digits", FINGERPRINT_DIGITS);
    *calibration =
        (Calibration){model->text, strtoull(fingerprint->text, NULL, 16), .offsets = offsets};
    double unused;
    for (size_t i = 0; i < offsets->count; i++)
        if (!read_weight(&offsets->items[i], &unused, error))
            return false;
    return read_weight(bias, &calibration->bias, error) &&
           read_weights(weights, calibration, error);
}

bool leaf_field_name(const ExtractLeaf *leaf, char name[MAX_FIELD_NAME]) {
    if (leaf->pointer_length >= MAX_FIELD_NAME)
        return false;
    for (const char *at = leaf->pointer; *at;) {
        size_t digits = *at == '/' ? strspn(at + 1, "0123456789") : 0;
        *name++ = *at++;
        if (digits > 0 && (at[digits] == '/' || !at[digits])) {
            *name++ = '*';
            at += digits;
        }
    }
    *name = '\0';
    return true;
}

double calibration_apply(const Calibration *calibration, const ExtractLeaf *leaf) {
    if (!calibration->model)
        return leaf->confidence;
    char name[MAX_FIELD_NAME];
    const Json *offset = leaf_field_name(leaf, name) ? json_get(calibration->offsets, name) : NULL;
    double log_odds = LOG_ODDS_UNIT * leaf->signals[SIGNAL_CONFIDENCE] + calibration->bias +
                      (offset ? number_read(offset->text) : 0);
    for (size_t i = 0; i < SIGNALS; i++)
        log_odds += calibration->weights[i] * leaf->signals[i];
    return logistic(log_odds);
}
