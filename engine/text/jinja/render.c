/* Walks the syntax tree. Variables lie on a stack: the template's own at the bottom, then those of
 * each macro call and of each turn of a loop. */
#include <stdlib.h>
#include <string.h>

#include "engine/text/jinja/value.h"

enum { MAX_VARIABLES = 1024, MAX_DIGITS = 18 };

typedef JinjaValue Value;
typedef JinjaNode Node;

typedef struct {
    const char *name;
    Value value;
} Variable;

typedef struct {
    JinjaRun run;
    Buffer *output;
    Variable *variables; /* [MAX_VARIABLES] */
    size_t count;
    size_t scope;   /* where the innermost scope starts */
    size_t globals; /* where the outermost ends, while there is another */
    size_t frame;   /* where the running macro's start; its caller's are hidden */
    unsigned scopes;
    size_t namespace_reads, namespace_writes;
} Renderer;

typedef enum { FLOW_ON, FLOW_BREAK, FLOW_CONTINUE } Flow;

static Value evaluate(Renderer *r, const Node *node);
static Flow execute(Renderer *r, const Node *statements);

static size_t open_scope(Renderer *r) {
    size_t outer = r->scope;
    if (r->scopes++ == 0)
        r->globals = r->count;
    r->scope = r->count;
    return outer;
}

static void close_scope(Renderer *r, size_t outer) {
    r->scopes--;
    r->count = r->scope;
    r->scope = outer;
}

static Variable *find_variable(Renderer *r, const char *name, size_t start, size_t end) {
    jinja_spend(&r->run, (end - start) * (1 + strlen(name) / 16) / 4);
    for (size_t i = end; i-- > start;)
        if (strcmp(r->variables[i].name, name) == 0)
            return &r->variables[i];
    return NULL;
}

static void set_variable(Renderer *r, const char *name, Value value) {
    Variable *variable = find_variable(r, name, r->scope, r->count);
    if (!variable && r->count == MAX_VARIABLES)
        jinja_fail(&r->run, "it has over %d variables", MAX_VARIABLES);
    else
        *(variable ? variable : &r->variables[r->count++]) = (Variable){name, value};
}

static Value look_up(Renderer *r, const char *name) {
    static const char *const CONSTANTS[] = {"false", "true", "False", "True", "none", "None"};
    for (size_t i = 0; i < sizeof CONSTANTS / sizeof *CONSTANTS; i++)
        if (strcmp(name, CONSTANTS[i]) == 0)
            return i < 4 ? jinja_boolean(i % 2) : (Value){.type = V_NONE};
    const Variable *variable = find_variable(r, name, r->frame, r->count);
    if (!variable && r->frame > 0)
        variable = find_variable(r, name, 0, r->globals);
    return variable ? variable->value : jinja_function(name);
}

static size_t count_nodes(const Node *node) {
    size_t count = 0;
    for (; node; node = node->next)
        count++;
    return count;
}

static void assign(Renderer *r, const Node *target, Value value) {
    if (target->kind == JINJA_NAME) {
        set_variable(r, target->text, value);
    } else if (target->kind == JINJA_ATTRIBUTE) {
        Value object = look_up(r, target->a->text);
        r->namespace_writes++;
        if (object.type == V_NAMESPACE)
            jinja_put(&r->run, object.items, jinja_string(target->text, target->length), value);
        else
            jinja_misuse(&r->run, "setting an attribute", object);
    } else {
        Value list = jinja_iterate(&r->run, value);
        if (list.count != count_nodes(target->a))
            jinja_fail(&r->run, "there are not as many values as names");
        size_t i = 0;
        for (const Node *name = target->a; name && !r->run.failed; name = name->next)
            assign(r, name, list.items[i++]);
    }
}

static Value evaluate_list(Renderer *r, JinjaType type, const Node *node) {
    Value list = jinja_collection(&r->run, type, count_nodes(node));
    for (size_t i = 0; node && i < list.count; i++, node = node->next)
        list.items[i] = evaluate(r, node);
    return list;
}

static JinjaArguments evaluate_arguments(Renderer *r, const Node *node) {
    static Value no_values[1];
    static const char *no_keywords[1];
    if (count_nodes(node) > MAX_JINJA_ARGUMENTS)
        jinja_fail(&r->run, "a call has over %d arguments", MAX_JINJA_ARGUMENTS);
    Value list = node ? evaluate_list(r, V_LIST, node) : JINJA_UNDEFINED;
    const char **keywords = node ? jinja_allocate(&r->run, list.count, sizeof *keywords) : NULL;
    if (!keywords)
        return (JinjaArguments){no_values, no_keywords, 0};
    for (size_t i = 0; node; node = node->next)
        keywords[i++] = node->keyword;
    return (JinjaArguments){list.items, keywords, list.count};
}

