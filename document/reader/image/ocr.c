/* Prepares a picture, reads it the likeliest way up, and tries the others only if that fails. */
#include "document/reader/image/ocr.h"

#include <math.h>
#include <string.h>

#include "document/reader/image/geometry.h"
#include "document/reader/image/passes.h"
#include "document/reader/image/prepare.h"

/* In pixels. Letters outside the good heights are scaled to the nearer one. */
enum { MIN_GOOD_HEIGHT = 22, MAX_GOOD_HEIGHT = 40, MIN_SIDE = 8 };
/* Tesseract's coordinates have 16 bits. */
static const float MAX_ENLARGEMENT = 4, MAX_WORKING_PIXELS = 36e6F, MAX_WORKING_SIDE = 30000;
enum { MIN_CHARACTERS_OF_WRITING = 20 };
static const float MIN_CERTAIN_SHARE = 0.1F;

/* A picture that is ready to be read. A point of the upright picture lies at `scale` times its
 * place, plus the margins. */
typedef struct {
    PIX *grey;
    int quarter_turns;
    float skew, scale;
    int margin_x, margin_y;
    int letter_height;
} Sheet;

static PIX *pix_of(GreyImage image) {
    PIX *grey = pixCreate(image.width, image.height, 8);
    for (int y = 0; grey && y < image.height; y++)
        memcpy(pixGetData(grey) + (size_t)y * pixGetWpl(grey),
               image.pixels + (size_t)y * image.stride, image.width);
    pixEndianByteSwap(grey);
    return grey;
}

static float scale_for(PIX *grey, int height) {
    float scale = fminf(fmaxf(height, MIN_GOOD_HEIGHT), MAX_GOOD_HEIGHT) / height;
    float pixels = (float)pixGetWidth(grey) * pixGetHeight(grey);
    scale = fabsf(scale - 1) < 0.1F ? 1 : fminf(scale, MAX_ENLARGEMENT);
    return fminf(scale, fminf(sqrtf(MAX_WORKING_PIXELS / pixels),
                              MAX_WORKING_SIDE / pix_longest_side(grey)));
}

/* Margins keep the corners from being turned out of the picture. */
static void straighten(Sheet *sheet) {
    float sine = fabsf(sinf(to_radians(sheet->skew)));
    int width = pixGetWidth(sheet->grey), height = pixGetHeight(sheet->grey);
    if ((width + sine * height) * (height + sine * width) > 2 * MAX_WORKING_PIXELS)
        sheet->skew = sine = 0;
    sheet->margin_x = MARGIN + (int)(sine * height / 2);
    sheet->margin_y = MARGIN + (int)(sine * width / 2);
    pix_replace(&sheet->grey, pixAddBorderGeneral(sheet->grey, sheet->margin_x, sheet->margin_x,
                                                  sheet->margin_y, sheet->margin_y, 255));
    if (sheet->skew != 0)
        pix_replace(&sheet->grey, pixRotateAMGray(sheet->grey, to_radians(sheet->skew), 255));
}

/* Its picture is NULL without memory. */
static Sheet sheet_of(PIX *flat, int quarter_turns, bool may_turn) {
    Sheet sheet = {.grey = pixRotateOrth(flat, quarter_turns), .quarter_turns = quarter_turns};
    PIX *ink = find_ink(sheet.grey);
    if (!ink) {
        pixDestroy(&sheet.grey);
        return sheet;
    }
    int height = letter_height(ink);
    height = height ? height : MIN_GOOD_HEIGHT;
    sheet.skew = may_turn ? find_skew(ink) : 0;
    sheet.scale = scale_for(sheet.grey, height);
    sheet.letter_height = L_MAX((int)(height * sheet.scale), MIN_SIDE);
    pixDestroy(&ink);
    if (sheet.scale != 1)
        pix_replace(&sheet.grey, pixScaleGeneral(sheet.grey, sheet.scale, sheet.scale, 0, 0));
    if (sheet.grey)
        straighten(&sheet);
    remove_rules(&sheet.grey, sheet.letter_height);
    darken_faint_print(sheet.grey);
    return sheet;
}

static bool reads_well(const Reading *reading) {
    return 2 * reading->certain > reading->found;
}

/* Reads a few lines of the sheet, as they are or upside down, and counts what is certain. */
static bool probe(const Sheet *sheet, bool upside_down, Arena *texts, Reading *reading,
                  Error *error) {
    PIX *ink = find_ink(sheet->grey);
    BOX *box = ink ? densest_strip(ink, sheet->letter_height) : NULL;
    PIX *strip = pixClipRectangle(sheet->grey, box, NULL);
    if (upside_down)
        pixRotate180(strip, strip);
    bool done = strip ? tesseract_read(strip, texts, reading, error) : fail_memory(error);
    buffer_free(&reading->words);
    pixDestroy(&strip);
    boxDestroy(&box);
    pixDestroy(&ink);
    return done;
}

