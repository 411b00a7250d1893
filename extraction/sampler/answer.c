/* Passes the model's bytes to the matcher, through a guide where the field has one. */
#include "extraction/sampler/answer.h"

#include <math.h>
#include <string.h>

#include "base/float_math.h"
#include "extraction/candidates/identifier.h"
#include "extraction/sampler/quoted.h"

static const float MIN_NULL_LEAD = 1; /* for a string to give way to null */

bool answer_open(Answer *answer, const Grammar *grammar) {
    *answer = (Answer){.matcher = matcher_new(grammar), .before_identifier = matcher_new(grammar)};
    return answer->matcher && answer->before_identifier;
}

void answer_close(Answer *answer) {
    matcher_free(answer->matcher);
    matcher_free(answer->before_identifier);
    buffer_free(&answer->text);
    buffer_free(&answer->fields);
    buffer_free(&answer->cuts);
}

void answer_start(Answer *answer, const Analysis *analysis) {
    matcher_reset(answer->matcher);
    buffer_truncate(&answer->text, 0);
    buffer_truncate(&answer->fields, 0);
    buffer_truncate(&answer->cuts, 0);
    answer->analysis = analysis;
    answer->following = FIELD_OTHER;
    answer->held_length = answer->held_lead = answer->identifier_start = 0;
    answer->decimal_mark = 0;
    answer->next_odds = CERTAIN;
}

static size_t field_count(const Answer *answer) {
    return answer->fields.length / sizeof(Field);
}

static Field *last_field(const Answer *answer) {
    return (Field *)(void *)answer->fields.data + field_count(answer) - 1;
}

static bool is_space(char byte) {
    return byte == ' ' || byte == '\n' || byte == '\t' || byte == '\r';
}

static bool starts_value(const Answer *answer, char byte, Slot *slot) {
    return !is_space(byte) && byte != ']' && matcher_slot(answer->matcher, slot);
}

static unsigned number_facts(const Answer *answer, const Slot *slot) {
    unsigned facts = answer->decimal_mark == '.'   ? MAY_BE_POINT | IS_POINT
                     : answer->decimal_mark == ',' ? MAY_BE_COMMA | IS_COMMA
                                                   : MAY_BE_POINT | MAY_BE_COMMA;
    Units units = field_units(slot);
    if (units == UNITS_WHOLE)
        return facts | MAY_SCALE | SCALES_BY_WORD | ASKS_WHOLE_UNITS;
    if (units == UNITS_OWN || answer->analysis->own_scale)
        return facts | HAS_OWN_SCALE;
    return facts | MAY_SCALE | (units == UNITS_MONEY ? SCALES_BY_WORD | SCALES_BY_HEADING : 0);
}

static const FieldPlan *plan_of(const Answer *answer, const Slot *slot) {
    return answer->analysis ? field_plans_find(answer->analysis->plans, slot) : NULL;
}

/* FIELD_OTHER also where the document has nothing to offer. `field` is the slot's plan, or NULL. */
static FieldKind tracked_kind(const Answer *answer, const Slot *slot, const FieldPlan *field,
                              char first, CandidateList *offered) {
    if (!answer->analysis)
        return FIELD_OTHER;
    ValueType value_type = field ? field->value_type : VALUE_ANY;
    FieldKind kind =
        value_type == VALUE_OPTION ? FIELD_OPTION : field_kind(slot, value_type, first);
    const Ranking *ranking =
        kind_value_type(kind) == value_type ? analysis_ranking(answer->analysis, field) : NULL;
    /* At the root a number ends with the turn, and a quote would have to end it sooner. */
    if (kind_is_number(kind) && first == '"' && slot->depth == 0)
        return FIELD_OTHER;
    *offered = candidates_for(&answer->analysis->candidates, kind, ranking,
                              kind_is_number(kind) ? number_facts(answer, slot) : 0);
    return kind == FIELD_COPY || (kind == FIELD_OPTION && ranking) || offered->count > 0
               ? kind
               : FIELD_OTHER;
}

/* Nothing, unless the document could give this field another value. */
static float null_cost(const Answer *answer, const Slot *slot, const FieldPlan *field) {
    CandidateList offered;
    bool has_rival = tracked_kind(answer, slot, field, '"', &offered) != FIELD_OTHER ||
                     tracked_kind(answer, slot, field, '0', &offered) != FIELD_OTHER;
    return has_rival ? null_penalty(offered) : 0;
}