static Flow execute_in_scope(Renderer *r, const Node *statements) {
    size_t outer = open_scope(r);
    Flow flow = execute(r, statements);
    close_scope(r, outer);
    return flow;
}

static Value capture(Renderer *r, const Node *statements) {
    Buffer text = {0}, *output = r->output;
    r->output = &text;
    execute_in_scope(r, statements);
    r->output = output;
    return jinja_keep(&r->run, &text);
}

static void set_parameters(Renderer *r, const Node *macro, JinjaArguments arguments) {
    size_t position = 0, used = 0;
    for (const Node *name = macro->a; name && !r->run.failed; name = name->next, position++) {
        size_t i = 0;
        while (i < arguments.count && jinja_spend(&r->run, 1 + name->length / 16) &&
               (arguments.keywords[i] ? strcmp(arguments.keywords[i], name->text) != 0
                                      : i != position))
            i++;
        used += i < arguments.count;
        set_variable(r, name->text,
                     i < arguments.count ? arguments.values[i] : evaluate(r, name->a));
    }
    if (used < arguments.count)
        jinja_fail(&r->run, "the macro '%s' does not take these arguments", macro->text);
}

static Value call(Renderer *r, Value callee, JinjaArguments arguments) {
    if (callee.type == V_FUNCTION)
        return jinja_call_function(&r->run, callee.text, arguments);
    if (callee.type == V_METHOD)
        return jinja_call_method(&r->run, callee.items[0], callee.items[1], arguments);
    if (callee.type != V_MACRO)
        return jinja_misuse(&r->run, "a call", callee);
    size_t outer = open_scope(r), frame = r->frame;
    r->frame = r->scope;
    set_parameters(r, callee.macro, arguments);
    Value text = capture(r, callee.macro->b);
    r->frame = frame;
    close_scope(r, outer);
    return text;
}

static Value read_integer(JinjaRun *run, const char *text, size_t length) {
    size_t sign = *text == '-';
    if (length > MAX_DIGITS || sign + strspn(text + sign, "0123456789") < length ||
        (length > 1 && *text == '0'))
        return jinja_fail(run, "the number %.40s is not supported", text);
    return jinja_integer(strtoll(text, NULL, 10));
}

static Value evaluate_dict(Renderer *r, const Node *node) {
    Value dict = {.type = V_DICT};
    for (; node && !r->run.failed; node = node->next->next) {
        Value key = evaluate(r, node);
        jinja_put(&r->run, &dict, key, evaluate(r, node->next));
    }
    return dict;
}

/* A node whose first operand is always evaluated, and is `a`. */
static Value operate(Renderer *r, const Node *node, Value a) {
    JinjaRun *run = &r->run;
    Value text = jinja_string(node->text, node->length);
    switch (node->kind) {
    case JINJA_ATTRIBUTE:
        return jinja_attribute(run, a, text);
    case JINJA_ITEM:
        return jinja_item(run, a, evaluate(r, node->b));
    case JINJA_SLICE: {
        Value bounds = evaluate_list(r, V_LIST, node->b);
        return run->failed ? JINJA_UNDEFINED : jinja_slice(run, a, bounds.items);
    }
    case JINJA_CALL:
        return call(r, a, evaluate_arguments(r, node->b));
    case JINJA_FILTER:
        return jinja_filter(run, text, a, evaluate_arguments(r, node->b));
    case JINJA_TEST:
        return jinja_boolean(jinja_test(run, text, a, evaluate_arguments(r, node->b)));
    case JINJA_NOT:
        return jinja_boolean(!jinja_truth(a));
    case JINJA_AND:
    case JINJA_OR:
        return jinja_truth(a) == (node->kind == JINJA_AND) ? evaluate(r, node->b) : a;
    case JINJA_CHOICE:
        return evaluate(r, jinja_truth(a) ? node->b : node->c);
    default:
        return jinja_binary(run, node->text, a, evaluate(r, node->b));
    }
}

static Value evaluate_node(Renderer *r, const Node *node) {
    r->run.line = node->line;
    switch (node->kind) {
    case JINJA_STRING:
        return jinja_string(node->text, node->length);
    case JINJA_NUMBER:
        return read_integer(&r->run, node->text, node->length);
    case JINJA_NAME:
        return look_up(r, node->text);
    case JINJA_LIST:
    case JINJA_TUPLE:
        return evaluate_list(r, node->kind == JINJA_LIST ? V_LIST : V_TUPLE, node->a);
    case JINJA_DICT:
        return evaluate_dict(r, node->a);
    case JINJA_CAPTURE:
        return capture(r, node->a);
    default:
        return operate(r, node, evaluate(r, node->a));
    }
}

static Value evaluate(Renderer *r, const Node *node) {
    if (!node || !jinja_enter(&r->run))
        return JINJA_UNDEFINED;
    Value value = evaluate_node(r, node);
    r->run.depth--;
    r->namespace_reads += value.type == V_NAMESPACE;
    return r->run.failed ? JINJA_UNDEFINED : value;
}

