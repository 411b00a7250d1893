/* Runs the finders over a document, and stores what they find. */
#include "extraction/values/values.h"

#include <stdlib.h>
#include <string.h>

#include "base/search.h"
#include "extraction/values/finder.h"

ValueReader *value_reader_open(const char *locale, Error *error) {
    ValueReader *reader = calloc(1, sizeof *reader);
    if (!reader) {
        (void)fail_memory(error);
        return NULL;
    }
    if (locale_load(locale, &reader->locale, error)) {
        if (months_load(&reader->months, &reader->locale) &&
            currencies_load(&reader->currencies, &reader->locale) && scales_load(&reader->scales))
            return reader;
        (void)fail_memory(error);
    }
    value_reader_close(reader);
    return NULL;
}

void value_reader_close(ValueReader *reader) {
    if (!reader)
        return;
    lexicon_free(&reader->months);
    lexicon_free(&reader->currencies);
    lexicon_free(&reader->scales);
    free(reader);
}

bool values_find(const ValueReader *reader, const char *text, size_t length, Arena *arena,
                 Values *values, Error *error) {
    return values_find_in_part(reader, NULL, text, length, arena, values, error);
}

bool values_find_in_part(const ValueReader *reader, const Conventions *whole, const char *text,
                         size_t length, Arena *arena, Values *values, Error *error) {
    Buffer storage = {0};
    Search search = {reader, text, pieces_cut(text, length, &storage), arena, .whole = whole};
    if (search.pieces) {
        values->dates = dates_find(&search);
        values->currencies = currencies_find(&search);
        scales_mark_tables(&search);
        values->numbers = numbers_find(&search);
        values->partial_numbers = partial_numbers_find(&search);
        values->partial_dates = partial_dates_find(&search);
        values->shown = search.shown;
    }
    bool complete = search.pieces && !search.failed;
    buffer_free(&storage);
    if (!complete)
        *values = (Values){0};
    return complete || fail_memory(error);
}

size_t values_from(ValueList list, size_t offset) {
    return PARTITION_POINT(i, list.count, list.items[i].span.start < offset);
}

static bool list_claims(ValueList list, TextSpan span, bool only_money) {
    size_t i = values_from(list, span.start);
    for (i -= i > 0; i < list.count && list.items[i].span.start < span.end; i++) {
        const Value *value = &list.items[i];
        if (value->span.end > span.start && !value->doubtful && (value->money || !only_money))
            return true;
    }
    return false;
}

bool values_have_date(const Values *values, TextSpan span) {
    return list_claims(values->dates, span, false);
}

bool values_claim(const Values *values, TextSpan span) {
    return values_have_date(values, span) || list_claims(values->numbers, span, true);
}

static void *keep(Search *search, const void *bytes, size_t length) {
    void *copy = arena_copy(search->arena, bytes, length);
    search->failed |= !copy;
    return copy;
}

void readings_add(Search *search, Readings *readings, const char *text, bool likely) {
    for (size_t i = 0; i < readings->count; i++)
        if (strcmp(readings->texts[i], text) == 0)
            return;
    const char *copy = readings->count < MAX_READINGS ? keep(search, text, strlen(text)) : NULL;
    if (copy) {
        readings->texts[readings->count++] = copy;
        readings->likely += likely;
    }
}

void values_add(Search *search, Buffer *values, Value value, const Readings *readings,
                const Piece *first, const Piece *end) {
    const Piece *last = end - 1;
    value.span = (TextSpan){(size_t)(first->start - search->text),
                            (size_t)(last->start - search->text) + last->bytes};
    value.readings = keep(search, readings->texts, readings->count * sizeof(const char *));
    value.count = readings->count;
    value.likely = readings->likely;
    buffer_add(values, &value, sizeof value);
}

ValueList values_keep(Search *search, Buffer *values) {
    ValueList list = {0};
    search->failed |= values->failed;
    if (values->length > 0 && !search->failed)
        list =
            (ValueList){keep(search, values->data, values->length), values->length / sizeof(Value)};
    buffer_free(values);
    return list;
}
