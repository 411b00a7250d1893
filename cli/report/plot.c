/* Both axes are shares. The horizontal one runs from 0 to 1, the vertical from `bottom` to 1. */
#include "cli/report/plot.h"

#include <math.h>

enum { WIDTH = 480, HEIGHT = 330, LEFT = 62, RIGHT = 456, TOP = 48, BOTTOM = 280, TICKS = 5 };

static double x_of(double share) {
    return LEFT + share * (RIGHT - LEFT);
}

static double y_of(double share, double bottom) {
    return BOTTOM - (share - bottom) / (1 - bottom) * (BOTTOM - TOP);
}

static void write_line(Buffer *out, const char *class_name, double left_y, double right_y) {
    buffer_printf(out, "<path class=\"%s\" d=\"M%d %.1fL%d %.1f\"/>", class_name, LEFT, left_y,
                  RIGHT, right_y);
}

static void write_label(Buffer *out, const char *class_name, double x, double y, double share) {
    buffer_printf(out, "<text class=\"%s\" x=\"%.1f\" y=\"%.1f\">%.0f%%</text>", class_name, x, y,
                  share * 100);
}

static void start_plot(Buffer *out, const char *title, const char *x_name, const char *y_name,
                       double bottom) {
    buffer_printf(out,
                  "<svg viewBox=\"0 0 %d %d\" role=\"img\" aria-label=\"%s\">"
                  "<text class=\"title\" x=\"16\" y=\"26\">%s</text>"
                  "<text class=\"middle\" x=\"%d\" y=\"%d\">%s</text>"
                  "<text class=\"middle\" transform=\"translate(18 %d) rotate(-90)\">%s</text>",
                  WIDTH, HEIGHT, title, title, (LEFT + RIGHT) / 2, HEIGHT - 12, x_name,
                  (TOP + BOTTOM) / 2, y_name);
    for (int tick = 0; tick <= TICKS; tick++) {
        double step = (double)tick / TICKS, level = bottom + step * (1 - bottom);
        write_line(out, "grid", y_of(level, bottom), y_of(level, bottom));
        write_label(out, "end", LEFT - 6, y_of(level, bottom) + 4, level);
        write_label(out, "middle", x_of(step), BOTTOM + 18, step);
    }
}

static void write_curve(Buffer *out, const Precision *precision, const char *name, int legend_x,
                        double bottom) {
    buffer_printf(out,
                  "\n<g class=\"%s\"><path d=\"M%d 22h16\"/><text x=\"%d\" y=\"26\">%s</text>"
                  "<polyline points=\"",
                  name, legend_x, legend_x + 21, name);
    for (size_t i = 0; i < precision->curve_count; i++) {
        const OperatingPoint *point = &precision->curve[i];
        if (i == 0)
            buffer_printf(out, "%d,%.1f", LEFT, y_of(point->precision, bottom));
        buffer_printf(out, " %.1f,%.1f", x_of(point->share), y_of(point->precision, bottom));
    }
    buffer_add_text(out, "\"/>");
    for (int i = 0; i < PRECISION_TARGETS; i++) {
        const OperatingPoint *point = &precision->passing[i].chosen;
        if (point->passed > 0)
            buffer_printf(out,
                          "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"4.5\"><title>From %.9g, %.1f%% of "
                          "%s pass, and %.1f%% of those are right</title></circle>",
                          x_of(point->share), y_of(point->precision, bottom), point->threshold,
                          point->share * 100, name, point->precision * 100);
    }
    buffer_add_text(out, "</g>");
}

static double lowest_precision(const Precision *precision) {
    double lowest = 1;
    for (size_t i = 0; i < precision->curve_count; i++)
        lowest = fmin(lowest, precision->curve[i].precision);
    return lowest;
}

void plot_precision(const Precision *values, const Precision *records, Buffer *out) {
    double lowest = fmin(lowest_precision(values), lowest_precision(records));
    double bottom = fmin(0.9, floor(lowest * 10) / 10);
    start_plot(out, "Precision", "share that passes unseen", "right, of those that pass", bottom);
    for (int i = 0; i < PRECISION_TARGETS; i++) {
        double y = y_of(values->passing[i].target, bottom);
        write_line(out, "guide", y, y);
    }
    write_curve(out, records, "records", RIGHT - 70, bottom);
    write_curve(out, values, "values", RIGHT - 150, bottom);
    buffer_add_text(out, "</svg>\n");
}

void plot_reliability(const Precision *values, Buffer *out) {
    start_plot(out, "Reliability", "confidence", "values that are right", 0);
    write_line(out, "guide", BOTTOM, TOP);
    buffer_add_text(out, "\n<g class=\"values\">");
    for (const ReliabilityBin *bin = values->bins; bin < values->bins + RELIABILITY_BINS; bin++)
        if (bin->count > 0)
            buffer_printf(
                out,
                "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"%.1f\"><title>%zu values with a mean "
                "confidence of %.2f, and %.1f%% right</title></circle>",
                x_of(bin->confidence), y_of(bin->accuracy, 0),
                2 + 12 * sqrt((double)bin->count / (double)values->count), bin->count,
                bin->confidence, bin->accuracy * 100);
    buffer_add_text(out, "</g></svg>\n");
}