static bool passes(Renderer *r, const Node *target, const Node *condition, Value item) {
    size_t outer = open_scope(r);
    assign(r, target, item);
    bool holds = jinja_truth(evaluate(r, condition));
    close_scope(r, outer);
    return holds;
}

/* The items that pass a loop's condition. jinja2 tests each just before its turn, which differs
 * only if the condition reads a namespace that the body changes. */
static Value filter_items(Renderer *r, const Node *target, const Node *condition, Value list) {
    Value kept = jinja_collection(&r->run, V_LIST, list.count);
    kept.count = 0;
    for (size_t i = 0; i < list.count && !r->run.failed; i++)
        if (passes(r, target, condition, list.items[i]))
            kept.items[kept.count++] = list.items[i];
    return kept;
}

static Flow execute_for(Renderer *r, const Node *node) {
    const Node *target = node->a, *condition = target->next->next;
    Value all = jinja_iterate(&r->run, evaluate(r, target->next));
    size_t reads = r->namespace_reads;
    Value list = condition ? filter_items(r, target, condition, all) : all;
    bool reads_namespace = r->namespace_reads != reads;
    size_t writes = r->namespace_writes;
    Value loop = jinja_wrap(&r->run, V_LOOP, list, jinja_integer(0));
    Flow flow = FLOW_ON;
    bool has_finished_one = false; /* jinja2 runs the else unless a turn has reached its end */
    for (size_t i = 0; i < list.count && flow != FLOW_BREAK && !r->run.failed; i++) {
        size_t outer = open_scope(r);
        loop.items[1].number = (int64_t)i;
        assign(r, target, list.items[i]);
        set_variable(r, "loop", loop);
        flow = execute(r, node->b);
        has_finished_one |= flow == FLOW_ON;
        close_scope(r, outer);
    }
    if (reads_namespace && r->namespace_writes != writes)
        jinja_fail(&r->run, "a loop that changes its own condition is not supported");
    return has_finished_one ? FLOW_ON : execute_in_scope(r, node->c);
}

static Flow execute_one(Renderer *r, const Node *node) {
    switch (node->kind) {
    case JINJA_OUTPUT:
        jinja_write(&r->run, r->output, evaluate(r, node->a));
        return FLOW_ON;
    case JINJA_IF:
        return execute(r, jinja_truth(evaluate(r, node->a)) ? node->b : node->c);
    case JINJA_FOR:
        return execute_for(r, node);
    case JINJA_SET:
        assign(r, node->a, evaluate(r, node->b));
        return FLOW_ON;
    case JINJA_MACRO:
        if (r->scopes > 0)
            jinja_fail(&r->run, "a macro inside a loop, macro or block is not supported");
        set_variable(r, node->text, (Value){V_MACRO, .macro = node});
        return FLOW_ON;
    case JINJA_BLOCK:
        return execute_in_scope(r, node->a);
    default:
        return node->kind == JINJA_BREAK ? FLOW_BREAK : FLOW_CONTINUE;
    }
}

static Flow execute(Renderer *r, const Node *statements) {
    if (!jinja_enter(&r->run))
        return FLOW_ON;
    Flow flow = FLOW_ON;
    for (const Node *node = statements; node && flow == FLOW_ON && jinja_spend(&r->run, 1);
         node = node->next)
        flow = execute_one(r, node);
    r->run.depth--;
    return flow;
}

static Value from_json(JinjaRun *run, const Json *json) {
    bool is_dict = json->type == JSON_OBJECT;
    if (json->type == JSON_STRING)
        return jinja_string(json->text, json->length);
    if (json->type == JSON_NUMBER)
        return read_integer(run, json->text, json->length);
    if (!is_dict && json->type != JSON_ARRAY)
        return json->type == JSON_NULL ? (Value){.type = V_NONE} : jinja_boolean(json->truth);
    Value made = jinja_collection(run, is_dict ? V_DICT : V_LIST, json->count);
    for (size_t i = 0; i < made.count; i++) {
        const Json *item = &json->items[i];
        if (is_dict)
            made.items[2 * i] = jinja_string(item->key, item->key_length);
        made.items[is_dict ? 2 * i + 1 : i] = from_json(run, item);
    }
    return made;
}

bool jinja_render(const Jinja *template, const Json *variables, Buffer *output, Error *error) {
    Renderer r = {.run = {.error = error}, .output = output};
    r.variables = jinja_allocate(&r.run, MAX_VARIABLES, sizeof *r.variables);
    for (size_t i = 0; r.variables && i < variables->count; i++)
        set_variable(&r, variables->items[i].key, from_json(&r.run, &variables->items[i]));
    execute(&r, template->statements);
    arena_free(&r.run.arena);
    return !r.run.failed;
}
