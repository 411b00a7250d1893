/* Recursive descent with jinja2's precedence. After an error every lexeme reads as the end, so the
 * parser unwinds without a check at each call. */
#include <string.h>

#include "engine/text/jinja/lexer.h"
#include "engine/text/jinja/syntax.h"

enum { MAX_NESTING = 100 };

typedef JinjaNode Node;

typedef struct {
    Arena *arena;
    Jinja *template;
    const JinjaLexeme *at, *end;
    unsigned depth, loops;
    Node spare; /* stands in for a node that there is no memory for */
    bool failed;
    Error *error;
} Parser;

static void refuse(Parser *p, const char *cause, const char *name) {
    if (!p->failed)
        error_set(p->error, "line %u: %s%.40s", p->at->line, cause, name);
    p->failed = true;
    p->at = p->end;
}

static void unexpected(Parser *p) {
    LexemeKind kind = p->at->kind;
    refuse(p, "unexpected ",
           kind == LEX_END     ? "end"
           : kind == LEX_CLOSE ? "end of the tag"
                               : p->at->text);
}

static bool is_word(const JinjaLexeme *lexeme, const char *word) {
    return (lexeme->kind == LEX_NAME || lexeme->kind == LEX_OPERATOR) &&
           strcmp(lexeme->text, word) == 0;
}

static bool accept(Parser *p, const char *word) {
    bool found = is_word(p->at, word);
    p->at += found;
    return found;
}

static void expect(Parser *p, const char *word) {
    if (!accept(p, word))
        unexpected(p);
}

static const JinjaLexeme *take(Parser *p, LexemeKind kind) {
    if (p->at->kind == kind)
        return p->at++;
    unexpected(p);
    return p->end;
}

static Node *node(Parser *p, JinjaKind kind, Node *a) {
    Node *made = arena_alloc(p->arena, 1, sizeof *made);
    if (!made) {
        refuse(p, "", "");
        (void)fail_memory(p->error);
        made = &p->spare;
    }
    *made = (Node){kind, p->at->line, "", .a = a};
    return made;
}

static Node *named(Parser *p, JinjaKind kind, Node *a, LexemeKind lexeme_kind) {
    Node *made = node(p, kind, a);
    const JinjaLexeme *lexeme = take(p, lexeme_kind);
    made->text = lexeme->text;
    made->length = lexeme->length;
    return made;
}

static Node *constant(Parser *p, JinjaKind kind, const char *text) {
    Node *made = node(p, kind, NULL);
    made->text = text;
    made->length = strlen(text);
    return made;
}

static Node *variable(Parser *p, bool is_assigned) {
    Node *name = named(p, JINJA_NAME, NULL, LEX_NAME);
    name->is_assigned = is_assigned;
    name->earlier = p->template->last_name;
    return p->template->last_name = name;
}

static Node *nested(Parser *p, Node *(*parse)(Parser *)) {
    if (++p->depth > MAX_NESTING)
        refuse(p, "it is nested too deeply", "");
    Node *parsed = p->failed ? &p->spare : parse(p);
    p->depth--;
    return parsed;
}

static Node *choice(Parser *p);
static Node *statements(Parser *p);

static Node *expression(Parser *p) {
    return nested(p, choice);
}

/* Whether a list has another item, after the comma that it needs unless it is the first. */
static bool goes_on(Parser *p, const Node *first, const char *closing) {
    if (first && !is_word(p->at, closing))
        expect(p, ",");
    return !p->failed && !accept(p, closing);
}

static Node *arguments(Parser *p) {
    Node *first = NULL;
    const char *keyword = NULL;
    for (Node **link = &first; goes_on(p, first, ")"); link = &(*link)->next) {
        if (p->at->kind == LEX_NAME && is_word(p->at + 1, "=")) {
            keyword = p->at->text;
            p->at += 2;
        } else if (keyword) {
            unexpected(p);
        }
        *link = expression(p);
        (*link)->keyword = keyword;
    }
    return first;
}

/* Items with commas between them make a tuple. */
static Node *tuple(Parser *p, Node *(*item)(Parser *)) {
    Node *first = item(p);
    if (!is_word(p->at, ","))
        return first;
    for (Node *last = first; accept(p, ",") && p->at->kind != LEX_CLOSE && !is_word(p->at, ")");)
        last = last->next = item(p);
    return node(p, JINJA_TUPLE, first);
}

