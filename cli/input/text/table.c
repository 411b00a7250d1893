/* Finds a CSV file's header and delimiter, and gives its rows one at a time. */
#include "cli/input/text/table.h"

#include <csv.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_TITLE_LINES = 50, MAX_COLUMNS = 16000, MAX_LINES_AHEAD = 1000 };

static const char delimiters[] = ",;\t|";

typedef struct {
    Buffer text;   /* the cells, each with a NUL after it */
    Buffer starts; /* [size_t], into `text` */
    bool complete;
} Cells;

struct Table {
    Stream *stream;
    struct csv_parser parser;
    Cells header, row;
    size_t title_cells[sizeof delimiters]; /* the most in a line so far, under each delimiter */
    size_t row_line, last_line, row_bytes; /* row_line is 0 between rows */
    long open_quotes; /* above 0 while the rest of a cell with bad quotes is passed over */
    size_t key_column;
    bool has_quote, ends_in_quote; /* of the row */
    bool has_problem;
    Error problem;
};

static size_t cells_count(const Cells *cells) {
    return cells->starts.length / sizeof(size_t);
}

static const char *cells_get(const Cells *cells, size_t column) {
    if (column >= cells_count(cells))
        return "";
    return cells->text.data + ((const size_t *)cells->starts.data)[column];
}

static size_t cells_find(const Cells *cells, const char *name, size_t from) {
    for (size_t column = from; column < cells_count(cells); column++)
        if (strcasecmp(cells_get(cells, column), name) == 0)
            return column;
    return SIZE_MAX;
}

static size_t cells_filled(const Cells *cells, size_t from) {
    size_t count = 0;
    for (size_t column = from; column < cells_count(cells); column++)
        count += !text_is_blank(cells_get(cells, column), strlen(cells_get(cells, column)));
    return count;
}

static void cells_free(Cells *cells) {
    buffer_free(&cells->text);
    buffer_free(&cells->starts);
    cells->complete = false;
}

static void on_cell(void *text, size_t length, void *context) {
    Cells *cells = context;
    must_push(&cells->starts, &cells->text.length, sizeof(size_t));
    must_push(&cells->text, text, length);
    must_push(&cells->text, "", 1);
}

static void on_row_end(int byte, void *context) {
    (void)byte;
    ((Cells *)context)->complete = true;
}

static void start_parser(struct csv_parser *parser, unsigned char delimiter, unsigned char flags) {
    csv_init(parser, flags);
    csv_set_delim(parser, delimiter);
    csv_set_blk_size(parser, 1 << 16);
}

/* Keeps the reading of this line that has the key among the most columns. A line no fuller than one
 * above it is data, whatever it holds. */
static void try_as_header(Table *table, const Line *line, const char *key) {
    for (const char *delimiter = delimiters; *delimiter; delimiter++) {
        struct csv_parser parser;
        Cells cells = {0};
        start_parser(&parser, (unsigned char)*delimiter, 0);
        csv_parse(&parser, line->text, line->length, on_cell, on_row_end, &cells);
        csv_fini(&parser, on_cell, on_row_end, &cells);
        csv_free(&parser);
        size_t filled = cells_filled(&cells, 0),
               *most = &table->title_cells[delimiter - delimiters];
        bool is_fullest = filled > *most;
        if (is_fullest)
            *most = filled;
        if (!is_fullest || cells_find(&cells, key, 0) == SIZE_MAX ||
            cells_count(&cells) <= cells_count(&table->header)) {
            cells_free(&cells);
            continue;
        }
        cells_free(&table->header);
        table->header = cells;
        csv_set_delim(&table->parser, (unsigned char)*delimiter);
    }
}

static bool find_header(Table *table, const char *key, Error *error) {
    Line line = {0};
    while (!table->header.complete) {
        Fetch fetch = stream_line(table->stream, true, &line, error);
        if (fetch == FETCH_FAILED)
            return false;
        if (fetch == FETCH_END || line.number > MAX_TITLE_LINES)
            return fail(
                error,
                "no header row has a column named '%s' and more cells than any line above it", key);
        if (!text_check(line.text, line.length, line.number, error))
            return false;
        try_as_header(table, &line, key);
    }
    if (cells_count(&table->header) > MAX_COLUMNS)
        return fail(error, "the header has more than %d columns; remove some", MAX_COLUMNS);
    table->key_column = cells_find(&table->header, key, 0);
    if (cells_find(&table->header, key, table->key_column + 1) != SIZE_MAX)
        return fail(error, "two columns are named '%s'; rename one", key);
    return true;
}