/* The held bytes and then the new ones, in `room` if need be; NULL if they are too many. */
static const char *with_held(const Answer *answer, const char *bytes, size_t *length, char *room) {
    if (answer->held_length == 0)
        return bytes;
    if (answer->held_length + *length > MAX_HELD)
        return NULL;
    memcpy(mempcpy(room, answer->held, answer->held_length), bytes, *length);
    *length += answer->held_length;
    return room;
}

static Quoted follow_quoted(const Answer *answer, CandidateList offered, const char *text,
                            size_t length) {
    return quoted_follow(offered, answer->analysis->candidates.kinds[FIELD_CURRENCY],
                         answer->matcher, text, length);
}

static float option_cost(const Answer *answer, const Ranking *ranking, const char *bytes,
                         size_t length, bool *is_open) {
    char text[MAX_HELD];
    size_t known =
        answer->following == FIELD_OPTION ? answer->text.length - answer->value_start : 0;
    *is_open = false;
    if (known + length > sizeof text)
        return 0;
    if (known > 0)
        memcpy(text, answer->text.data + answer->value_start, known);
    memcpy(text + known, bytes, length);
    return option_penalty(ranking, text, known + length, is_open);
}

static Verdict judge(const Answer *answer, const char *bytes, size_t length, bool weigh) {
    char room[MAX_HELD];
    const char *text = with_held(answer, bytes, &length, room);
    if (!text)
        return (Verdict){MATCH_REJECTED, 0};
    Verdict verdict = {matcher_test(answer->matcher, text, length), 0};
    if (!answer->analysis || (verdict.result == MATCH_OK && !weigh))
        return verdict;

    FieldKind kind = answer->following;
    CandidateList offered = answer->offered;
    size_t first = 0;
    Slot slot;
    while (kind == FIELD_OTHER && first + 1 < length && is_space(text[first]))
        first++;
    if (kind == FIELD_OTHER && starts_value(answer, text[first], &slot) &&
        matcher_test(answer->matcher, text, first) == MATCH_OK) {
        const FieldPlan *field = plan_of(answer, &slot);
        kind = tracked_kind(answer, &slot, field, text[first], &offered);
        verdict.cost = text[first] == 'n' ? null_cost(answer, &slot, field) : 0;
    }
    bool is_open;
    float opening =
        answer->following == FIELD_OTHER && kind != FIELD_OTHER ? value_penalty(offered) : 0;
    if (kind == FIELD_OPTION)
        return (Verdict){verdict.result, option_cost(answer, offered.ranking, text + first,
                                                     length - first, &is_open)};
    if (kind == FIELD_COPY) {
        Copy copy = answer->following == FIELD_COPY ? answer->copy : copy_start(offered.ranking);
        copy_add(&copy, text + first, length - first);
        verdict.cost = copy_settle(&copy, answer->analysis);
    } else if (kind_is_number(kind) && text[first] == '"') {
        Quoted quoted = follow_quoted(answer, offered, text + first, length - first);
        verdict = (Verdict){quoted.result, quoted.cost};
    } else if (kind != FIELD_OTHER) {
        Progress progress =
            track_candidates(offered, answer->matcher, text + first, length - first);
        verdict =
            (Verdict){progress.track == TRACK_LOST ? verdict.result : MATCH_OK, progress.cost};
    }
    verdict.cost += opening;
    return verdict;
}

MatchResult answer_test(const Answer *answer, const char *bytes, size_t length) {
    return judge(answer, bytes, length, false).result;
}

const ExpectedCell *answer_cell(const Answer *answer, char *text, size_t *length) {
    const RowTracker *rows = answer->rows;
    if (!rows || !rows->cell)
        return NULL;
    size_t written = answer->text.length - rows->cell_start;
    *length = written + answer->held_length;
    if (*length == 0 || *length > MAX_CELL_TEXT / 2)
        return NULL;
    memcpy(mempcpy(text, answer->text.data + rows->cell_start, written), answer->held,
           answer->held_length);
    const char *rest;
    return cell_course(rows->cell, text, *length, &rest) == COURSE_ON ? rows->cell : NULL;
}

float answer_row_cost(const Answer *answer, const char *bytes, size_t length) {
    if (!answer->rows || !answer->rows->leads || !answer->rows->table || length > MAX_CELL_TEXT / 2)
        return 0;
    char text[MAX_CELL_TEXT];
    size_t known = 0;
    Slot slot;
    const ExpectedCell *cell = answer_cell(answer, text, &known);
    if (!cell && answer->held_length == 0 && matcher_slot(answer->matcher, &slot)) {
        cell = tracker_expect(answer->rows, answer->matcher, &slot);
        known = 0;
    }
    if (!cell)
        return 0;
    memcpy(text + known, bytes, length);
    return cell_cost(cell, text, known, known + length);
}

