/* Parses a check by recursive descent:
 *
 *     check   = terms ("=" | "!=" | "<" | "<=" | ">" | ">=") terms
 *     terms   = factors {("+" | "-") factors}
 *     factors = operand {("*" | "/") operand}
 *     operand = "-" operand | [function] "(" terms ")" | number | date | path
 *     path    = (key | "[]") {"." key | "[]"} */
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unicode/uchar.h>

#include "base/utf8.h"
#include "extraction/checks/language/syntax.h"

enum { MAX_NESTING = 32 };

static const char SPACES[] = " \t\r\n", DIGITS[] = "0123456789", QUOTES[] = "\"'`";

typedef struct {
    WorkLimit *limit;
    const Check *check;
    const char *at, *end;
    int depth;
} Parser;

noreturn void check_refuse(WorkLimit *limit, const Check *check, const char *at, const char *format,
                           ...) {
    enum { MAX_SHOWN_BYTES = 200 };
    char problem[sizeof limit->problem.message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(problem, sizeof problem, format, arguments);
    va_end(arguments);
    size_t length = strlen(check->text), shown = 0;
    while (shown < length && shown < MAX_SHOWN_BYTES)
        utf8_next(check->text, length, &shown);
    work_refuse(limit, "'%.*s%s', character %zu: %s", (int)shown, check->text,
                shown < length ? "..." : "",
                utf8_count(check->text, (size_t)(at - check->text)) + 1, problem);
}

#define refuse(parser, ...)                                                                        \
    check_refuse((parser)->limit, (parser)->check, (parser)->at, __VA_ARGS__)

static char peek(Parser *parser) {
    parser->at += strspn(parser->at, SPACES);
    return *parser->at;
}

static bool take(Parser *parser, const char *token) {
    const char *start = parser->at + strspn(parser->at, SPACES);
    bool found = strncmp(start, token, strlen(token)) == 0;
    parser->at = found ? start + strlen(token) : parser->at;
    return found;
}

static size_t word_length(const Parser *parser) {
    size_t length = 0, rest = (size_t)(parser->end - parser->at);
    for (size_t next = 0; next < rest; length = next) {
        int32_t c = utf8_next(parser->at, rest, &next);
        if (c != '_' && !(U_GET_GC_MASK(c) & (U_GC_L_MASK | U_GC_M_MASK | U_GC_ND_MASK)))
            break;
    }
    return length;
}

/* A quote within the key is written twice. */
static PathStep parse_quoted_key(Parser *parser) {
    char quote = *parser->at;
    char *key = work_alloc(parser->limit, (size_t)(parser->end - parser->at), 1);
    PathStep step = {key, 0, parser->at};
    const char *at = parser->at + 1;
    for (; *at != quote || at[1] == quote; at += 1 + (*at == quote)) {
        if (!*at)
            refuse(parser, "this quote is never closed; add a %c", quote);
        key[step.length++] = *at;
    }
    parser->at = at + 1;
    return step;
}

static PathStep parse_key(Parser *parser, const char *expected) {
    if (peek(parser) && strchr(QUOTES, *parser->at))
        return parse_quoted_key(parser);
    size_t length = word_length(parser);
    if (length == 0)
        refuse(parser, "expected %s; put a key that is no plain word in quotes", expected);
    PathStep step = {work_copy(parser->limit, parser->at, length), length, parser->at};
    parser->at += length;
    return step;
}

static void parse_path(Parser *parser, Path *path) {
    if (peek(parser) != '[')
        list_add(parser->limit, &path->steps, parse_key(parser, "a field, a number or '('"));
    for (;;) {
        if (take(parser, ".")) {
            list_add(parser->limit, &path->steps, parse_key(parser, "a field after '.'"));
        } else if (take(parser, "[")) {
            list_add(parser->limit, &path->steps, {.at = parser->at - 1});
            path->to_item = path->steps.count;
            if (!take(parser, "]"))
                refuse(parser, "expected ']'; items[] stands for every item, and there is no "
                               "way to name one");
        } else {
            return;
        }
    }
}

static bool starts_date(const char *text) {
    return strspn(text, DIGITS) == 4 && text[4] == '-' && strspn(text + 5, DIGITS) == 2 &&
           text[7] == '-' && strspn(text + 8, DIGITS) == 2;
}

static void parse_constant(Parser *parser, Expression *constant) {
    const char *text = parser->at;
    size_t length = strspn(text, DIGITS);
    constant->is_date = starts_date(text);
    if (constant->is_date)
        length = strlen("2025-01-31");
    else if (text[length] == '.' && strspn(text + length + 1, DIGITS) > 0)
        length += 1 + strspn(text + length + 1, DIGITS);
    constant->constant =
        constant->is_date ? quantity_of_date(work_copy(parser->limit, text, length), length, true)
                          : quantity_exact(fixed_from_text(text, length));
    if (constant->constant.state != QUANTITY_KNOWN || constant->constant.error > 0)
        refuse(parser, constant->is_date ? "there is no such day; write it as YYYY-MM-DD"
                                         : "the number has too many digits; shorten it");
    parser->at += length;
    if (word_length(parser) > 0 || (*parser->at && strchr(",.%", *parser->at)))
        refuse(parser, "write a number like 1250.50, 19%% as 0.19, and a key that starts with a "
                       "digit in quotes");
}

static Expression *parse_terms(Parser *parser);

static Expression *parse_bracket(Parser *parser) {
    Expression *inner = parse_terms(parser);
    if (peek(parser) != ')')
        refuse(parser, "expected ')' or one of + - * /");
    parser->at++;
    return inner;
}

/* False if no bracket follows the word, which is then a key. */
static bool take_function(Parser *parser, ExpressionKind *kind) {
    static const char *const names[] = {
        [EXPRESSION_ABS] = "abs", [EXPRESSION_SUM] = "sum", [EXPRESSION_COUNT] = "count"};
    size_t length = word_length(parser);
    const char *next = parser->at + length + strspn(parser->at + length, SPACES);
    if (length == 0 || *next != '(')
        return false;
    for (*kind = 0; *kind <= EXPRESSION_COUNT; ++*kind) {
        if (names[*kind] &&
            bytes_compare(names[*kind], strlen(names[*kind]), parser->at, length) == 0) {
            parser->at = next + 1;
            return true;
        }
    }
    refuse(parser, "'%.*s' is no function; there are sum, count and abs", (int)length, parser->at);
}

static Expression *parse_operand(Parser *parser) {
    char first = peek(parser);
    if (++parser->depth > MAX_NESTING)
        refuse(parser, "brackets and signs are nested more than %d deep; simplify it", MAX_NESTING);
    const char *start = parser->at;
    Expression *operand = work_alloc(parser->limit, 1, sizeof *operand);
    if (take(parser, "(")) {
        operand = parse_bracket(parser);
    } else if (take(parser, "-")) {
        operand->kind = EXPRESSION_NEGATE;
        operand->left = parse_operand(parser);
    } else if (first >= '0' && first <= '9') {
        parse_constant(parser, operand);
    } else if (take_function(parser, &operand->kind)) {
        operand->left = parse_bracket(parser);
    } else {
        operand->kind = EXPRESSION_PATH;
        parse_path(parser, &operand->path);
    }
    operand->at = start;
    operand->end = parser->at;
    parser->depth--;
    return operand;
}

static Expression *join(Parser *parser, ExpressionKind kind, Expression *left, Expression *right) {
    Expression *both = work_alloc(parser->limit, 1, sizeof *both);
    *both = (Expression){kind, left->at, right->end, left, .right = right};
    return both;
}

static Expression *parse_factors(Parser *parser) {
    Expression *left = parse_operand(parser);
    for (bool times; (times = take(parser, "*")) || take(parser, "/");)
        left = join(parser, times ? EXPRESSION_MULTIPLY : EXPRESSION_DIVIDE, left,
                    parse_operand(parser));
    return left;
}

static Expression *parse_terms(Parser *parser) {
    Expression *left = parse_factors(parser);
    for (bool plus; (plus = take(parser, "+")) || take(parser, "-");)
        left =
            join(parser, plus ? EXPRESSION_ADD : EXPRESSION_SUBTRACT, left, parse_factors(parser));
    return left;
}

/* 0 if none follows. */
static unsigned take_comparison(Parser *parser) {
    static const struct {
        const char *token;
        unsigned orders;
    } comparisons[] = {
        {"==", ORDER_EQUAL},
        {"=", ORDER_EQUAL},
        {"!=", ORDER_LESS | ORDER_GREATER},
        {"<=", ORDER_LESS | ORDER_EQUAL},
        {"<", ORDER_LESS},
        {">=", ORDER_GREATER | ORDER_EQUAL},
        {">", ORDER_GREATER},
    };
    peek(parser);
    for (size_t i = 0; i < sizeof comparisons / sizeof *comparisons; i++)
        if (take(parser, comparisons[i].token))
            return comparisons[i].orders;
    return 0;
}

void check_parse(WorkLimit *limit, Check *check) {
    Parser parser = {limit, check, check->text, strchr(check->text, '\0'), 0};
    check->left = parse_terms(&parser);
    check->orders = take_comparison(&parser);
    if (!check->orders)
        refuse(&parser, "expected one of = != < <= > >=, as in 'total = net + tax'; put a key "
                        "that is no plain word in quotes");
    check->right = parse_terms(&parser);
    if (peek(&parser) && strchr("=!<>,;&", *parser.at))
        refuse(&parser, "a check is one comparison; write the next as a check of its own");
    if (*parser.at)
        refuse(&parser, "expected one of + - * / or the end; put a key that is no plain word in "
                        "quotes");
}