Table *table_open(Stream *stream, const char *key, Error *error) {
    Table *table = must(calloc(1, sizeof *table));
    table->stream = stream;
    start_parser(&table->parser, ',', CSV_STRICT | CSV_STRICT_FINI);
    if (find_header(table, key, error))
        return table;
    table_close(table);
    return NULL;
}

void table_close(Table *table) {
    if (!table)
        return;
    stream_close(table->stream);
    csv_free(&table->parser);
    cells_free(&table->header);
    cells_free(&table->row);
    free(table);
}

char table_delimiter(Table *table) {
    return (char)csv_get_delim(&table->parser);
}

size_t table_column_count(const Table *table) {
    return cells_count(&table->header);
}

const char *table_column_name(const Table *table, size_t column) {
    return cells_get(&table->header, column);
}

size_t table_find_column(const Table *table, const char *name) {
    return cells_find(&table->header, name, 0);
}

const char *table_cell(const Table *table, size_t column) {
    return cells_get(&table->row, column);
}

/* Ends the row where the parser stands, and starts afresh. */
static void end_row(Table *table) {
    unsigned char delimiter = csv_get_delim(&table->parser);
    csv_free(&table->parser);
    start_parser(&table->parser, delimiter, CSV_STRICT | CSV_STRICT_FINI);
    table->row.complete = true;
    table->open_quotes = 0;
}

static void describe_bad_quote(Table *table) {
    Error *problem = &table->problem;
    table->has_problem = true;
    error_set(problem,
              "line %zu has a quoted cell that does not end properly; close it, and double the "
              "quotes inside it",
              table->row_line);
    if (table->last_line > table->row_line)
        error_set(problem, "lines %zu to %zu were not read: %s", table->row_line, table->last_line,
                  problem->message);
}

static void end_bad_row(Table *table) {
    describe_bad_quote(table);
    end_row(table);
}

/* Looks for the end of a cell with bad quotes, so that its later lines are not taken for rows. A
 * quote opens if it stands at the start of a word, as in prose, and else it closes. */
static void pass_over(Table *table, const Line *line, size_t at) {
    char delimiter = table_delimiter(table);
    for (; at < line->length; at++) {
        if (line->text[at] != '"')
            continue;
        int before = at > 0 ? line->text[at - 1] : ' ';
        int after = at + 1 < line->length ? line->text[at + 1] : ' ';
        bool precedes_word = after != delimiter && !strchr(" \r\n", after);
        if (after == '"')
            at++;
        else if (precedes_word && before == delimiter)
            table->open_quotes = 1;
        else
            table->open_quotes += precedes_word && strchr(" ([", before) ? 1 : -1;
    }
    if (table->open_quotes <= 0)
        end_bad_row(table);
}

static void parse_line(Table *table, const Line *line) {
    struct csv_parser *parser = &table->parser;
    if (!table->has_problem)
        table->has_problem = !text_check(line->text, line->length, line->number, &table->problem);
    for (size_t at = 0; at < line->length;) {
        at +=
            csv_parse(parser, line->text + at, line->length - at, on_cell, on_row_end, &table->row);
        if (at == line->length)
            break;
        must(csv_error(parser) == CSV_EPARSE ? parser : NULL);
        if (parser->quoted) {
            const char *quote = memrchr(line->text, '"', at);
            table->open_quotes = 1;
            pass_over(table, line, quote ? (size_t)(quote - line->text) : at);
            break;
        }
        /* A quote inside a cell without quotes, as in 5" pipe, can only be text. */
        csv_set_opts(parser, 0);
        at += csv_parse(parser, line->text + at, 1, on_cell, on_row_end, &table->row);
        csv_set_opts(parser, CSV_STRICT | CSV_STRICT_FINI);
    }
}

