/* A separable convolution in fixed point: along one side, rounded to bytes, and then the other. */
#include "engine/model/vision/resize.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { FRACTION_BITS = 22, HALF = 1 << (FRACTION_BITS - 1), TASK_ROWS = 16, SPAN_BYTES = 1024 };

static double sinc(double x) {
    return x == 0 ? 1 : sin(M_PI * x) / (M_PI * x);
}

static double filter_radius(Filter filter) {
    return filter == FILTER_LANCZOS ? 3 : filter == FILTER_BICUBIC ? 2 : 1;
}

static double filter_at(Filter filter, double x) {
    const double a = -0.5;
    x = fabs(x);
    if (x >= filter_radius(filter))
        return 0;
    if (filter == FILTER_BICUBIC)
        return x < 1 ? ((a + 2) * x - (a + 3)) * x * x + 1 : (((x - 5) * x + 8) * x - 4) * a;
    return filter == FILTER_LANCZOS ? sinc(x) * sinc(x / 3) : 1 - x;
}

/* The pixels along one axis that make up a new one. */
typedef struct {
    uint32_t first, count;
    const int32_t *weights;
} Taps;

/* Returns [to], with the weights in the same allocation. */
static Taps *plan_taps(uint32_t from, uint32_t to, Filter filter) {
    double scale = (double)from / to, stretch = fmax(scale, 1), shrink = 1 / stretch;
    double support = filter_radius(filter) * stretch;
    size_t most = (size_t)ceil(support) * 2 + 1;
    Taps *taps = malloc(to * (sizeof *taps + most * sizeof *taps->weights));
    for (size_t i = 0; taps && i < to; i++) {
        int32_t *weights = (int32_t *)(taps + to) + i * most;
        double centre = ((double)i + 0.5) * scale, total = 0;
        uint32_t first = (uint32_t)fmax(centre - support + 0.5, 0);
        uint32_t end = (uint32_t)fmin(centre + support + 0.5, from);
        for (uint32_t x = first; x < end; x++)
            total += filter_at(filter, (x - centre + 0.5) * shrink);
        for (uint32_t x = first; x < end; x++) {
            double weight = filter_at(filter, (x - centre + 0.5) * shrink) / total;
            weights[x - first] = (int32_t)(weight * (1 << FRACTION_BITS) + copysign(0.5, weight));
        }
        taps[i] = (Taps){first, end - first, weights};
    }
    return taps;
}

static uint8_t to_byte(int32_t sum) {
    return sum < 0 ? 0 : sum >> FRACTION_BITS > UINT8_MAX ? UINT8_MAX : sum >> FRACTION_BITS;
}

typedef struct {
    const Image *in;
    const Taps *taps;
    uint8_t *out;
    size_t width, height;
    bool goes_down;
} Pass;

static void resize_along(const Pass *pass, size_t y, uint8_t *out) {
    const uint8_t *row = pass->in->pixels + y * pass->in->width * CHANNELS;
    for (const Taps *taps = pass->taps; taps < pass->taps + pass->width; taps++) {
        const uint8_t *in = row + (size_t)taps->first * CHANNELS;
        int32_t red = HALF, green = HALF, blue = HALF;
        for (size_t i = 0; i < taps->count; i++, in += CHANNELS) {
            red += in[0] * taps->weights[i];
            green += in[1] * taps->weights[i];
            blue += in[2] * taps->weights[i];
        }
        *out++ = to_byte(red);
        *out++ = to_byte(green);
        *out++ = to_byte(blue);
    }
}

static void resize_down(const Pass *pass, size_t y, uint8_t *out) {
    const Taps *taps = &pass->taps[y];
    size_t bytes = pass->width * CHANNELS;
    for (size_t start = 0; start < bytes; start += SPAN_BYTES) {
        size_t count = bytes - start < SPAN_BYTES ? bytes - start : SPAN_BYTES;
        int32_t sums[SPAN_BYTES] = {0};
        for (size_t i = 0; i < taps->count; i++) {
            const uint8_t *in = pass->in->pixels + (taps->first + i) * bytes + start;
            int32_t weight = taps->weights[i];
#pragma omp simd
            for (size_t x = 0; x < count; x++)
                sums[x] += in[x] * weight;
        }
        for (size_t x = 0; x < count; x++)
            out[start + x] = to_byte(sums[x] + HALF);
    }
}

static void pass_task(const void *context, size_t index) {
    const Pass *pass = context;
    for (size_t y = index * TASK_ROWS; y < (index + 1) * TASK_ROWS && y < pass->height; y++)
        (pass->goes_down ? resize_down : resize_along)(pass, y,
                                                       pass->out + y * pass->width * CHANNELS);
}

/* At most one side changes. */
static uint8_t *resize_side(const Image *in, uint32_t width, uint32_t height, Filter filter,
                            ThreadPool *thread_pool) {
    size_t bytes = (size_t)width * height * CHANNELS;
    uint8_t *out = malloc(bytes);
    bool goes_down = height != in->height;
    if (!out || (!goes_down && width == in->width))
        return out ? memcpy(out, in->pixels, bytes) : NULL;
    Taps *taps =
        goes_down ? plan_taps(in->height, height, filter) : plan_taps(in->width, width, filter);
    if (!taps) {
        free(out);
        return NULL;
    }
    parallel_for(thread_pool, (height + TASK_ROWS - 1) / TASK_ROWS, pass_task,
                 &(Pass){in, taps, out, width, height, goes_down});
    free(taps);
    return out;
}

uint8_t *image_resize(const Image *image, uint32_t width, uint32_t height, Filter filter,
                      ThreadPool *thread_pool) {
    if (width == image->width || height == image->height)
        return resize_side(image, width, height, filter, thread_pool);
    /* As Pillow 13. Earlier versions always start along the rows, and so round otherwise. */
    bool starts_down = height < image->height &&
                       (int64_t)image->height - height > 2 * ((int64_t)image->width - width);
    Image half = {starts_down ? image->width : width, starts_down ? height : image->height, NULL};
    uint8_t *between = resize_side(image, half.width, half.height, filter, thread_pool);
    half.pixels = between;
    uint8_t *out = between ? resize_side(&half, width, height, filter, thread_pool) : NULL;
    free(between);
    return out;
}
