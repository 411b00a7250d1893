/* The text and the page share their sentences and cells, none of which holds the user's text. */
#include "cli/report/unseen.h"

#include <math.h>
#include <stdio.h>

#include "cli/report/plot.h"

enum { COLUMNS = 8, ROWS = 2 * PRECISION_TARGETS, CELL_BYTES = 64 };
typedef char Cells[COLUMNS][CELL_BYTES];

static const Cells headings = {"unseen at",    "share",          "95% interval", "threshold",
                               "95% interval", "held-out share", "right",        "95% interval"};
static const char no_confidences[] =
    "The records have no confidences. To see what can pass unseen, make them with --evidence.";

static const Passing *passing_of_row(const ConfidenceScore *score, int row) {
    return &(row < PRECISION_TARGETS ? &score->values : &score->records)
                ->passing[row % PRECISION_TARGETS];
}

static const char *unit_of_row(int row) {
    return row < PRECISION_TARGETS ? "values" : "records";
}

static const char *spell_threshold(char text[CELL_BYTES], double threshold) {
    snprintf(text, CELL_BYTES, isfinite(threshold) ? "%.9g" : "none", threshold);
    return text;
}

static void spell_interval(char text[CELL_BYTES], Interval shares) {
    snprintf(text, CELL_BYTES, "%.1f-%.1f%%", shares.low * 100, shares.high * 100);
}

static void fill_cells(const ConfidenceScore *score, int row, Cells cells) {
    const Passing *passing = passing_of_row(score, row);
    char low[CELL_BYTES], high[CELL_BYTES];
    for (int column = 0; column < COLUMNS; column++)
        snprintf(cells[column], CELL_BYTES, "-");
    snprintf(cells[0], CELL_BYTES, "%.0f%%, %s", passing->target * 100, unit_of_row(row));
    snprintf(cells[1], CELL_BYTES, "%.1f%%", passing->chosen.share * 100);
    spell_interval(cells[2], passing->share_interval);
    spell_threshold(cells[3], passing->chosen.threshold);
    if (isfinite(passing->threshold_interval.low))
        snprintf(cells[4], CELL_BYTES, "%.20s-%.20s",
                 spell_threshold(low, passing->threshold_interval.low),
                 spell_threshold(high, passing->threshold_interval.high));
    snprintf(cells[5], CELL_BYTES, "%.1f%%", passing->held_out.share * 100);
    if (passing->held_out.passed > 0) {
        snprintf(cells[6], CELL_BYTES, "%.1f%%", passing->held_out.precision * 100);
        spell_interval(cells[7], passing->precision_interval);
    }
}

static void write_summary(const Precision *values, Buffer *out) {
    buffer_printf(out, "Confidence of %zu values, %zu wrong: ", values->count, values->wrong);
    if (!isnan(values->auroc))
        buffer_printf(out, "AUROC %.3f (%.3f-%.3f), ", values->auroc, values->auroc_interval.low,
                      values->auroc_interval.high);
    buffer_printf(out, "calibration error %.3f (%.3f by chance)", values->calibration_error,
                  values->calibration_noise);
}

static void write_advice(const ConfidenceScore *score, int row, Buffer *out) {
    const Passing *passing = passing_of_row(score, row);
    char threshold[CELL_BYTES];
    buffer_printf(out, "For %.0f%% right %s, ", passing->target * 100, unit_of_row(row));
    if (passing->chosen.passed == 0) {
        buffer_add_text(out, "no threshold is high enough.");
        return;
    }
    spell_threshold(threshold, passing->chosen.threshold);
    if (passing->too_few)
        buffer_printf(out,
                      "too few pass --min-confidence %s to tell: %zu, and it takes %zu independent "
                      "ones.",
                      threshold, passing->chosen.passed, passing->needed);
    else
        buffer_printf(out, "give --min-confidence %s, and check those with a warning.", threshold);
}

static void write_sentences(const ConfidenceScore *score, const char *before, const char *after,
                            Buffer *out) {
    for (int row = 0; row < ROWS; row++) {
        buffer_add_text(out, before);
        write_advice(score, row, out);
        buffer_add_text(out, after);
    }
    buffer_printf(out,
                  "%sA threshold flatters the documents that chose it. Expect the held-out figures "
                  "of new ones.%s",
                  before, after);
    if (score->unranked > 0)
        buffer_printf(out,
                      "%sMistakes without a confidence, such as missed items, count only against "
                      "records: %zu.%s",
                      before, score->unranked, after);
}

