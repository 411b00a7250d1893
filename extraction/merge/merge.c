/* Walks the windows' answers side by side, down through their objects. */
#include "extraction/merge/merge.h"

#include <stdlib.h>
#include <string.h>

static const GrammarList *list_here(const Merger *merger) {
    const GrammarParts *parts = &merger->plan->config->parts;
    for (size_t i = 0; i < parts->list_count; i++)
        if (strcmp(parts->lists[i].pointer, merger->pointer.data) == 0)
            return &parts->lists[i];
    return NULL;
}

/* Whether the window speaks for the place that is being merged. */
static bool counts_here(const Merger *merger, Answered answer) {
    const Window *window = answer.window;
    if (window->kind != WINDOW_ROWS)
        return merger->mode == MERGE_BEST || window->kind != WINDOW_TEXT;
    const char *list = merger->plan->config->tables[window->table]->pointer;
    size_t length = merger->pointer.length;
    return strncmp(list, merger->pointer.data, length) == 0 &&
           (!list[length] || list[length] == '/');
}

static void merge_value(Merger *merger, const char *key, const Answered *answers, size_t count);

/* The keys of all the objects, each after the one that it follows in the first object that has it.
 */
static void gather_keys(const Answered *answers, size_t count, Buffer *keys) {
    for (const Answered *answer = answers; answer < answers + count; answer++) {
        const Json *object = answer->value;
        for (size_t i = 0, next = 0; object->type == JSON_OBJECT && i < object->count; i++) {
            const Json *member = &object->items[i];
            if (!buffer_reserve(keys, sizeof(Json *)))
                return;
            const Json **known = (const Json **)(void *)keys->data;
            size_t total = keys->length / sizeof(Json *), at = 0;
            while (at < total && bytes_compare(known[at]->key, known[at]->key_length, member->key,
                                               member->key_length) != 0)
                at++;
            if (at == total) {
                at = next;
                buffer_add(keys, &member, sizeof(Json *));
                memmove(known + at + 1, known + at, (total - at) * sizeof(Json *));
                known[at] = member;
            }
            next = at + 1;
        }
    }
}

static void merge_object(Merger *merger, const Answered *answers, size_t count) {
    Buffer keys = {0};
    gather_keys(answers, count, &keys);
    Answered *members = calloc(count, sizeof *members);
    merger->failed |= keys.failed || !members;
    size_t length = merger->pointer.length, written = 0;
    merger_add_own_leaf(merger, answers, count, keys.length == 0, false);
    buffer_add_text(merger->json, "{");
    for (size_t i = 0; members && i < keys.length / sizeof(Json *) && !merger->failed; i++) {
        const Json *key = ((const Json **)(void *)keys.data)[i];
        size_t found = 0;
        merger->failed |= !json_write_pointer_step(&merger->pointer, key->key, key->key_length);
        for (size_t j = 0; j < count && !merger->failed; j++) {
            Answered member = {answers[j].window,
                               json_find(answers[j].value, key->key, key->key_length)};
            if (member.value && counts_here(merger, member))
                members[found++] = member;
        }
        if (found > 0) {
            buffer_add(merger->json, ",", written++ > 0);
            json_write_string(merger->json, key->key, key->key_length);
            buffer_add_text(merger->json, ":");
            merge_value(merger, key->key, members, found);
        }
        buffer_truncate(&merger->pointer, length);
    }
    buffer_add_text(merger->json, "}");
    free(members);
    buffer_free(&keys);
}

static void merge_value(Merger *merger, const char *key, const Answered *answers, size_t count) {
    size_t first = 0;
    while (first + 1 < count && answers[first].value->type == JSON_NULL)
        first++;
    JsonType type = answers[first].value->type;
    const GrammarList *list = type == JSON_ARRAY ? list_here(merger) : NULL;
    if (type == JSON_OBJECT)
        merge_object(merger, answers + first, count - first);
    else if (type == JSON_ARRAY && !(list && list->is_tuple))
        merge_list(merger, list, answers, count);
    else
        merge_single(merger, key, answers, count);
}

static int by_start(const void *left, const void *right) {
    const Window *a = ((const Answered *)left)->window, *b = ((const Answered *)right)->window;
    size_t a_start = window_body(a).start, b_start = window_body(b).start;
    if (a_start != b_start)
        return a_start < b_start ? -1 : 1;
    if (a->kind != b->kind || a->attempt != b->attempt)
        return a->kind != b->kind ? (int)a->kind - (int)b->kind : (int)a->attempt - (int)b->attempt;
    /* Windows of one day's rows all start with its date. */
    return (window_body(a).end > window_body(b).end) - (window_body(a).end < window_body(b).end);
}

bool merge_windows(const Plan *plan, MergeMode mode, Arena *arena, Buffer *json, Buffer *leaves) {
    Merger merger = {plan, mode, arena, json, .leaves = leaves};
    Buffer answers = {0};
    bool ok = buffer_reserve(&merger.pointer, 0);
    for (const Window *window = plan->first; window && ok; window = window->next) {
        Answered answer = {window, window->value};
        if (window->value && counts_here(&merger, answer))
            ok = buffer_add(&answers, &answer, sizeof answer);
    }
    size_t count = answers.length / sizeof(Answered);
    if (ok && count > 0) {
        /* Windows end in an order that depends on the batch. */
        qsort(answers.data, count, sizeof(Answered), by_start);
        merge_value(&merger, "", (const void *)answers.data, count);
    }
    ok = ok && !merger.failed && !merger.pointer.failed && !json->failed && !leaves->failed;
    buffer_free(&answers);
    buffer_free(&merger.pointer);
    return ok;
}
