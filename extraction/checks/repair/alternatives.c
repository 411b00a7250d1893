/* Looks at a leaf's own text, at its row, and at the lines that have its label. A place fits a
 * field by its label, and in a list by being in the column of the neighbouring items' values. */
#include "extraction/checks/repair/alternatives.h"

#include <string.h>

#include "extraction/checks/repair/labels.h"

enum { MAX_PLACES = 8, MAX_SIBLINGS = 64, NEIGHBOUR_REACH = 2 };

static const double SURE = 0.9;

typedef struct {
    AlternativeFinder *finder;
    Alternatives *found;
    Operand operand;
    const ValueNode *item; /* that the leaf is in, or NULL */
    bool is_sure;
    FieldName name;
    const Mention *own; /* or NULL */
    int own_fit;
    size_t columns[2 * NEIGHBOUR_REACH], column_count;
    MentionList places[MAX_PLACES];
    size_t place_count;
} Search;

static void mark_claims(AlternativeFinder *finder, const ValueNode *node) {
    for (size_t i = 0; i < node->json->count; i++)
        mark_claims(finder, &node->parts[i]);
    TextSpan span = node->content.span;
    for (size_t at = span.start; node->content.type == JSON_NUMBER && at < span.end; at++)
        finder->claims[at / 8] |= (uint8_t)(1U << at % 8);
}

static bool is_claimed(AlternativeFinder *finder, TextSpan span) {
    Evaluation *evaluation = finder->evaluation;
    if (!finder->claims) {
        finder->claims = work_alloc(evaluation->limit, evaluation->input.length / 8 + 1, 1);
        mark_claims(finder, &evaluation->tree.root);
    }
    for (size_t at = span.start; at < span.end; at++)
        if (finder->claims[at / 8] >> at % 8 & 1)
            return true;
    return false;
}

static const Mention *mention_of(const Search *search, const ValueNode *node) {
    return node && node_is_found(node) ? mentions_at(search->finder->mentions, node->content.span,
                                                     search->operand.field->is_date)
                                       : NULL;
}

/* The node that stands in `other` where this one does in `item`, or NULL. */
static const ValueNode *counterpart(const ValueNode *node, const ValueNode *item,
                                    const ValueNode *other) {
    return node == item ? other
                        : node_member(counterpart(node->parent, item, other), node->json->key,
                                      node->json->key_length);
}

static void find_columns(Search *search) {
    const ValueNode *list = search->item->parent;
    size_t own = (size_t)(search->item - list->parts);
    for (size_t i = own > NEIGHBOUR_REACH ? own - NEIGHBOUR_REACH : 0;
         i < list->json->count && i <= own + NEIGHBOUR_REACH; i++) {
        const Mention *mention =
            mention_of(search, counterpart(search->operand.node, search->item, &list->parts[i]));
        if (mention && i != own)
            search->columns[search->column_count++] = mention->column;
    }
}

static int fit_of(const Search *search, const Mention *mention) {
    int fit = label_fit(&search->name, mention);
    for (size_t i = 0; i < search->column_count; i++)
        fit += search->columns[i] == mention->column;
    return fit;
}

static bool is_own_value(const Search *search, const char *reading) {
    const Content *own = &search->operand.node->content;
    if (own->type != JSON_STRING && own->type != JSON_NUMBER)
        return false;
    if (own->type == JSON_STRING)
        return strcmp(own->text, reading) == 0;
    return !search->operand.field->is_date &&
           json_compare_numbers(own->text, own->length, reading, strlen(reading)) == 0;
}

static void offer(Search *search, const Mention *mention, const char *reading, bool is_strong) {
    if ((is_strong || !search->is_sure) && !(reading && is_own_value(search, reading)))
        list_add(search->finder->evaluation->limit, search->found,
                 {search->operand, mention, reading, is_strong, search->is_sure});
}

static void offer_readings(Search *search) {
    const Value *value = search->own->value;
    bool has_minus = false;
    for (size_t i = 0; i < value->count; i++) {
        offer(search, search->own, value->readings[i], i < value->likely);
        has_minus |= *value->readings[i] == '-';
    }
    if (!has_minus && !search->operand.field->is_date && *search->operand.node->content.text != '-')
        offer(search, search->own, NULL, is_labelled_credit(search->own));
}

static void offer_mention(Search *search, const Mention *mention) {
    const ValueNode *node = search->operand.node;
    const Value *value = mention->value;
    bool overlaps = spans_overlap(mention->span, node->content.span);
    bool may_be_percent = search->name.is_rate || (search->own && search->own->value->percent);
    if (mention == search->own || value->is_partial || (value->doubtful && !overlaps) ||
        (value->percent && !may_be_percent))
        return;
    int fit = fit_of(search, mention);
    if (fit == 0 && search->own && search->own->value->money && !value->money)
        return;
    bool is_on_row = search->item || (search->own && mention->line == search->own->line);
    bool is_labelled = !search->item && fit >= FIT_OF_LABEL;
    if (fit < search->own_fit || (fit == 0 && node->content.type == JSON_NULL) ||
        (!is_labelled && (!is_on_row || (!overlaps && is_claimed(search->finder, mention->span)))))
        return;
    /* A value of which the model was sure stays, unless nothing speaks for its place. */
    bool is_strong =
        search->is_sure ? search->own_fit == 0 && fit >= FIT_OF_LABEL : fit > search->own_fit;
    for (size_t i = 0; i < value->likely; i++)
        offer(search, mention, value->readings[i], is_strong);
}