Verdict answer_weigh(const Answer *answer, const char *bytes, size_t length) {
    Verdict verdict = judge(answer, bytes, length, true);
    verdict.cost += verdict.result == MATCH_OK ? answer_row_cost(answer, bytes, length) : 0;
    return verdict;
}

static void put(Answer *answer, const char *bytes, size_t length) {
    matcher_feed(answer->matcher, bytes, length);
    buffer_add(&answer->text, bytes, length);
}

static void add_bytes(Answer *answer, const char *bytes, size_t length);
static void revise_string(Answer *answer, const char *after, size_t after_length);

/* Ends the guiding of a value, and says whether the candidate's value replaces the model's text.
 * `is_valid` says that the grammar would take the text unconverted. */
static bool end_tracking(Answer *answer, const Candidate *candidate, bool is_valid) {
    Field *field = last_field(answer);
    bool is_number = kind_is_number(answer->following);
    answer->following = FIELD_OTHER;
    answer->held_length = answer->held_lead = 0;
    bool contested = candidate && candidate->origin == PROPOSED && is_valid;
    if (!candidate || (contested && field->odds.share >= SURE))
        return false;
    if (candidate->needs & (MAY_BE_POINT | MAY_BE_COMMA))
        answer->decimal_mark = candidate->needs & MAY_BE_POINT ? '.' : ',';
    bool is_changed = is_valid && strcmp(candidate->spelling, candidate->value) != 0;
    if (is_number &&
        ((is_changed && candidate->origin != SCALED) || candidate->origin == BY_HEADING))
        field->doubt = "ambiguous_number";
    if (candidate->origin == BY_LOCALE)
        field->doubt = "ambiguous_date";
    if (candidate->origin == GUESSED)
        field->doubt = "ambiguous_currency";
    return true;
}

/* Puts in what stands for the first bytes of the value that starts `text`; returns their count. */
static size_t settle(Answer *answer, const Candidate *candidate, const char *text, bool is_valid) {
    if (!end_tracking(answer, candidate, is_valid)) {
        put(answer, text, 1); /* the first byte passes its slot */
        return 1;
    }
    put(answer, candidate->value, strlen(candidate->value));
    return strlen(candidate->spelling);
}

static void hold(Answer *answer, const char *text, size_t length) {
    memcpy(answer->held, text, length);
    answer->held_length = length;
}

static void add_to_quoted(Answer *answer, const char *text, size_t length) {
    Quoted quoted = follow_quoted(answer, answer->offered, text, length);
    if (quoted.end == 0) {
        hold(answer, text, length);
        answer->held_lead = quoted.lead;
        return;
    }
    if (end_tracking(answer, quoted.candidate, quoted.is_valid))
        put(answer, quoted.candidate->value, strlen(quoted.candidate->value));
    else
        put(answer, quoted.bare, quoted.bare_length);
    if (*quoted.bare != 'n')
        put(answer, " ", 1);
    add_bytes(answer, text + quoted.end, length - quoted.end);
}

static void add_to_candidate(Answer *answer, const char *bytes, size_t length) {
    char room[MAX_HELD];
    const char *text = with_held(answer, bytes, &length, room);
    if (kind_is_number(answer->following) && text[0] == '"') {
        add_to_quoted(answer, text, length);
        return;
    }
    Progress progress = track_candidates(answer->offered, answer->matcher, text, length);
    if (progress.track == TRACK_OPEN) {
        hold(answer, text, length);
        return;
    }
    size_t used = settle(answer, progress.candidate, text,
                         matcher_test(answer->matcher, text, length) == MATCH_OK);
    revise_string(answer, text + used, length - used);
    add_bytes(answer, text + used, length - used);
}

