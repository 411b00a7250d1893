/* Runs Tesseract on pixels in memory, and collects its words. */
#include "document/reader/image/tesseract.h"

#include <glib.h>
#include <stdlib.h>
#include <string.h>
#include <tesseract/capi.h>

/* Pictures are scaled so that their print has the size that it has at about this resolution. */
enum { RESOLUTION = 300 };

/* Present if Tesseract was built with OpenMP, whose threads cost more than they save. Its loops
 * name their number of threads, so only this setting stops them. */
extern void omp_set_max_active_levels(int levels) __attribute__((weak));

static TessBaseAPI *engine;
static char *engine_languages;

static void close_engine(void) {
    TessBaseAPIDelete(engine);
    engine = NULL;
    g_clear_pointer(&engine_languages, g_free);
}

/* A name becomes part of a path. */
static bool is_language_name(const char *name) {
    return *name && *name != '/' &&
           !name[strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-/")];
}

static bool fail_missing(const char *name, Error *error) {
    char *package = g_strdelimit(g_ascii_strdown(name, -1), "_/", '-');
    error_set(error,
              "Tesseract has no data for the language \"%s\"; install the package "
              "tesseract-ocr-%s, or name its folder in TESSDATA_PREFIX",
              name, package);
    g_free(package);
    return false;
}

/* Tesseract starts if any one of the languages is there. */
static bool load_languages(const char *languages, char **names, Error *error) {
    for (char **name = names; *name; name++)
        if (!is_language_name(*name))
            return fail(error, "\"%s\" is no list of OCR languages, such as \"eng+deu\"",
                        languages);
    engine = TessBaseAPICreate();
    TessBaseAPISetVariable(engine, "debug_file", "/dev/null");
    if (TessBaseAPIInit2(engine, NULL, languages, OEM_LSTM_ONLY) != 0)
        return fail_missing(names[0], error);
    char **loaded = TessBaseAPIGetLoadedLanguagesAsVector(engine);
    while (*names && g_strv_contains((const char *const *)loaded, *names))
        names++;
    TessDeleteTextArray(loaded);
    return !*names || fail_missing(*names, error);
}

bool tesseract_open(const char *languages, Error *error) {
    static bool closes_at_exit;
    if (g_strcmp0(languages, engine_languages) == 0)
        return true;
    if (omp_set_max_active_levels)
        omp_set_max_active_levels(0);
    close_engine();
    char **names = g_strsplit(languages, "+", -1);
    bool loaded = load_languages(languages, names, error);
    g_strfreev(names);
    /* Tesseract's static cache complains of engines that outlive it. */
    closes_at_exit = closes_at_exit || atexit(close_engine) == 0;
    if (!loaded)
        return false;
    engine_languages = g_strdup(languages);
    /* Tesseract's own analysis of columns tears tables, and drops lone figures. */
    TessBaseAPISetPageSegMode(engine, PSM_SINGLE_BLOCK);
    return true;
}

static float line_baseline(const TessPageIterator *place) {
    int x0, y0 = 0, x1, y1 = 0;
    TessPageIteratorBaseline(place, RIL_TEXTLINE, &x0, &y0, &x1, &y1);
    return (y0 + y1) / 2.0F;
}

static void add_word(TessResultIterator *iterator, Arena *texts, Buffer *words) {
    char *text = TessResultIteratorGetUTF8Text(iterator, RIL_WORD);
    int x0, y0, x1, y1;
    if (text && *g_strstrip(text) && g_utf8_validate(text, -1, NULL) &&
        TessPageIteratorBoundingBox(TessResultIteratorGetPageIteratorConst(iterator), RIL_WORD, &x0,
                                    &y0, &x1, &y1)) {
        PlacedWord word = {arena_copy(texts, text, strlen(text)),
                           strlen(text),
                           x0,
                           y0,
                           x1,
                           y1,
                           .confidence = TessResultIteratorConfidence(iterator, RIL_WORD) / 100};
        words->failed |= !word.text;
        buffer_add(words, &word, sizeof word);
    }
    TessDeleteText(text);
}

bool tesseract_read(PIX *grey, Arena *texts, Reading *reading, Error *error) {
    TessBaseAPISetImage2(engine, grey);
    TessBaseAPISetSourceResolution(engine, RESOLUTION);
    bool recognised = TessBaseAPIRecognize(engine, NULL) == 0;
    TessResultIterator *iterator = recognised ? TessBaseAPIGetIterator(engine) : NULL;
    for (bool more = iterator; more;) {
        const TessPageIterator *place = TessResultIteratorGetPageIteratorConst(iterator);
        size_t first = reading_count(reading);
        float baseline = line_baseline(place);
        do {
            add_word(iterator, texts, &reading->words);
            more = TessResultIteratorNext(iterator, RIL_WORD);
        } while (more && !TessPageIteratorIsAtBeginningOf(place, RIL_TEXTLINE));
        reading_finish_line(reading, first, baseline, texts);
    }
    TessResultIteratorDelete(iterator);
    TessBaseAPIClear(engine);
    if (!recognised)
        return fail(error, "Tesseract could not process the image");
    return !reading->words.failed || fail_memory(error);
}