/* Sets *best to the quarter turns with which a few lines read best, if they read better than the
 * whole of `first` did. */
static bool find_better_turn(PIX *flat, const Sheet *first, const Reading *whole, Arena *texts,
                             int *best, Error *error) {
    Sheet across = {0};
    float best_share = 1.5F * whole->certain / L_MAX(whole->found, 1);
    bool done = true;
    *best = first->quarter_turns;
    for (int i = 1; i < 4 && done; i++) {
        if (i == 2)
            across = sheet_of(flat, (first->quarter_turns + 1) % 4, true);
        const Sheet *sheet = i < 2 ? first : &across;
        Reading reading = {0};
        done = probe(sheet, i % 2, texts, &reading, error);
        float share = (float)reading.certain / L_MAX(reading.found, 1);
        if (share > best_share) {
            best_share = share;
            *best = (sheet->quarter_turns + 2 * (i % 2)) % 4;
            if (reads_well(&reading) && reading.found >= MIN_CHARACTERS_OF_WRITING)
                break;
        }
    }
    pixDestroy(&across.grey);
    return done;
}

/* Replaces the sheet and its reading if another way up reads better. */
static bool try_other_turns(PIX *flat, Sheet *sheet, Reading *reading, Arena *texts, Error *error) {
    int turns;
    if (!find_better_turn(flat, sheet, reading, texts, &turns, error))
        return false;
    if (turns == sheet->quarter_turns)
        return true;
    Sheet other = sheet_of(flat, turns, true);
    Reading other_reading = {0};
    bool done = read_first_pass(other.grey, other.letter_height, texts, &other_reading, error);
    bool is_better = done && other_reading.certain > reading->certain;
    pixDestroy(is_better ? &sheet->grey : &other.grey);
    buffer_free(is_better ? &reading->words : &other_reading.words);
    if (is_better) {
        *sheet = other;
        *reading = other_reading;
    }
    return done;
}

static void set_result(const Sheet *sheet, const Reading *reading, Recognition *result) {
    PlacedWord *words = reading_words(reading);
    for (size_t i = 0; i < reading_count(reading); i++) {
        move_word(&words[i], -sheet->margin_x, -sheet->margin_y, 1 / sheet->scale);
        buffer_add(&result->words, &words[i], sizeof *words);
    }
    result->rotation = 90.0F * sheet->quarter_turns + sheet->skew;
    if (sheet->quarter_turns % 2) {
        float width = result->width;
        result->width = result->height;
        result->height = width;
    }
    result->is_illegible =
        reading->found >= MIN_CHARACTERS_OF_WRITING && 3 * reading->certain < reading->found;
}

static bool recognise(PIX *flat, bool may_turn, Recognition *result, Error *error) {
    PIX *ink = find_ink(flat);
    if (!ink)
        return fail_memory(error);
    result->is_illegible = is_texture(ink);
    int height = result->is_illegible ? 0 : letter_height(ink);
    bool sideways = height > 0 && may_turn && lies_sideways(ink, height);
    pixDestroy(&ink);
    if (height == 0)
        return true;
    Sheet sheet = sheet_of(flat, sideways, may_turn);
    Reading reading = {0};
    bool done = read_first_pass(sheet.grey, sheet.letter_height, &result->texts, &reading, error);
    if (done && may_turn && !reads_well(&reading))
        done = try_other_turns(flat, &sheet, &reading, &result->texts, error);
    /* What is found in a photograph or a pattern is hardly ever certain. */
    if (reading.certain < MIN_CERTAIN_SHARE * reading.found)
        buffer_truncate(&reading.words, 0);
    done = done && read_remaining_lines(sheet.grey, &result->texts, &reading, error);
    if (done)
        set_result(&sheet, &reading, result);
    pixDestroy(&sheet.grey);
    buffer_free(&reading.words);
    return done && (!result->words.failed || fail_memory(error));
}

const char *const OCR_ABSENCE = NULL;

bool ocr_recognise(GreyImage image, const char *language, bool may_turn, Recognition *result,
                   Error *error) {
    setMsgSeverity(L_SEVERITY_NONE);
    result->width = image.width;
    result->height = image.height;
    if (!tesseract_open(language && *language ? language : "eng", error))
        return false;
    if (image.width < MIN_SIDE || image.height < MIN_SIDE)
        return true;
    PIX *grey = pix_of(image);
    invert_light_text(&grey);
    flatten_light(&grey);
    smooth_speckle(&grey);
    bool done = recognise(grey, may_turn, result, error);
    pixDestroy(&grey);
    return done;
}