static void start_field(Answer *answer, const Slot *slot, char first) {
    if (answer->rows)
        tracker_start_value(answer->rows, answer->matcher, slot, first, &answer->text);
    const FieldPlan *plan = plan_of(answer, slot);
    answer->following = tracked_kind(answer, slot, plan, first, &answer->offered);
    /* What an enum refuses of the model's words is doubt about the option that is left. */
    bool is_tracked = answer->following != FIELD_OTHER && !(slot->is_enum && first == '"');
    Field field = {answer->next_odds,
                   slot->is_enum,
                   NULL,
                   is_tracked,
                   slot->types & TYPE_INTEGER && field_units(slot) == UNITS_OWN,
                   plan};
    bool may_be_null = answer->following != FIELD_OTHER && !kind_is_number(answer->following) &&
                       first == '"' && value_penalty(answer->offered) >= MIN_NULL_LEAD;
    if (may_be_null || (answer->following == FIELD_COPY && field_prefix_rule(slot))) {
        matcher_copy(answer->before_identifier, answer->matcher);
        answer->identifier_start = answer->text.length + 1;
    }
    buffer_add(&answer->fields, &field, sizeof field);
    answer->next_odds = CERTAIN;
    if (answer->following == FIELD_COPY)
        answer->copy = copy_start(answer->offered.ranking);
    answer->value_start = answer->text.length;
}

/* Puts the document's "#" or series in front of the identifier that has just closed, if the schema
 * takes that and then `after`, the rest of the model's token. */
static void restore_prefix(Answer *answer, const char *after, size_t after_length) {
    size_t start = answer->identifier_start, length = answer->text.length - start;
    const char *value = answer->text.data + start;
    Slot slot;
    answer->identifier_start = 0;
    if (length > MAX_SPELLING || !matcher_slot(answer->before_identifier, &slot) ||
        !field_prefix_rule(&slot))
        return;
    TextSpan prefix = identifier_prefix(answer->analysis, value, length - 1, &slot);
    char whole[1 + MAX_PREFIX_BYTES + MAX_SPELLING] = "\"";
    char *end =
        mempcpy(whole + 1, answer->analysis->text + prefix.start, prefix.end - prefix.start);
    size_t whole_length = (size_t)((char *)mempcpy(end, value, length) - whole);
    if (prefix.end == prefix.start ||
        !matcher_takes(answer->before_identifier, whole, whole_length, after, after_length))
        return;
    matcher_copy(answer->matcher, answer->before_identifier);
    buffer_truncate(&answer->text, start - 1);
    put(answer, whole, whole_length);
}

/* A small model is sure that it will write a string, and shows only within it that it is guessing.
 * So where the document speaks for null, a string that was written in doubt gives way to that. */
static bool take_back_guess(Answer *answer, const char *after, size_t after_length) {
    float lead = value_penalty(answer->offered);
    Odds *odds = &last_field(answer)->odds;
    if (lead < MIN_NULL_LEAD || odds->share >= answer->offered.ranking->field->sure ||
        odds->share >= 1 / (1 + float_exp(-2 * lead)) ||
        !matcher_takes(answer->before_identifier, "null", strlen("null"), after, after_length))
        return false;
    float backing = (1 - odds->share) / (1 - odds->share + odds->share * float_exp(-2 * lead));
    *odds = (Odds){.probability = 1 - odds->share,
                   .share = 1 - odds->share,
                   .backing = backing,
                   .is_overruled = true};
    last_field(answer)->doubt = NULL;
    last_field(answer)->is_tracked = true;
    matcher_copy(answer->matcher, answer->before_identifier);
    buffer_truncate(&answer->text, answer->identifier_start - 1);
    answer->identifier_start = 0;
    put(answer, "null", strlen("null"));
    return true;
}

/* Changes a string that has just closed, if there is cause. `after` is the rest of the token. */
static void revise_string(Answer *answer, const char *after, size_t after_length) {
    if (answer->identifier_start && !answer_failed(answer) &&
        matcher_place(answer->matcher) != PLACE_STRING &&
        !take_back_guess(answer, after, after_length))
        restore_prefix(answer, after, after_length);
}

size_t answer_settled_length(const Answer *answer) {
    return answer->identifier_start ? answer->identifier_start - 1 : answer->text.length;
}

static void add_bytes(Answer *answer, const char *bytes, size_t length) {
    for (size_t i = 0; i < length; i++) {
        Slot slot;
        if (answer->following == FIELD_OTHER && starts_value(answer, bytes[i], &slot))
            start_field(answer, &slot, bytes[i]);
        if (answer_failed(answer))
            return;
        if (answer->following == FIELD_COPY) {
            copy_add(&answer->copy, &bytes[i], 1);
            if (answer->copy.closed || answer->copy.lost)
                answer->following = FIELD_OTHER;
        } else if (answer->following == FIELD_OPTION) {
            bool is_open;
            option_cost(answer, answer->offered.ranking, &bytes[i], 1, &is_open);
            answer->following = is_open ? FIELD_OPTION : FIELD_OTHER;
        } else if (answer->following != FIELD_OTHER) {
            add_to_candidate(answer, bytes + i, length - i);
            return;
        }
        put(answer, &bytes[i], 1);
        if (answer->rows && (bytes[i] == '}' || bytes[i] == ']'))
            tracker_close_value(answer->rows, answer->matcher, &answer->text);
        revise_string(answer, bytes + i + 1, length - i - 1);
    }
}

