/* Stands in for libcsv, with the options CSV_STRICT and CSV_STRICT_FINI. The tests compare it with
 * the library. Blanks around a cell are dropped, and so are empty lines. */
#include <csv.h>
#include <stdbool.h>
#include <string.h>

enum { BEFORE_ROW, BEFORE_CELL, IN_CELL, AFTER_QUOTE };

typedef struct {
    void (*on_cell)(void *text, size_t length, void *context);
    void (*on_row_end)(int byte, void *context);
    void *context;
} Receiver;

int csv_init(struct csv_parser *parser, unsigned char options) {
    *parser = (struct csv_parser){.options = options, .delim_char = ',', .blk_size = 128};
    return 0;
}

void csv_free(struct csv_parser *parser) {
    free(parser->entry_buf);
    parser->entry_buf = NULL;
    parser->entry_size = 0;
}

int csv_error(struct csv_parser *parser) {
    return parser->status;
}

int csv_set_opts(struct csv_parser *parser, unsigned char options) {
    parser->options = options;
    return 0;
}

void csv_set_delim(struct csv_parser *parser, unsigned char delimiter) {
    parser->delim_char = delimiter;
}

unsigned char csv_get_delim(struct csv_parser *parser) {
    return parser->delim_char;
}

void csv_set_blk_size(struct csv_parser *parser, size_t bytes) {
    parser->blk_size = bytes;
}

/* Ends the cell at a delimiter, and the row too at anything else. */
static void end_cell(struct csv_parser *parser, int byte, const Receiver *receiver) {
    size_t dropped = parser->pstate == AFTER_QUOTE ? parser->spaces + 1
                     : parser->quoted              ? 0
                                                   : parser->spaces;
    receiver->on_cell(parser->entry_buf, parser->entry_pos - dropped, receiver->context);
    parser->entry_pos = parser->spaces = 0;
    parser->quoted = false;
    parser->pstate = byte == parser->delim_char ? BEFORE_CELL : BEFORE_ROW;
    if (parser->pstate == BEFORE_ROW)
        receiver->on_row_end(byte, receiver->context);
}

/* False if the byte breaks a strict parser's rules. */
static bool take(struct csv_parser *parser, unsigned char byte, const Receiver *receiver) {
    int state = parser->pstate;
    bool is_line_end = byte == '\r' || byte == '\n', is_quote = byte == '"';
    bool is_blank = (byte == ' ' || byte == '\t') && byte != parser->delim_char;
    if (state == IN_CELL && parser->quoted) {
        parser->pstate = is_quote ? AFTER_QUOTE : IN_CELL;
    } else if ((state <= BEFORE_CELL && is_blank) || (state == BEFORE_ROW && is_line_end)) {
        return true;
    } else if (is_line_end || byte == parser->delim_char) {
        end_cell(parser, byte, receiver);
        return true;
    } else if (is_quote && (state <= BEFORE_CELL || (state == AFTER_QUOTE && !parser->spaces))) {
        parser->quoted = true; /* it opens the cell, or is the second of a pair */
        parser->pstate = IN_CELL;
        return true;
    } else if (is_blank) {
        parser->spaces++;
    } else if (parser->options & CSV_STRICT && (is_quote || state == AFTER_QUOTE)) {
        return false;
    } else {
        parser->spaces = 0;
        parser->pstate = state == AFTER_QUOTE && is_quote ? AFTER_QUOTE : IN_CELL;
    }
    parser->entry_buf[parser->entry_pos++] = byte;
    return true;
}

static bool make_room(struct csv_parser *parser) {
    if (parser->entry_pos < parser->entry_size)
        return true;
    size_t size = 2 * parser->entry_size + parser->blk_size;
    unsigned char *larger = realloc(parser->entry_buf, size);
    if (larger) {
        parser->entry_buf = larger;
        parser->entry_size = size;
    }
    return larger != NULL;
}

size_t csv_parse(struct csv_parser *parser, const void *text, size_t length,
                 void (*on_cell)(void *, size_t, void *), void (*on_row_end)(int, void *),
                 void *context) {
    for (size_t at = 0; at < length; at++) {
        bool has_room = make_room(parser);
        if (!has_room || !take(parser, ((const unsigned char *)text)[at],
                               &(Receiver){on_cell, on_row_end, context})) {
            parser->status = has_room ? CSV_EPARSE : CSV_ENOMEM;
            return at;
        }
    }
    return length;
}

int csv_fini(struct csv_parser *parser, void (*on_cell)(void *, size_t, void *),
             void (*on_row_end)(int, void *), void *context) {
    const unsigned char both = CSV_STRICT | CSV_STRICT_FINI;
    bool is_open = parser->pstate == IN_CELL && parser->quoted && (parser->options & both) == both;
    parser->status = is_open ? CSV_EPARSE : CSV_SUCCESS;
    if (!is_open && parser->pstate != BEFORE_ROW)
        end_cell(parser, -1, &(Receiver){on_cell, on_row_end, context});
    return is_open ? -1 : 0;
}

/* `out` has room for every byte twice, and two quotes. */
size_t csv_write(void *out, size_t size, const void *text, size_t length) {
    (void)size;
    char *to = out;
    *to++ = '"';
    for (const char *from = text; length-- > 0; *to++ = *from++)
        if (*from == '"')
            *to++ = '"';
    *to++ = '"';
    return (size_t)(to - (char *)out);
}
