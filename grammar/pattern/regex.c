/* Parses regular expressions. */
#include "grammar/pattern/regex.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <unicode/utf16.h>

#include "base/utf8.h"

enum { MAX_GROUP_DEPTH = 48, MAX_COUNT = 65535, NOT_ONE_CHARACTER = -1 };

typedef struct {
    WorkLimit *limit;
    const char *at, *end; /* a NUL stands at `end` */
    LIST(const char *) group_names;
    int depth;
    bool ignore_case, irregular;
    CharSet shorthands; /* of the current set; not case folded, which would put k in \W */
} Parser;

static const Regex *parse_choice(Parser *parser);

static bool take(Parser *parser, const char *word) {
    size_t length = strlen(word);
    if (*parser->at != *word || strncmp(parser->at, word, length) != 0)
        return false;
    parser->at += length;
    return true;
}

static int32_t take_character(Parser *parser) {
    if (parser->at == parser->end)
        work_refuse(parser->limit, "it ends inside an escape or a [class]");
    size_t used = 0;
    int32_t character = utf8_next(parser->at, (size_t)(parser->end - parser->at), &used);
    parser->at += used;
    return character;
}

static const char *take_name(Parser *parser, char closer) {
    const char *start = parser->at, *end = strchr(start, closer);
    if (!end)
        work_refuse(parser->limit, "a name lacks its closing '%c'", closer);
    parser->at = end + 1;
    return work_copy(parser->limit, start, (size_t)(end - start));
}

static int32_t take_hex(Parser *parser, size_t digits) {
    if (digits == 0 || digits > 6 || strspn(parser->at, "0123456789abcdefABCDEF") < digits)
        work_refuse(parser->limit, "a \\x or \\u escape lacks its hexadecimal digits");
    long value = strtol(work_copy(parser->limit, parser->at, digits), NULL, 16);
    if (value > LAST_CODE_POINT)
        work_refuse(parser->limit, "an escape lies beyond Unicode");
    parser->at += digits;
    return (int32_t)value;
}

static int take_count(Parser *parser) {
    char *end = NULL;
    long count = strtol(parser->at, &end, 10);
    if (count > MAX_COUNT)
        work_refuse(parser->limit, "a count is above %d; use maxLength", MAX_COUNT);
    parser->at = end;
    return (int)count;
}

static Regex *new_regex(Parser *parser, RegexKind kind) {
    Regex *regex = work_alloc(parser->limit, 1, sizeof *regex);
    regex->kind = kind;
    parser->irregular |= kind == REGEX_LOOK_BEHIND || kind == REGEX_BACK_REFERENCE;
    return regex;
}

static int32_t parse_unicode_escape(Parser *parser) {
    if (take(parser, "{")) {
        int32_t character = take_hex(parser, strcspn(parser->at, "}"));
        take_name(parser, '}');
        return character;
    }
    int32_t unit = take_hex(parser, 4);
    const char *after = parser->at;
    if (U16_IS_LEAD(unit) && take(parser, "\\u") && *parser->at != '{') {
        int32_t trail = take_hex(parser, 4);
        if (U16_IS_TRAIL(trail))
            return U16_GET_SUPPLEMENTARY(unit, trail);
    }
    parser->at = after;
    return unit;
}

/* Returns the character after a backslash, or adds a whole class such as \d to the set. */
static int32_t parse_escape(Parser *parser, CharSet *set) {
    static const char letters[] = "bfnrtv0", meanings[] = "\b\f\n\r\t\v";
    int32_t letter = take_character(parser);
    if (letter >= 0x80 || !isalnum(letter))
        return letter;
    if (strchr("dDwWsS", letter)) {
        charset_add_shorthand(parser->limit, &parser->shorthands, (char)letter);
        return NOT_ONE_CHARACTER;
    }
    if (tolower(letter) == 'p' && take(parser, "{")) {
        charset_add_property(parser->limit, set, take_name(parser, '}'), letter == 'P');
        return NOT_ONE_CHARACTER;
    }
    if (letter == 'x')
        return take_hex(parser, 2);
    if (letter == 'u')
        return parse_unicode_escape(parser);
    if (letter == 'c' && isalpha((unsigned char)*parser->at))
        return *parser->at++ % 32;
    const char *known = strchr(letters, letter);
    if (!known || (letter == '0' && isdigit((unsigned char)*parser->at)))
        work_refuse(parser->limit, "ECMA-262 has no escape \\%c here", letter);
    return meanings[known - letters];
}