static Node *collection(Parser *p, JinjaKind kind, const char *closing) {
    Node *made = node(p, kind, NULL);
    for (Node **link = &made->a; goes_on(p, made->a, closing); link = &(*link)->next) {
        *link = expression(p);
        if (kind == JINJA_DICT) {
            expect(p, ":");
            link = &(*link)->next;
            *link = expression(p);
        }
    }
    return made;
}

static Node *binary(Parser *p, const char *sign, Node *left, Node *right) {
    Node *made = constant(p, JINJA_BINARY, sign);
    made->a = left;
    made->b = right;
    return made;
}

static Node *strings(Parser *p) {
    Node *joined = named(p, JINJA_STRING, NULL, LEX_STRING);
    while (p->at->kind == LEX_STRING)
        joined = binary(p, "~", joined, named(p, JINJA_STRING, NULL, LEX_STRING));
    return joined;
}

static Node *primary(Parser *p) {
    if (p->at->kind == LEX_STRING)
        return strings(p);
    if (p->at->kind == LEX_NUMBER)
        return named(p, JINJA_NUMBER, NULL, LEX_NUMBER);
    if (accept(p, "["))
        return collection(p, JINJA_LIST, "]");
    if (accept(p, "{"))
        return collection(p, JINJA_DICT, "}");
    if (!accept(p, "("))
        return variable(p, false);
    Node *inner = is_word(p->at, ")") ? node(p, JINJA_TUPLE, NULL) : tuple(p, expression);
    expect(p, ")");
    return inner;
}

static Node *bound(Parser *p) {
    bool is_absent = is_word(p->at, ":") || is_word(p->at, "]");
    return is_absent ? constant(p, JINJA_NAME, "none") : expression(p);
}

static Node *subscript(Parser *p, Node *object) {
    Node *made = node(p, JINJA_ITEM, object);
    made->b = is_word(p->at, ":") ? bound(p) : expression(p);
    if (accept(p, ":")) {
        made->kind = JINJA_SLICE;
        Node *stop = made->b->next = bound(p);
        stop->next = accept(p, ":") ? bound(p) : constant(p, JINJA_NAME, "none");
    }
    expect(p, "]");
    return made;
}

static Node *postfix(Parser *p, Node *object) {
    for (;;) {
        if (accept(p, "[")) {
            object = subscript(p, object);
        } else if (accept(p, "(")) {
            object = node(p, JINJA_CALL, object);
            object->b = arguments(p);
        } else if (!accept(p, ".")) {
            return object;
        } else if (p->at->kind == LEX_NUMBER) {
            object = node(p, JINJA_ITEM, object);
            object->b = primary(p);
        } else {
            object = named(p, JINJA_ATTRIBUTE, object, LEX_NAME);
        }
    }
}

static Node *test(Parser *p, Node *operand) {
    bool is_negated = accept(p, "not");
    Node *made = named(p, JINJA_TEST, operand, LEX_NAME);
    const JinjaLexeme *at = p->at;
    if (accept(p, "("))
        made->b = arguments(p);
    else if (at->kind == LEX_NAME
                 ? !is_word(at, "else") && !is_word(at, "or") && !is_word(at, "and")
                 : at->kind == LEX_STRING || at->kind == LEX_NUMBER || is_word(at, "[") ||
                       is_word(at, "{"))
        made->b = postfix(p, primary(p));
    return is_negated ? node(p, JINJA_NOT, made) : made;
}

static Node *filter(Parser *p, Node *operand) {
    Node *made = named(p, JINJA_FILTER, operand, LEX_NAME);
    made->b = accept(p, "(") ? arguments(p) : NULL;
    return made;
}

static Node *signed_operand(Parser *p) {
    const char *sign = p->at->text;
    if (accept(p, "-") || accept(p, "+"))
        return binary(p, sign, constant(p, JINJA_NUMBER, "0"), nested(p, signed_operand));
    return postfix(p, primary(p));
}

static Node *filtered(Parser *p) {
    for (Node *operand = signed_operand(p);;) {
        if (accept(p, "|"))
            operand = filter(p, operand);
        else if (accept(p, "is"))
            operand = test(p, operand);
        else
            return operand;
    }
}

