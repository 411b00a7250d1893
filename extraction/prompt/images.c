/* Counts and places the images of a prompt. */
#include "extraction/prompt/images.h"

#include "engine/model/vision/image.h"
#include "extraction/prompt/prompt.h"

/* Half of the context is left for the page's text and the answer. */
static size_t max_image_tokens(const JobConfig *config) {
    size_t most = config->context > config->prefix_tokens + 1
                      ? (config->context - config->prefix_tokens) / 2
                      : 1;
    return config->image_tokens > 0 && config->image_tokens < most ? config->image_tokens : most;
}

static bool append(const JobConfig *config, const ExtractImage *page, Buffer *tokens,
                   Buffer *images, Error *error) {
    Image image = {page->width, page->height, page->pixels};
    return image_append(config->model, &image, max_image_tokens(config), tokens, images, error);
}

/* From an offset of the caller's text to one of the source's. They are asked for in rising order.
 */
static size_t source_offset(const Analysis *source, size_t offset, size_t *passed) {
    const TextShift *shifts = source->shifts;
    while (*passed < source->shift_count && shifts[*passed].at + shifts[*passed].bytes <= offset)
        ++*passed;
    offset -= *passed > 0 ? shifts[*passed - 1].bytes : 0;
    return offset < source->length ? offset : source->length;
}

bool images_plan(Plan *plan, const ExtractDocument *document, const Analysis *source,
                 Error *error) {
    WindowImage *images = arena_alloc(&plan->arena, document->image_count, sizeof *images);
    Buffer tokens = {0};
    size_t passed = 0;
    bool ok = images || fail_memory(error);
    for (size_t i = 0; ok && i < document->image_count; i++) {
        const ExtractImage *image = &document->images[i];
        buffer_truncate(&tokens, 0);
        ok = append(plan->config, image, &tokens, NULL, error);
        images[i] = (WindowImage){*image, .tokens = count_tokens(&tokens)};
        images[i].span.start = source_offset(source, image->start, &passed);
        images[i].span.end = source_offset(source, image->end, &passed);
    }
    buffer_free(&tokens);
    plan->images = images;
    plan->image_count = ok ? document->image_count : 0;
    return ok;
}

void images_write_text(const Window *window, const char *text, size_t length, Buffer *out) {
    if (!window->hides_text) {
        if (window_shows_scan(window) && count_printed(text, (TextSpan){0, length}) > 0)
            buffer_add_text(out, "OCR text, which may have mistakes:\n");
        buffer_add(out, text, length);
        return;
    }
    /* Only the whole document has text beside that of its images. */
    size_t at = 0;
    for (size_t i = 0; window->kind == WINDOW_WHOLE && i <= window->image_count; i++) {
        TextSpan page =
            i < window->image_count ? window->images[i].span : (TextSpan){length, length};
        buffer_add(out, text + at, page.start - at);
        at = page.end;
    }
}

static ChatPart *add_text(ChatPart *part, const char *text, size_t start, size_t end) {
    if (end > start)
        *part++ = (ChatPart){text + start, end - start};
    return part;
}

/* A document is one message, which starts with its images. */
bool images_prompt(const JobConfig *config, const ExtractRequestOptions *options, size_t length,
                   const Window *window, TokenLimit *limit, Buffer *tokens, Error *error) {
    bool is_chat = options->message_count > 0;
    const ExtractMessage document = {"user", options->text, length};
    size_t count = is_chat ? options->message_count : 1, image = 0;
    Arena arena = {0};
    ChatMessage *turns = arena_alloc(&arena, count, sizeof *turns);
    ChatPart *part = arena_alloc(&arena, count + 2 * window->image_count, sizeof *part);
    bool ok = (turns && part) || fail_memory(error);
    for (size_t i = 0; ok && i < count; i++) {
        const ExtractMessage *message = is_chat ? &options->messages[i] : &document;
        ChatPart *first = part;
        size_t at = 0;
        for (; image < window->image_count; image++) {
            ExtractImagePlace place =
                is_chat ? options->image_places[image] : (ExtractImagePlace){0};
            if (place.message != i)
                break;
            part = add_text(part, message->text, at, place.offset);
            *part++ = (ChatPart){NULL, 0};
            at = place.offset;
        }
        part = add_text(part, message->text, at, message->length);
        if (part == first)
            *part++ = (ChatPart){"", 0};
        turns[i] = (ChatMessage){message->role, first, (size_t)(part - first)};
    }
    ok = ok && prompt_conversation(config->prompt, turns, count, limit, tokens, error);
    arena_free(&arena);
    return ok || (error->code != EXTRACT_ERROR_OUT_OF_MEMORY &&
                  fail_as(error, error->code, "with images, %s, or give the pages as text",
                          error->message));
}

bool images_expand(const JobConfig *config, const Window *window, Sequence *sequence,
                   Error *error) {
    Token placeholder = image_placeholder(config->model);
    Buffer expanded = {0};
    size_t count = 0;
    bool ok = true;
    for (size_t i = 0; ok && i < count_tokens(&sequence->prompt); i++) {
        const Token *token = token_at(&sequence->prompt, i);
        if (*token != placeholder)
            buffer_add(&expanded, token, sizeof *token);
        else if (count++ < window->image_count)
            ok = append(config, &window->images[count - 1].image, &expanded, &sequence->images,
                        error);
    }
    buffer_free(&sequence->prompt);
    sequence->prompt = expanded;
    return ok && (!expanded.failed || fail_memory(error)) &&
           (count == window->image_count ||
            fail(error, "the model's chat template does not mark each image once; give it the "
                        "pages as text"));
}
