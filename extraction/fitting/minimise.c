/* L-BFGS with a backtracking line search. */
#include "extraction/fitting/minimise.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { HISTORY = 6, MAX_HALVINGS = 20 };

/* The latest steps, and the changes of the gradient over them. */
typedef struct {
    double *steps, *changes; /* [HISTORY][count] */
    double products[HISTORY];
    size_t count, used;
} History;

static double dot(const double *a, const double *b, size_t count) {
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += a[i] * b[i];
    return sum;
}

static void add_scaled(double *to, double factor, const double *from, size_t count) {
    for (size_t i = 0; i < count; i++)
        to[i] += factor * from[i];
}

static void find_direction(const History *history, const double *gradient, double *direction) {
    size_t count = history->count, oldest = history->used > HISTORY ? history->used - HISTORY : 0;
    double factors[HISTORY] = {0}, scale = 1 / sqrt(1 + dot(gradient, gradient, count));
    memcpy(direction, gradient, count * sizeof *direction);
    for (size_t age = history->used; age-- > oldest;) {
        size_t i = age % HISTORY;
        const double *change = history->changes + i * count;
        factors[i] = dot(history->steps + i * count, direction, count) / history->products[i];
        add_scaled(direction, -factors[i], change, count);
        scale =
            age + 1 == history->used ? history->products[i] / dot(change, change, count) : scale;
    }
    for (size_t i = 0; i < count; i++)
        direction[i] *= scale;
    for (size_t age = oldest; age < history->used; age++) {
        size_t i = age % HISTORY;
        double back = dot(history->changes + i * count, direction, count) / history->products[i];
        add_scaled(direction, factors[i] - back, history->steps + i * count, count);
    }
}

bool minimise(Objective *objective, const void *context, double *point, size_t count, int steps) {
    const double tolerance = 1e-3, sufficient = 1e-4;
    double *gradient = calloc((4 + 2 * HISTORY) * count + 1, sizeof *gradient);
    if (!gradient)
        return false;
    double *direction = gradient + count, *next = direction + count, *next_gradient = next + count;
    History history = {next_gradient + count, next_gradient + (1 + HISTORY) * count,
                       .count = count};
    double value = objective(context, point, gradient);
    for (bool goes_on = true; goes_on && steps > 0; steps--) {
        find_direction(&history, gradient, direction);
        double slope = dot(gradient, direction, count), length = 2, next_value = INFINITY;
        for (int i = 0; i < MAX_HALVINGS && next_value > value - sufficient * length * slope; i++) {
            length /= 2;
            memcpy(next, point, count * sizeof *next);
            add_scaled(next, -length, direction, count);
            next_value = objective(context, next, next_gradient);
        }
        if (!(next_value < value))
            break;
        size_t newest = history.used % HISTORY;
        double *step = history.steps + newest * count, *change = history.changes + newest * count;
        for (size_t i = 0; i < count; i++) {
            step[i] = next[i] - point[i];
            change[i] = next_gradient[i] - gradient[i];
        }
        history.products[newest] = dot(step, change, count);
        history.used = history.products[newest] > 0 ? history.used + 1 : 0;
        goes_on = value - next_value > tolerance * value || history.used < HISTORY;
        value = next_value;
        memcpy(point, next, count * sizeof *point);
        memcpy(gradient, next_gradient, count * sizeof *gradient);
    }
    free(gradient);
    return true;
}