static const char *accept_any(Parser *p, const char *const *words) {
    while (*words && !accept(p, *words))
        words++;
    return *words;
}

static Node *arithmetic(Parser *p, size_t level) {
    static const char *const SIGNS[][5] = {{"+", "-"}, {"~"}, {"*", "/", "//", "%"}, {"**"}};
    if (level == sizeof SIGNS / sizeof *SIGNS)
        return filtered(p);
    Node *left = arithmetic(p, level + 1);
    for (const char *sign; (sign = accept_any(p, SIGNS[level]));)
        left = binary(p, sign, left, arithmetic(p, level + 1));
    return left;
}

static Node *comparison(Parser *p) {
    static const char *const SIGNS[] = {"==", "!=", "<", "<=", ">", ">=", "in", NULL};
    if (accept(p, "not"))
        return node(p, JINJA_NOT, nested(p, comparison));
    Node *left = arithmetic(p, 0), *all = NULL;
    for (;;) {
        bool is_negated = is_word(p->at, "not") && is_word(p->at + 1, "in") && accept(p, "not");
        const char *sign = accept_any(p, SIGNS);
        if (!sign)
            return all ? all : left;
        Node *right = arithmetic(p, 0), *one = binary(p, sign, left, right);
        one = is_negated ? node(p, JINJA_NOT, one) : one;
        if (all) { /* a < b < c */
            all = node(p, JINJA_AND, all);
            all->b = one;
        } else {
            all = one;
        }
        left = right;
    }
}

static Node *logic(Parser *p, const char *word, JinjaKind kind, Node *(*operand)(Parser *)) {
    Node *left = operand(p);
    while (accept(p, word)) {
        left = node(p, kind, left);
        left->b = operand(p);
    }
    return left;
}

static Node *conjunction(Parser *p) {
    return logic(p, "and", JINJA_AND, comparison);
}

static Node *disjunction(Parser *p) {
    return logic(p, "or", JINJA_OR, conjunction);
}

static Node *choice(Parser *p) {
    Node *value = disjunction(p);
    while (accept(p, "if")) {
        Node *made = node(p, JINJA_CHOICE, disjunction(p));
        made->b = value;
        made->c = accept(p, "else") ? expression(p) : NULL;
        value = made;
    }
    return value;
}

static bool accept_tag(Parser *p, const char *name) {
    bool found = p->at->kind == LEX_OPEN_STATEMENT && is_word(p->at + 1, name);
    p->at += found ? 2 : 0;
    return found;
}

/* From the end of the opening tag up to the tag that ends the body. */
static Node *body(Parser *p) {
    take(p, LEX_CLOSE);
    return nested(p, statements);
}

static void expect_tag(Parser *p, const char *name) {
    if (!accept_tag(p, name))
        refuse(p, "expected ", name);
}

/* A body that `break` cannot leave. */
static Node *closed_body(Parser *p, const char *end) {
    unsigned loops = p->loops;
    p->loops = 0;
    Node *parsed = body(p);
    p->loops = loops;
    expect_tag(p, end);
    return parsed;
}

static Node *if_statement(Parser *p) {
    Node *first = NULL, **link = &first;
    do {
        *link = node(p, JINJA_IF, tuple(p, disjunction));
        (*link)->b = body(p);
        link = &(*link)->c;
    } while (accept_tag(p, "elif"));
    *link = accept_tag(p, "else") ? body(p) : NULL;
    expect_tag(p, "endif");
    return first;
}

static Node *target(Parser *p) {
    Node *name = variable(p, true);
    return accept(p, ".") ? named(p, JINJA_ATTRIBUTE, name, LEX_NAME) : name;
}

static Node *for_statement(Parser *p) {
    bool has_parentheses = accept(p, "(");
    Node *made = node(p, JINJA_FOR, tuple(p, target));
    if (has_parentheses)
        expect(p, ")");
    expect(p, "in");
    Node *sequence = made->a->next = tuple(p, disjunction);
    sequence->next = accept(p, "if") ? expression(p) : NULL;
    p->loops++;
    made->b = body(p);
    p->loops--;
    made->c = accept_tag(p, "else") ? body(p) : NULL;
    expect_tag(p, "endfor");
    return made;
}

