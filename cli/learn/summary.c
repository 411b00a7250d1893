/* Sets the mistakes and confidences without a profile beside those with one. */
#include "cli/learn/summary.h"

#include <math.h>
#include <string.h>

#include "base/utf8.h"
#include "cli/common/text.h"
#include "cli/report/unseen.h"

enum { EXPECTED = TRIALS, CARDS };

typedef struct {
    const TrainingSet *set;
    const Selection *selection;
    const Scorecard *cards[CARDS];
    ConfidenceScore without, expected;
} Summary;

static const Tally *tally_of(const Summary *summary, size_t card, const Field *field) {
    return field ? &summary->cards[card]->fields[field->index] : &summary->cards[card]->values;
}

static size_t count_mistakes(const Summary *summary, size_t card, const Field *field) {
    const Tally *tally = tally_of(summary, card, field);
    return tally->total - tally->counts[OUTCOME_RIGHT];
}

static bool is_scored(const Summary *summary, const Field *field) {
    return tally_of(summary, TRIAL_NONE, field)->total +
               tally_of(summary, TRIAL_FITTED, field)->total >
           0;
}

static bool is_kept(const Summary *summary, const Field *field) {
    return summary->selection->kept[summary->set->answers.member_of_field[field->index]];
}

static int width_of(const char *text) {
    return (int)utf8_count(text, strlen(text));
}

/* `field` is NULL for them all. */
static void write_row(const Summary *summary, const Field *field, int width, Buffer *out) {
    const char *name = field ? field->name : "all fields";
    for (const char *c = name; *c; c++)
        buffer_add(out, (unsigned char)*c < ' ' ? "?" : c, 1);
    buffer_printf(out, "%*s %7zu", width - width_of(name), "",
                  tally_of(summary, TRIAL_NONE, field)->total);
    for (size_t card = 0; card < CARDS; card++)
        buffer_printf(out, " %10zu", count_mistakes(summary, card, field));
    buffer_add_text(out, !field ? "\n" : is_kept(summary, field) ? "  kept\n" : "  dropped\n");
}

static void write_table(const Summary *summary, Buffer *out) {
    const Golden *golden = &summary->set->golden;
    int width = width_of("all fields");
    for (size_t i = 0; i < golden->field_count; i++)
        if (is_scored(summary, golden->fields[i]) && width_of(golden->fields[i]->name) > width)
            width = width_of(golden->fields[i]->name);
    buffer_printf(out,
                  "Mistakes in %zu documents, each under a profile that was fitted without it:\n\n",
                  summary->set->count);
    buffer_printf(out, "%-*s  values no profile     fitted   expected  its fit\n", width, "field");
    for (size_t i = 0; i < golden->field_count; i++)
        if (is_scored(summary, golden->fields[i]))
            write_row(summary, golden->fields[i], width, out);
    write_row(summary, NULL, width, out);
    buffer_add_text(out, "\n'expected' uses a field's fit only where the other documents chose to "
                         "keep it.\n");
}

static void write_text(const Summary *summary, Buffer *out) {
    const Precision *without = &summary->without.values;
    write_table(summary, out);
    if (without->count == 0 || summary->expected.values.count == 0)
        return;
    buffer_add_text(out, "\nWithout a profile: ");
    if (isfinite(without->auroc))
        buffer_printf(out, "AUROC %.2f, ", without->auroc);
    buffer_printf(out, "calibration error %.3f, and %.1f%% of values pass unseen at %.0f%%.\n",
                  without->calibration_error, without->passing->chosen.share * 100,
                  without->passing->target * 100);
    buffer_printf(out, "Expected with the profile, which %s:\n",
                  summary->selection->keeps_calibration
                      ? "calibrates confidence"
                      : "has no calibration, as that did not help");
    unseen_write_text(&summary->expected, out);
}

static void write_counts(const Summary *summary, const Field *field, Buffer *out) {
    buffer_printf(
        out, "\"values\":%zu,\"mistakes\":{\"none\":%zu,\"fitted\":%zu,\"expected\":%zu}",
        tally_of(summary, TRIAL_NONE, field)->total, count_mistakes(summary, TRIAL_NONE, field),
        count_mistakes(summary, TRIAL_FITTED, field), count_mistakes(summary, EXPECTED, field));
}

static void write_json(const Summary *summary, Buffer *out) {
    const Golden *golden = &summary->set->golden;
    buffer_printf(out, "{\"documents\":%zu,", summary->set->count);
    write_counts(summary, NULL, out);
    buffer_add_text(out, ",\"fields\":{");
    for (size_t i = 0, written = 0; i < golden->field_count; i++) {
        const Field *field = golden->fields[i];
        if (!is_scored(summary, field))
            continue;
        buffer_add(out, ",", written++ > 0);
        text_write_json(out, field->name);
        buffer_add_text(out, ":{");
        write_counts(summary, field, out);
        buffer_printf(out, ",\"kept\":%s}", is_kept(summary, field) ? "true" : "false");
    }
    buffer_printf(out, "},\"calibrated\":%s,\"confidence\":{\"none\":",
                  summary->selection->keeps_calibration ? "true" : "false");
    unseen_write_json(&summary->without, out);
    buffer_add_text(out, ",\"expected\":");
    unseen_write_json(&summary->expected, out);
    buffer_add_text(out, "}}\n");
}

void summary_write(const Trials *trials, const Selection *selection, Buffer *out) {
    Summary summary = {
        trials->set, selection,
        .cards = {&trials->cards[TRIAL_NONE], &trials->cards[TRIAL_FITTED], &selection->expected}};
    confidence_score(&summary.without, summary.cards[TRIAL_NONE]);
    confidence_score(&summary.expected, summary.cards[EXPECTED]);
    (trials->set->session->options->json ? write_json : write_text)(&summary, out);
}