static int32_t parse_character(Parser *parser, CharSet *set) {
    return take(parser, "\\") ? parse_escape(parser, set) : take_character(parser);
}

static void add_character(Parser *parser, CharSet *set, int32_t character) {
    if (character != NOT_ONE_CHARACTER)
        charset_add(parser->limit, set, (uint32_t)character, (uint32_t)character);
}

static void parse_class_item(Parser *parser, CharSet *set) {
    if (parser->at[0] == '[' && parser->at[1] == ':') {
        const char *after = parser->at + 2 + strspn(parser->at + 2, "abcdeghilmnoprstuwx");
        if (after > parser->at + 2 && strncmp(after, ":]", 2) == 0)
            work_refuse(parser->limit, "ECMA-262 has no [:name:] classes; write a range");
    }
    int32_t first = parse_character(parser, set);
    if (parser->at[0] != '-' || parser->at[1] == ']') {
        add_character(parser, set, first);
        return;
    }
    parser->at++;
    int32_t last = parse_character(parser, set);
    if (first == NOT_ONE_CHARACTER || last == NOT_ONE_CHARACTER) {
        /* In [\w-.] the hyphen stands for itself. */
        add_character(parser, set, first);
        add_character(parser, set, '-');
        add_character(parser, set, last);
    } else if (first <= last) {
        charset_add(parser->limit, set, (uint32_t)first, (uint32_t)last);
    } else {
        work_refuse(parser->limit, "a range in a [class] runs backwards");
    }
}

static const Regex *parse_set(Parser *parser) {
    Regex *regex = new_regex(parser, REGEX_SET);
    bool negated = false, is_dot = take(parser, ".");
    if (is_dot) {
        charset_add_shorthand(parser->limit, &regex->set, '.');
    } else if (take(parser, "[")) {
        negated = take(parser, "^");
        while (!take(parser, "]"))
            parse_class_item(parser, &regex->set);
    } else {
        add_character(parser, &regex->set, parse_character(parser, &regex->set));
    }
    if (parser->ignore_case && !is_dot)
        charset_add_cases(parser->limit, &regex->set);
    for (size_t i = 0; i < parser->shorthands.count; i++)
        list_add(parser->limit, &regex->set, parser->shorthands.items[i]);
    parser->shorthands.count = 0;
    charset_finish(parser->limit, &regex->set, negated);
    return regex;
}

/* Reads what follows an opening parenthesis. */
static const Regex *parse_group(Parser *parser) {
    Regex *group = NULL;
    if (take(parser, "?=") || take(parser, "?!") || take(parser, "?<=") || take(parser, "?<!")) {
        group = new_regex(parser, parser->at[-2] == '<' ? REGEX_LOOK_BEHIND : REGEX_LOOK_AHEAD);
        group->negated = parser->at[-1] == '!';
    } else if (!take(parser, "?:")) {
        const char *name = take(parser, "?<") || take(parser, "?P<") ? take_name(parser, '>') : "";
        if (*parser->at == '?')
            work_refuse(parser->limit, "ECMA-262 has no group that starts \"(%.2s\"", parser->at);
        list_add(parser->limit, &parser->group_names, name);
        group = new_regex(parser, REGEX_CAPTURE);
    }
    if (++parser->depth > MAX_GROUP_DEPTH)
        work_refuse(parser->limit, "groups are nested more than %d deep", MAX_GROUP_DEPTH);
    const Regex *inner = parse_choice(parser);
    parser->depth--;
    if (!take(parser, ")"))
        work_refuse(parser->limit, "a '(' is never closed");
    if (!group)
        return inner;
    group->inner = inner;
    return group;
}

