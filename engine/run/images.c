/* Pairs a prompt's placeholder tokens with its images, and gives Qwen's their positions. */
#include "engine/run/images.h"

#include "engine/model/vision/encoder.h"
#include "engine/model/vision/tower.h"

typedef struct {
    Views views;
    float *features;
    size_t tokens, fed;
    uint32_t origin; /* the RoPE position of its first token */
} OpenImage;

static size_t image_count(const Sequence *sequence) {
    return sequence->images.length / sizeof(PromptImage);
}

static const PromptImage *image_at(const Sequence *sequence, size_t index) {
    return (const PromptImage *)(const void *)sequence->images.data + index;
}

static size_t open_count(const ImageFeed *feed) {
    return feed->open.length / sizeof(OpenImage);
}

static OpenImage *open_at(const ImageFeed *feed, size_t index) {
    return (OpenImage *)(void *)feed->open.data + index;
}

bool images_check(const Model *model, const Sequence *sequence, Error *error) {
    if (image_count(sequence) == 0)
        return true;
    if (!model->tower)
        return fail(error, "a prompt has images, and the model has no vision tower");
    size_t expected = 0, found = 0, count = count_tokens(&sequence->prompt);
    for (size_t i = 0; i < image_count(sequence); i++) {
        ViewPlan plan = views_plan(model->tower->shape, image_at(sequence, i));
        expected += plan.views * plan.view_tokens;
    }
    /* A follower feeds the last token again, when the features are gone. */
    for (size_t i = 0; i + 1 < count; i++)
        found += *token_at(&sequence->prompt, i) == model->tower->placeholder;
    return (found == expected &&
            *token_at(&sequence->prompt, count - 1) != model->tower->placeholder) ||
           fail(error, "a prompt has %zu image tokens before its end, and its images need %zu",
                found, expected);
}

size_t images_claim(const Model *model, const Sequence *sequence) {
    if (image_count(sequence) == 0 || !model->tower)
        return 0;
    size_t all = 0, largest = 0, largest_view = 0;
    for (size_t i = 0; i < image_count(sequence); i++) {
        ViewPlan plan = views_plan(model->tower->shape, image_at(sequence, i));
        size_t tokens = plan.views * plan.view_tokens;
        all += tokens;
        largest = tokens > largest ? tokens : largest;
        largest_view = plan.view_tokens > largest_view ? plan.view_tokens : largest_view;
    }
    /* A step may hold the end of one image, some whole ones, and the start of another. */
    size_t at_once = 2 * largest + model->backend->step_rows;
    return model_charge(model, encoder_feature_bytes(model, all < at_once ? all : at_once) +
                                   encoder_work_bytes(model, largest_view));
}

/* The image of the next placeholder. NULL without memory. */
static OpenImage *next_image(ImageFeed *feed, PagePool *pool, const Sequence *sequence) {
    const Tower *tower = pool->model->tower;
    OpenImage *image = open_count(feed) > 0 ? open_at(feed, open_count(feed) - 1) : NULL;
    if (image && image->fed < image->tokens)
        return image;
    if (!buffer_add(&feed->open, &(OpenImage){0}, sizeof *image))
        return NULL;
    image = open_at(feed, open_count(feed) - 1);
    if (!views_make(&image->views, tower->shape, image_at(sequence, feed->begun++), tower->threads))
        return NULL;
    image->tokens = image->views.plan.views * image->views.plan.view_tokens;
    image->features = pool_allocate(pool, encoder_feature_bytes(pool->model, image->tokens));
    return image->features ? image : NULL;
}

/* An image's tokens share one time, and count rows and columns from it. The text after it goes on
 * from the largest of those positions. */
static void place_token(OpenImage *image, State *state, size_t position, RopePosition *place) {
    Extent grid = image->views.plan.tokens;
    if (image->fed == 0)
        image->origin = (uint32_t)(position - state->rope_lag);
    uint32_t origin = image->origin, index = (uint32_t)image->fed;
    *place = (RopePosition){{origin, origin + index / grid.width, origin + index % grid.width}};
    if (image->fed + 1 == image->tokens)
        state->rope_lag += image->tokens - (grid.width > grid.height ? grid.width : grid.height);
}

static bool feed_token(OpenImage *image, Batch *batch, uint32_t row) {
    size_t width = batch->model->shape->width, view_tokens = image->views.plan.view_tokens;
    float *features = image->features + image->fed * width;
    size_t level_floats = image->tokens * width;
    if (image->fed % view_tokens == 0) {
        Encoding view = {views_at(&image->views, image->fed / view_tokens), features, level_floats};
        if (!buffer_add(&batch->views, &view, sizeof view))
            return false;
    }
    ImageRows *last = (ImageRows *)(void *)batch->image_rows.data;
    size_t count = batch->image_rows.length / sizeof *last;
    last = count > 0 && image->fed > 0 ? last + count - 1 : NULL;
    image->fed++;
    if (last && last->first_row + last->rows == row &&
        last->features + last->rows * width == features) {
        last->rows++;
        return true;
    }
    return buffer_add(&batch->image_rows, &(ImageRows){row, 1, features, level_floats},
                      sizeof *last);
}

bool images_feed(ImageFeed *feed, Batch *batch, State *state, const Sequence *sequence) {
    const Run *run = &batch->runs[batch->step.run_count - 1];
    const Tower *tower = batch->model->tower;
    if (image_count(sequence) == 0 || run->prompt_rows == 0)
        return true;
    bool has_axes = tower->shape->kind == TOWER_QWEN3;
    for (uint32_t r = 0, row = run->first_row; r < run->rows; r++, row++) {
        batch_place_text(batch, row, run->position + r, state);
        if (r >= run->prompt_rows || batch->tokens[row] != tower->placeholder)
            continue;
        OpenImage *image = next_image(feed, &batch->pool, sequence);
        if (image && has_axes) {
            place_token(image, state, run->position + r, &batch->positions[row]);
            batch->step.positions = batch->positions;
        }
        if (!image || !feed_token(image, batch, row))
            return false;
    }
    return true;
}

void images_release(ImageFeed *feed, PagePool *pool, bool all) {
    size_t kept = 0;
    for (size_t i = 0; i < open_count(feed); i++) {
        OpenImage *image = open_at(feed, i);
        if (!all && image->fed < image->tokens) {
            *open_at(feed, kept++) = *image;
            continue;
        }
        views_free(&image->views);
        if (image->features)
            pool_release(pool, image->features, encoder_feature_bytes(pool->model, image->tokens));
    }
    if (kept > 0)
        buffer_truncate(&feed->open, kept * sizeof(OpenImage));
    else
        buffer_free(&feed->open);
}
