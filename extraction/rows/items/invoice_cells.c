/* Takes each cell from the key line of its row, or else from the row's other lines. */
#include <string.h>

#include "extraction/rows/items/invoice.h"
#include "extraction/rows/items/invoice_line.h"

/* A price among others with labels is the one that makes the amount, or else the net one. */
static void fill_from_row(const InvoiceHeader *header, const char *text, Row row,
                          InvoiceLine *key) {
    Figure *figures = key->figures, net = {0};
    bool has_text = row.span.start == row.key && key->text.span.end > 0;
    size_t below = row.key;
    line_next(text, row.span.end, &below);
    if (!has_figure(figures[PART_AMOUNT]))
        figures[PART_AMOUNT] = amount_below(header, text, row.span.end, &below);
    for (size_t at = row.span.start; at < row.span.end;) {
        InvoiceLine line;
        invoice_line_read(header, text, line_next(text, row.span.end, &at), &line);
        if (!has_text && line.text.span.end > 0)
            key->text = line.text, has_text = true;
        Figure price = line.labelled_price;
        if (has_figure(figures[PART_PRICE]) || !has_figure(price))
            continue;
        key->labelled_price = price;
        if (figures_multiply(figures[PART_QUANTITY], price, figures[PART_AMOUNT]))
            figures[PART_PRICE] = price;
        if (column_name(text, line.cells[header->parts[PART_PRICE]].span).basis == TAX_EXCLUDED)
            net = price;
    }
    figures[PART_PRICE] = has_figure(figures[PART_PRICE]) ? figures[PART_PRICE] : net;
}

static NamedCell part_cell(const InvoiceHeader *header, const InvoiceLine *line, Part part,
                           const ItemField *field) {
    TextSpan span = part == PART_TEXT ? line->text.span : line->figures[part].span;
    if (header->parts[part] == NO_CHUNK)
        return (NamedCell){span.end > 0 ? CELL_PRESENT : CELL_UNKNOWN, span, .match = NAME_WITHIN};
    const InvoiceColumn *column = &header->columns[header->parts[part]];
    TaxBasis wanted = part == PART_TEXT ? TAX_UNSTATED : field_basis(field);
    bool is_other =
        wanted != TAX_UNSTATED && column->basis != TAX_UNSTATED && column->basis != wanted;
    if (column->has_rival || is_other)
        return (NamedCell){.state = CELL_UNKNOWN, .match = NAME_WITHIN};
    if (span.end == 0) {
        bool is_empty = part != PART_TEXT && line->cells[header->parts[part]].span.end == 0 &&
                        !(part == PART_PRICE && has_figure(line->labelled_price));
        return (NamedCell){is_empty ? CELL_ABSENT : CELL_UNKNOWN, .match = NAME_WITHIN};
    }
    /* Invoices that do not say otherwise list their items without tax. */
    bool is_stated = wanted == column->basis || wanted == TAX_UNSTATED;
    return (NamedCell){CELL_PRESENT, span, is_stated ? NAME_SAME : NAME_WITHIN,
                       .is_as_asked =
                           wanted != TAX_UNSTATED && (is_stated || wanted == TAX_EXCLUDED)};
}

static NamedCell other_cell(const InvoiceHeader *header, const InvoiceLine *line,
                            const ItemField *field) {
    NamedCell best = {CELL_UNKNOWN};
    for (size_t i = 0; i < header->count; i++) {
        const InvoiceColumn *column = &header->columns[i];
        NameMatch match = name_match(field->key, column->name, (TextSpan){0, strlen(column->name)});
        TextSpan span = line->cells[i].span;
        if (column->part == NO_PART && match != NAME_OTHER && match >= best.match)
            best = (NamedCell){match > best.match && span.end > 0 ? CELL_PRESENT : CELL_UNKNOWN,
                               span, .match = match};
    }
    return best;
}

void invoice_cells(const GrammarList *list, const Analysis *analysis, size_t header, Row row,
                   NamedCell *cells) {
    const char *text = analysis->text;
    InvoiceHeader columns;
    InvoiceLine line;
    if (header == NO_PLACE ||
        !invoice_header_read(list, text, analysis->length,
                             line_around(text, analysis->length, header), &columns))
        return;
    invoice_line_read(&columns, text, line_around(text, analysis->length, row.key), &line);
    fill_from_row(&columns, text, row, &line);
    for (size_t i = 0; i < count_fields(list); i++) {
        const ItemField *field = &list->fields[i];
        Part part = field_part(field);
        cells[i] = part == NO_PART ? other_cell(&columns, &line, field)
                                   : part_cell(&columns, &line, part, field);
    }
}
