/* Gives each leaf its box, and revises its confidence and warnings. */
#include "extraction/evidence/file_evidence.h"

#include <math.h>
#include <string.h>

#include "base/search.h"
#include "extraction/evidence/invoice/cross_check.h"
#include "extraction/evidence/warnings.h"
#include "extraction/profile/signals.h"

bool file_evidence_copy(FileEvidence *file, const ExtractDocument *document, Error *error) {
    if (!document)
        return true;
    const char *text = document->text, *end = text + document->length;
    if (document->word_count > 0) {
        buffer_add(&file->words, document->words, document->word_count * sizeof(ExtractWord));
        for (const char *at = text; (at = memchr(at, '\f', (size_t)(end - at))); at++)
            buffer_add(&file->form_feeds, &(size_t){(size_t)(at - text)}, sizeof(size_t));
    }
    if (document->invoice_length > 0) {
        buffer_add(&file->invoice, document->invoice, document->invoice_length);
        buffer_add(&file->text, text, document->length);
    }
    return !(file->words.failed || file->form_feeds.failed || file->invoice.failed ||
             file->text.failed) ||
           fail_memory(error);
}

void file_evidence_free(FileEvidence *file) {
    buffer_free(&file->words);
    buffer_free(&file->form_feeds);
    buffer_free(&file->invoice);
    buffer_free(&file->text);
}

static void extend_box(ExtractLeaf *leaf, ExtractBox box) {
    if (box.x1 <= 0 && box.y1 <= 0)
        return;
    const ExtractBox old = leaf->has_box ? leaf->box : box;
    leaf->box = (ExtractBox){fminf(old.x0, box.x0), fminf(old.y0, box.y0), fmaxf(old.x1, box.x1),
                             fmaxf(old.y1, box.y1)};
    leaf->has_box = true;
}

/* Sets the box, and returns the lowest confidence of the span's words. */
static double place_leaf(const FileEvidence *file, ExtractLeaf *leaf) {
    if (!leaf->found)
        return 1;
    const ExtractWord *words = (const ExtractWord *)(void *)file->words.data;
    const size_t *form_feeds = (const size_t *)(void *)file->form_feeds.data;
    size_t count = file->words.length / sizeof *words;
    bool is_last_page = leaf->page > file->form_feeds.length / sizeof *form_feeds;
    size_t page_end = is_last_page ? SIZE_MAX : form_feeds[leaf->page - 1];
    float legibility = 1;
    for (size_t i = PARTITION_POINT(w, count, words[w].end <= leaf->start_byte);
         i < count && words[i].start < leaf->end_byte; i++) {
        legibility = fminf(legibility, words[i].confidence);
        if (words[i].start < page_end)
            extend_box(leaf, words[i].box);
    }
    return legibility;
}

/* A value that the e-invoice has too was read right, whatever OCR thought of it. Where the two
 * differ, either may be the wrong one. */
static double revise_confidence(double confidence, double legibility, Verdict verdict) {
    switch (verdict) {
    case VERDICT_AGREES:
        return raise_odds(confidence, 20);
    case VERDICT_OCCURS:
        return raise_odds(confidence, 2);
    case VERDICT_DIFFERS:
        return confidence * legibility / 2;
    default:
        return confidence * legibility;
    }
}

static bool revise_warnings(ExtractLeaf *leaf, Verdict verdict, Arena *arena) {
    if (verdict != VERDICT_AGREES)
        return verdict != VERDICT_DIFFERS || leaf_warn(leaf, "differs_from_xml", arena);
    static const char *const NONE[] = {NULL};
    const char *const *codes = leaf->warnings;
    for (leaf->warnings = NONE; *codes; codes++)
        if (!strstr(*codes, "ambiguous_") && !leaf_warn(leaf, *codes, arena))
            return false;
    return true;
}

bool file_evidence_apply(const FileEvidence *file, const JobConfig *config, const Json *value,
                         Arena *arena, ExtractResult *result, Error *error) {
    if (file->words.length == 0 && file->invoice.length == 0)
        return true;
    size_t count = result->leaf_count;
    ExtractLeaf *leaves = arena_alloc(arena, count, sizeof *leaves);
    const ExtractLeaf **list = arena_alloc(arena, count, sizeof(ExtractLeaf *));
    Finding *findings = arena_alloc(arena, count, sizeof *findings);
    if (!leaves || !list || !findings)
        return fail_memory(error);
    if (file->invoice.length > 0 &&
        !cross_check(&file->text, &file->invoice, config, value, result, arena, findings, error))
        return false;
    for (size_t i = 0; i < count; i++) {
        ExtractLeaf *leaf = &leaves[i];
        *leaf = *result->leaves[i];
        list[i] = leaf;
        double legibility = place_leaf(file, leaf);
        leaf->confidence = revise_confidence(leaf->confidence, legibility, findings[i].verdict);
        leaf->signals[SIGNAL_ILLEGIBLE] = (float)(1 - legibility);
        leaf->signals[SIGNAL_E_INVOICE] = (float)((findings[i].verdict == VERDICT_AGREES) -
                                                  (findings[i].verdict == VERDICT_DIFFERS));
        leaf->xml_value = findings[i].stated;
        if (!revise_warnings(leaf, findings[i].verdict, arena))
            return fail_memory(error);
    }
    result->leaves = list;
    return true;
}