/* The output of the body that follows, through any filters. */
static Node *capture(Parser *p, bool starts_with_filter, const char *end) {
    Node *captured = node(p, JINJA_CAPTURE, NULL);
    Node *value = starts_with_filter ? filter(p, captured) : captured;
    while (accept(p, "|"))
        value = filter(p, value);
    captured->a = closed_body(p, end);
    return value;
}

static Node *set_statement(Parser *p) {
    Node *made = node(p, JINJA_SET, tuple(p, target));
    Node *name = p->template->last_name; /* counts as used after the names in its value */
    p->template->last_name = name->earlier;
    made->b = accept(p, "=") ? tuple(p, expression) : capture(p, false, "endset");
    name->earlier = p->template->last_name;
    p->template->last_name = name;
    return made;
}

static Node *macro_statement(Parser *p) {
    Node *made = constant(p, JINJA_MACRO, variable(p, true)->text);
    expect(p, "(");
    for (Node **link = &made->a; goes_on(p, made->a, ")"); link = &(*link)->next) {
        *link = variable(p, true);
        (*link)->a = accept(p, "=") ? expression(p) : NULL;
    }
    made->b = closed_body(p, "endmacro");
    return made;
}

static Node *statement(Parser *p) {
    if (accept(p, "if"))
        return if_statement(p);
    if (accept(p, "for"))
        return for_statement(p);
    if (accept(p, "set"))
        return set_statement(p);
    if (accept(p, "macro"))
        return macro_statement(p);
    if (accept(p, "filter"))
        return node(p, JINJA_OUTPUT, capture(p, true, "endfilter"));
    if (accept(p, "generation"))
        return node(p, JINJA_BLOCK, closed_body(p, "endgeneration"));
    if (p->loops > 0 && accept(p, "break"))
        return node(p, JINJA_BREAK, NULL);
    if (p->loops > 0 && accept(p, "continue"))
        return node(p, JINJA_CONTINUE, NULL);
    refuse(p, "this tag is not supported here: ", p->at->text);
    return &p->spare;
}

static bool ends_body(const JinjaLexeme *at) {
    return at->kind == LEX_END ||
           (at->kind == LEX_OPEN_STATEMENT && (is_word(at + 1, "else") || is_word(at + 1, "elif") ||
                                               strncmp(at[1].text, "end", strlen("end")) == 0));
}

static Node *statements(Parser *p) {
    Node *first = NULL;
    for (Node **link = &first; !ends_body(p->at); link = &(*link)->next) {
        if (p->at->kind == LEX_DATA) {
            *link = node(p, JINJA_OUTPUT, named(p, JINJA_STRING, NULL, LEX_DATA));
            continue;
        }
        bool is_output = (p->at++)->kind == LEX_OPEN_OUTPUT;
        *link = is_output ? node(p, JINJA_OUTPUT, tuple(p, expression)) : statement(p);
        take(p, LEX_CLOSE);
    }
    return first;
}

static bool parse(Arena *arena, const Buffer *lexemes, Jinja *template, Error *error) {
    const JinjaLexeme *first = (const void *)lexemes->data;
    Parser p = {arena, template, first, first + lexemes->length / sizeof *first - 1,
                .error = error};
    template->statements = statements(&p);
    if (p.at != p.end)
        refuse(&p, "unexpected ", p.at[1].text);
    return !p.failed;
}

const Jinja *jinja_parse(Arena *arena, const char *source, size_t length, Error *error) {
    Jinja *template = arena_alloc(arena, 1, sizeof *template);
    Buffer lexemes = {0};
    bool parsed = (template || fail_memory(error)) &&
                  (length <= MAX_TEMPLATE_BYTES ||
                   fail(error, "it is over the limit of %d KiB", MAX_TEMPLATE_BYTES >> 10)) &&
                  jinja_lex(arena, source, length, &lexemes, error) &&
                  parse(arena, &lexemes, template, error);
    buffer_free(&lexemes);
    return parsed ? template : NULL;
}

bool jinja_takes(const Jinja *template, const char *name) {
    bool is_read_first = false;
    for (const Node *use = template->last_name; use; use = use->earlier)
        if (strcmp(use->text, name) == 0)
            is_read_first = !use->is_assigned;
    return is_read_first;
}

bool jinja_assigns(const Jinja *template, const char *name) {
    for (const Node *use = template->last_name; use; use = use->earlier)
        if (use->is_assigned && strcmp(use->text, name) == 0)
            return true;
    return false;
}