/* Whether the next token leads up to a new value. */
static bool is_between_values(const Answer *answer) {
    Slot slot;
    return field_count(answer) == 0 ||
           (answer->held_length == 0 && matcher_slot(answer->matcher, &slot));
}

Odds answer_odds(const Answer *answer) {
    return is_between_values(answer) ? answer->next_odds : last_field(answer)->odds;
}

const FieldPlan *answer_field_plan(const Answer *answer) {
    Slot slot;
    if (answer->following != FIELD_OTHER)
        return answer->offered.ranking ? answer->offered.ranking->field : NULL;
    return answer->analysis && matcher_slot(answer->matcher, &slot) ? plan_of(answer, &slot) : NULL;
}

static void add_odds(Answer *answer, Odds more) {
    Odds *odds = is_between_values(answer) ? &answer->next_odds : &last_field(answer)->odds;
    odds->probability *= more.probability;
    odds->share *= more.share;
    odds->steering += more.steering;
    odds->is_overruled |= more.is_overruled;
    odds->backing *= more.backing;
    odds->rival_share = fmaxf(odds->rival_share, 1 - more.backing);
    odds->cost = fmaxf(odds->cost, more.cost);
}

void answer_add(Answer *answer, const char *bytes, size_t length, Odds odds) {
    add_odds(answer, odds);
    add_bytes(answer, bytes, length);
    /* Once the model has left the document, there is nothing to lead it back to. */
    if (answer->following == FIELD_COPY && answer->copy.count > 0 &&
        copy_settle(&answer->copy, answer->analysis) >= COST_UNSUPPORTED)
        answer->following = FIELD_OTHER;
}

bool answer_in_enum(const Answer *answer) {
    return field_count(answer) > 0 && last_field(answer)->listed;
}

bool answer_is_in_number(const Answer *answer) {
    return answer->held_length > 0 ? kind_is_number(answer->following)
                                   : matcher_place(answer->matcher) == PLACE_NUMBER;
}

bool answer_is_open_ended(const Answer *answer) {
    return field_count(answer) == 1 && answer_is_in_number(answer);
}

/* Of the held bytes, less a separator that no digits have followed. */
static size_t ending_length(const Answer *answer) {
    size_t length = answer->held_length;
    return length - (answer->held[length - 1] == ' ' || answer->held[length - 1] == ',');
}

static Progress follow_to_end(const Answer *answer) {
    return track_end(answer->offered, answer->matcher, answer->held, ending_length(answer));
}

static bool can_end_unconverted(const Answer *answer) {
    return matcher_completed_by(answer->matcher, answer->held, ending_length(answer));
}

Verdict answer_weigh_end(const Answer *answer) {
    if (answer->held_length == 0)
        return (Verdict){matcher_complete(answer->matcher) ? MATCH_OK : MATCH_REJECTED, 0};
    Progress progress = follow_to_end(answer);
    return (Verdict){progress.candidate || can_end_unconverted(answer) ? MATCH_OK : MATCH_REJECTED,
                     progress.cost};
}

void answer_end(Answer *answer, Odds odds) {
    add_odds(answer, odds);
    if (answer->held_length == 0)
        return;
    size_t length = ending_length(answer);
    size_t used =
        settle(answer, follow_to_end(answer).candidate, answer->held, can_end_unconverted(answer));
    put(answer, answer->held + used, length - used);
}

bool answer_may_cut(const Answer *answer) {
    return answer->held_length > 0 ? answer_is_in_number(answer) : matcher_may_cut(answer->matcher);
}

void answer_note_cut(Answer *answer, const char *bytes, size_t length) {
    char room[MAX_HELD];
    /* A zero after the 3.75 of "3.75 million" would have changed nothing. */
    if (length == 1 && *bytes == '0' && memchr(answer->held, '.', answer->held_length))
        return;
    const char *text = with_held(answer, bytes, &length, room);
    if (text)
        matcher_refusal_pointer(answer->matcher, text, length, &answer->cuts);
    else
        matcher_pointer(answer->matcher, &answer->cuts);
    buffer_add(&answer->cuts, "", 1);
}