/* In a list, the line at that offset; elsewhere, its block. */
static void add_place(Search *search, size_t offset) {
    Mentions *mentions = search->finder->mentions;
    bool dates = search->operand.field->is_date;
    MentionList place = search->item ? mentions_on_line(mentions, offset, dates)
                                     : mentions_near(mentions, offset, dates);
    for (size_t i = 0; i < search->place_count; i++)
        if (search->places[i].items == place.items)
            return;
    if (place.count > 0 && search->place_count < MAX_PLACES)
        search->places[search->place_count++] = place;
}

static void find_places(Search *search) {
    const ValueNode *node = search->operand.node, *parent = node->parent;
    if (node_is_found(node))
        add_place(search, node->content.span.start);
    for (size_t i = 0; node->json->key && i < parent->json->count && i < MAX_SIBLINGS; i++)
        if (node_is_found(&parent->parts[i]))
            add_place(search, parent->parts[i].content.span.start);
    if (!search->item) {
        add_place(search, 0);
        add_place(search, search->finder->evaluation->input.length);
    }
}

/* The evidence names one place of a value, and another may fit better. */
static void weigh_repetition(Search *search, const Mention *mention) {
    int fit = is_own_value(search, mention->value->readings[0]) ? fit_of(search, mention) : 0;
    search->own_fit = fit > search->own_fit ? fit : search->own_fit;
}

static void visit_places(Search *search, void (*visit)(Search *, const Mention *)) {
    for (size_t i = 0; i < search->place_count; i++) {
        search->finder->evaluation->steps += search->places[i].count;
        for (size_t j = 0; j < search->places[i].count; j++)
            visit(search, &search->places[i].items[j]);
    }
}

static FieldName name_of(WorkLimit *limit, Operand operand, bool is_in_list) {
    const char *key = operand.node->json->key, *description = "";
    if (!is_in_list) {
        KeywordValues texts = subschemas_get(limit, operand.field->path.schemas, "description");
        description = texts.count > 0 && texts.items[0]->text ? texts.items[0]->text : "";
    }
    return field_name(key ? key : "", description, is_in_list);
}

void alternatives_find(AlternativeFinder *finder, Operand operand, Alternatives *found) {
    const ValueNode *node = operand.node;
    Search search = {finder, found, operand, .item = node_item(node)};
    search.name = name_of(finder->evaluation->limit, operand, search.item);
    search.is_sure = node->leaf->confidence >= SURE && !node_is_ungrounded(node);
    search.own = mention_of(&search, node);
    if (search.item)
        find_columns(&search);
    if (search.own) {
        search.own_fit = fit_of(&search, search.own);
        offer_readings(&search);
    }
    if (search.is_sure && search.own_fit > 0)
        return;
    find_places(&search);
    visit_places(&search, weigh_repetition);
    visit_places(&search, offer_mention);
}

static const char *doubt_of(const Alternative *alternative, const char *text) {
    const Value *value = alternative->mention->value;
    if (alternative->operand.field->is_date)
        return value->likely > 1 || text != value->readings[0] ? "ambiguous_date" : NULL;
    return (*text == '-') != (*value->readings[0] == '-') ? "sign_changed" : NULL;
}

bool alternative_content(WorkLimit *limit, const Alternative *alternative, Content *content) {
    const Expression *field = alternative->operand.field;
    const Mention *mention = alternative->mention;
    const char *text = alternative->reading
                           ? alternative->reading
                           : work_printf(limit, "-%s", mention->value->readings[0]);
    *content = (Content){JSON_STRING, text, strlen(text), mention->span,
                         .doubt = doubt_of(alternative, text)};
    unsigned types = subschemas_types(limit, field->path.schemas);
    if (!field->is_date && types & (TYPE_INTEGER | TYPE_NUMBER) &&
        alternative->operand.node->content.type != JSON_STRING)
        content->type = JSON_NUMBER;
    size_t whole = strcspn(text, ".");
    if (content->type == JSON_NUMBER && !(types & TYPE_NUMBER) &&
        !text[whole + strspn(text + whole, ".0")]) {
        content->text = work_copy(limit, text, whole);
        content->length = whole;
    }
    Json value = {.type = content->type, .text = content->text, .length = content->length};
    return subschemas_allow(limit, field->path.schemas, &value);
}