static const Regex *parse_named_reference(Parser *parser) {
    Regex *reference = new_regex(parser, REGEX_BACK_REFERENCE);
    const char *name = take_name(parser, '>');
    work_spend(parser->limit, parser->group_names.count);
    for (size_t i = 0; i < parser->group_names.count; i++) {
        if (*name && strcmp(parser->group_names.items[i], name) == 0) {
            reference->group = (int)i + 1;
            return reference;
        }
    }
    work_refuse(parser->limit, "no earlier group is named \"%s\"", name);
}

static const Regex *parse_atom(Parser *parser) {
    if (take(parser, "("))
        return parse_group(parser);
    if (take(parser, "^") || take(parser, "\\A"))
        return new_regex(parser, REGEX_START);
    if (take(parser, "$") || take(parser, "\\Z") || take(parser, "\\z"))
        return new_regex(parser, REGEX_END);
    if (take(parser, "\\b") || take(parser, "\\B")) {
        Regex *boundary = new_regex(parser, REGEX_WORD_BOUNDARY);
        boundary->negated = parser->at[-1] == 'B';
        return boundary;
    }
    if (take(parser, "\\k<"))
        return parse_named_reference(parser);
    if (parser->at[0] == '\\' && parser->at[1] >= '1' && parser->at[1] <= '9') {
        Regex *reference = new_regex(parser, REGEX_BACK_REFERENCE);
        parser->at++;
        reference->group = take_count(parser);
        return reference;
    }
    if (*parser->at == '*' || *parser->at == '+' || *parser->at == '?')
        work_refuse(parser->limit, "'%c' has nothing to repeat", *parser->at);
    return parse_set(parser);
}

/* Reads {n}, {n,} or {n,m}. Any other brace stands for itself. */
static bool parse_counts(Parser *parser, int *min, int *max) {
    const char *start = parser->at;
    if (!take(parser, "{"))
        return false;
    if (parser->at[0] == ',' && isdigit((unsigned char)parser->at[1]))
        work_refuse(parser->limit, "{,n} means different things to different tools; use {0,n}");
    if (isdigit((unsigned char)*parser->at)) {
        *min = *max = take_count(parser);
        if (take(parser, ","))
            *max = isdigit((unsigned char)*parser->at) ? take_count(parser) : REGEX_UNBOUNDED;
        if (take(parser, "}"))
            return true;
    }
    parser->at = start;
    return false;
}

static const Regex *parse_repeat(Parser *parser) {
    const Regex *atom = parse_atom(parser);
    int min = 0, max = REGEX_UNBOUNDED;
    if (take(parser, "+"))
        min = 1;
    else if (take(parser, "?"))
        max = 1;
    else if (!take(parser, "*") && !parse_counts(parser, &min, &max))
        return atom;
    if (max != REGEX_UNBOUNDED && max < min)
        work_refuse(parser->limit, "the counts in {%d,%d} run backwards", min, max);
    Regex *repeat = new_regex(parser, REGEX_REPEAT);
    repeat->inner = atom;
    repeat->min = min;
    repeat->max = max;
    repeat->lazy = take(parser, "?");
    return repeat;
}

static const Regex *parse_choice(Parser *parser) {
    Regex *choice = new_regex(parser, REGEX_CHOICE);
    do {
        Regex *sequence = new_regex(parser, REGEX_SEQUENCE);
        while (parser->at < parser->end && *parser->at != '|' && *parser->at != ')')
            list_add(parser->limit, &sequence->parts, parse_repeat(parser));
        list_add(parser->limit, &choice->parts, sequence);
    } while (take(parser, "|"));
    return choice;
}

const Regex *regex_parse(WorkLimit *limit, const char *text, size_t length, bool *irregular) {
    Parser parser = {.limit = limit, .at = text, .end = text + length};
    parser.ignore_case = take(&parser, "(?i)");
    const Regex *regex = parse_choice(&parser);
    if (parser.at < parser.end)
        work_refuse(limit, "a ')' closes nothing");
    if (parser.ignore_case && parser.irregular)
        work_refuse(limit, "(?i) cannot stand with a look-behind or back-reference");
    *irregular = parser.irregular;
    return regex;
}