void unseen_write_text(const ConfidenceScore *score, Buffer *out) {
    static const int widths[COLUMNS] = {-12, 7, 13, 10, 16, 15, 7, 13};
    if (score->values.count == 0) {
        buffer_printf(out, "%s\n", no_confidences);
        return;
    }
    buffer_add_text(out, "\n");
    write_summary(&score->values, out);
    for (int row = -1; row < ROWS; row++) {
        Cells cells;
        if (row >= 0)
            fill_cells(score, row, cells);
        for (int column = 0; column < COLUMNS; column++)
            buffer_printf(out, "%s%*s", column ? " " : "\n", widths[column],
                          row < 0 ? headings[column] : cells[column]);
    }
    buffer_add_text(out, "\n\n");
    write_sentences(score, "", "\n", out);
}

void unseen_write_html(const ConfidenceScore *score, Buffer *out) {
    if (score->values.count == 0) {
        buffer_printf(out, "<p class=\"dim\">%s</p>\n", no_confidences);
        return;
    }
    buffer_add_text(out, "<h3>What can pass unseen</h3>\n<p>");
    write_summary(&score->values, out);
    buffer_add_text(out, ".</p>\n<div class=\"plots\">\n");
    plot_precision(&score->values, &score->records, out);
    plot_reliability(&score->values, out);
    buffer_add_text(out, "</div>\n<table>\n<thead><tr>");
    for (int column = 0; column < COLUMNS; column++)
        buffer_printf(out, "<th>%s</th>", headings[column]);
    buffer_add_text(out, "</tr></thead>\n<tbody>\n");
    for (int row = 0; row < ROWS; row++) {
        Cells cells;
        fill_cells(score, row, cells);
        buffer_printf(out, "<tr class=\"figure\"><th scope=\"row\">%s</th>", cells[0]);
        for (int column = 1; column < COLUMNS; column++)
            buffer_printf(out, "<td>%s</td>", cells[column]);
        buffer_add_text(out, "</tr>\n");
    }
    buffer_add_text(out, "</tbody></table>\n");
    write_sentences(score, "<p>", "</p>\n", out);
}

static void write_number(Buffer *out, const char *before, double number) {
    buffer_printf(out, isfinite(number) ? "%s%.9g" : "%snull", before, number);
}

static void write_interval(Buffer *out, const char *key, Interval interval) {
    buffer_printf(out, ",\"%s\":", key);
    write_number(out, "[", interval.low);
    write_number(out, ",", interval.high);
    buffer_add_text(out, "]");
}

static void write_point(Buffer *out, const OperatingPoint *point) {
    buffer_printf(out, "\"passed\":%zu,\"wrong\":%zu", point->passed, point->wrong);
    write_number(out, ",\"share\":", point->share);
    write_number(out, ",\"precision\":", point->precision);
}

static void write_passing(Buffer *out, const char *key, const Precision *precision) {
    buffer_printf(out, ",\"%s\":[", key);
    for (int i = 0; i < PRECISION_TARGETS; i++) {
        const Passing *passing = &precision->passing[i];
        write_number(out, i > 0 ? ",{\"target\":" : "{\"target\":", passing->target);
        write_number(out, ",\"min_confidence\":", passing->chosen.threshold);
        write_interval(out, "min_confidence_interval", passing->threshold_interval);
        buffer_add_text(out, ",");
        write_point(out, &passing->chosen);
        write_interval(out, "share_interval", passing->share_interval);
        buffer_printf(out, ",\"too_few\":%s,\"held_out\":{", passing->too_few ? "true" : "false");
        write_point(out, &passing->held_out);
        write_interval(out, "precision_interval", passing->precision_interval);
        buffer_add_text(out, "}}");
    }
    buffer_add_text(out, "]");
}

void unseen_write_json(const ConfidenceScore *score, Buffer *out) {
    const Precision *values = &score->values;
    if (values->count == 0) {
        buffer_add_text(out, "null");
        return;
    }
    buffer_printf(out, "{\"count\":%zu,\"wrong\":%zu,\"unranked\":%zu", values->count,
                  values->wrong, score->unranked);
    write_number(out, ",\"auroc\":", values->auroc);
    write_interval(out, "auroc_interval", values->auroc_interval);
    write_number(out, ",\"calibration_error\":", values->calibration_error);
    write_number(out, ",\"calibration_noise\":", values->calibration_noise);
    write_passing(out, "values", values);
    write_passing(out, "records", &score->records);
    buffer_add_text(out, ",\"reliability\":[");
    for (int i = 0; i < RELIABILITY_BINS; i++) {
        const ReliabilityBin *bin = &values->bins[i];
        buffer_printf(out, "%s{\"count\":%zu", i > 0 ? "," : "", bin->count);
        write_number(out, ",\"confidence\":", bin->count ? bin->confidence : NAN);
        write_number(out, ",\"accuracy\":", bin->count ? bin->accuracy : NAN);
        buffer_add_text(out, "}");
    }
    buffer_add_text(out, "]}");
}