static Fetch read_row(Table *table, bool may_wait, Error *error) {
    if (table->row.complete) {
        cells_free(&table->row);
        table->row_line = table->row_bytes = 0;
        table->has_problem = table->has_quote = false;
    }
    while (!table->row.complete) {
        Line line;
        Fetch fetch = stream_line(table->stream, may_wait, &line, error);
        if (fetch == FETCH_END && table->row_line > 0) {
            if (table->open_quotes > 0 ||
                csv_fini(&table->parser, on_cell, on_row_end, &table->row) != 0)
                end_bad_row(table);
            table->row.complete = true;
            break;
        }
        if (fetch != FETCH_ITEM)
            return fetch;
        if (table->row_line == 0 && text_is_blank(line.text, line.length))
            continue;
        if (table->row_line == 0)
            table->row_line = line.number;
        if ((table->row_bytes += line.length) > MAX_INPUT_BYTES) {
            error_set(error, "the row on line %zu is longer than %d MiB; is a quote left open?",
                      table->row_line, MAX_INPUT_MIB);
            return FETCH_FAILED;
        }
        table->last_line = line.number;
        const char *quote = memrchr(line.text, '"', line.length);
        table->has_quote |= quote != NULL;
        table->ends_in_quote =
            quote && text_is_blank(quote + 1, (size_t)(line.text + line.length - quote - 1));
        if (table->open_quotes > 0)
            pass_over(table, &line, 0);
        else
            parse_line(table, &line);
    }
    return FETCH_ITEM;
}

typedef struct {
    size_t cells;
    bool opens;  /* a cell starts with a quote */
    bool closes; /* a cell ends with a quote that has no pair on the line */
} LineShape;

static LineShape shape_of(const Line *line, char delimiter) {
    LineShape shape = {.cells = 1};
    bool is_odd = false;
    for (size_t at = 0; at < line->length; at++) {
        shape.cells += line->text[at] == delimiter;
        if (line->text[at] != '"')
            continue;
        int after = at + 1 < line->length ? line->text[at + 1] : '\n';
        bool ends_cell = after == delimiter || after == '\r' || after == '\n';
        is_odd = !is_odd;
        shape.closes |= is_odd && ends_cell && !shape.opens;
        shape.opens |= !ends_cell && (at == 0 || line->text[at - 1] == delimiter);
    }
    return shape;
}

/* A cell with a bad quote may go on past the line where it seemed to end. It does if a later line
 * closes a cell before any opens one. Those lines are then no rows. */
static void pass_over_fragments(Table *table) {
    Line line = {0};
    for (size_t count = 1; count <= MAX_LINES_AHEAD && stream_look_ahead(table->stream, &line);
         count++) {
        LineShape shape = shape_of(&line, table_delimiter(table));
        if (shape.closes) {
            Error ignored;
            while (count-- > 0 && stream_line(table->stream, true, &line, &ignored) == FETCH_ITEM)
                table->last_line = line.number;
            describe_bad_quote(table);
        }
        if (shape.closes || shape.opens)
            return;
    }
}

/* A line break in a cell without quotes leaves a short row, or from the last column a short line
 * after it. */
static bool may_be_cut(Table *table, size_t columns) {
    if (cells_count(&table->row) < columns) {
        error_set(&table->problem,
                  "line %zu has %zu of the header's %zu cells; add the others, or put quotes "
                  "around text that holds a line break",
                  table->row_line, cells_count(&table->row), columns);
        return true;
    }
    if (table->key_column + 1 != cells_count(&table->row) || table->ends_in_quote || columns == 1)
        return false;
    Line line = {0};
    for (size_t count = 0; count < MAX_LINES_AHEAD && stream_look_ahead(table->stream, &line);
         count++) {
        if (text_is_blank(line.text, line.length))
            continue;
        LineShape shape = shape_of(&line, table_delimiter(table));
        error_set(&table->problem,
                  "the text on line %zu may go on in the short line after it; put quotes around "
                  "text that holds a line break, or remove that line",
                  table->row_line);
        return shape.cells < columns && !shape.opens;
    }
    return false;
}

Fetch table_next(Table *table, bool may_wait, TableRow *row, Error *error) {
    Fetch fetch;
    do
        fetch = read_row(table, may_wait, error);
    while (fetch == FETCH_ITEM && !table->has_problem && cells_filled(&table->row, 0) == 0);
    if (fetch != FETCH_ITEM)
        return fetch;
    size_t columns = cells_count(&table->header);
    while (!*cells_get(&table->header, columns - 1))
        columns--;
    if (!table->has_problem && cells_filled(&table->row, columns) > 0) {
        table->has_problem = true;
        error_set(&table->problem,
                  "line %zu has more cells than the header's %zu; put quotes around text that "
                  "holds the delimiter",
                  table->row_line, columns);
    }
    *row = (TableRow){.line = table->row_line};
    if (table->has_problem && table->has_quote)
        pass_over_fragments(table);
    if (table->has_problem)
        row->problem = table->problem.message;
    else if (may_be_cut(table, columns))
        row->cut = table->problem.message;
    return FETCH_ITEM;
}
