/* Moves leaves from a window's answer to the merged one. */
#include "extraction/merge/merger.h"

#include <string.h>

#include "extraction/evidence/warnings.h"

static bool is_below(const ExtractLeaf *leaf, const char *pointer, size_t length) {
    return leaf->pointer_length >= length && memcmp(leaf->pointer, pointer, length) == 0 &&
           (leaf->pointer_length == length || leaf->pointer[length] == '/');
}

LeafRun leaves_below(LeafRun within, const char *pointer, size_t length) {
    size_t start = 0, end;
    while (start < within.count && !is_below(within.first[start], pointer, length))
        start++;
    for (end = start; end < within.count && is_below(within.first[end], pointer, length);)
        end++;
    return (LeafRun){within.first + start, end - start, length};
}

ExtractLeaf *merger_add_leaves(Merger *merger, LeafRun run) {
    ExtractLeaf *copies = arena_alloc(merger->arena, run.count + 1, sizeof *copies);
    merger->failed |= !copies;
    for (size_t i = 0; i < run.count && !merger->failed; i++) {
        const ExtractLeaf *leaf = run.first[i];
        ExtractLeaf *copy = &copies[i];
        size_t rest = leaf->pointer_length - run.prefix, warnings = 1;
        while (leaf->warnings[warnings - 1])
            warnings++;
        *copy = *leaf;
        copy->pointer_length = merger->pointer.length + rest;
        char *pointer = arena_alloc(merger->arena, copy->pointer_length + 1, 1);
        copy->pointer = pointer;
        copy->warnings = arena_copy(merger->arena, leaf->warnings, warnings * sizeof(char *));
        if (pointer)
            memcpy(mempcpy(pointer, merger->pointer.data, merger->pointer.length),
                   leaf->pointer + run.prefix, rest);
        merger->failed |= !pointer || !copy->warnings ||
                          !buffer_add(merger->leaves, &copy, sizeof(ExtractLeaf *));
    }
    return run.count > 0 && !merger->failed ? copies : NULL;
}

void merger_warn(Merger *merger, ExtractLeaf *leaf, const char *code) {
    merger->failed |= leaf && !leaf_warn(leaf, code, merger->arena);
}

void merger_add_own_leaf(Merger *merger, const Answered *answers, size_t count, bool is_empty,
                         bool is_cut) {
    static const char *const NONE[] = {NULL};
    ExtractLeaf blank = {"", .confidence = 1, .warnings = NONE}, *own = &blank;
    LeafRun run = {&own, is_empty || is_cut, 0};
    for (size_t i = 0; i < count; i++) {
        LeafRun leaves = window_leaves(merger, answers[i].window);
        if (leaves.count > 0 && leaves.first[0]->pointer_length == leaves.prefix &&
            (is_empty || answers[i].value->count > 0))
            run = (LeafRun){leaves.first, 1, leaves.prefix};
    }
    ExtractLeaf *leaf = merger_add_leaves(merger, run);
    if (is_cut)
        merger_warn(merger, leaf, "cut_by_schema");
}
