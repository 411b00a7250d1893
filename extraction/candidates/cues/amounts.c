/* Which amounts look like a document's total, and which like its tax. */
#include "extraction/candidates/cues/cues.h"

static const char TOTAL[] =
    " total| totaal| totalt|gesamt|summe|summa|rechnungsbetrag|endbetrag|factuurbedrag| amount due|"
    " amount payable| amount incl| to pay |te betalen|att betala|zu zahlen| payer | pagar | razem|"
    " celkem| jumlah|合計|合计|請求金額";
static const char FINAL[] = " grand| final| payable| nett | net total| rounded| gross| brutto|"
                            " incl| inc | inkl| ttc |rechnungsbetrag|endbetrag|税込";
static const char WITH_TAX[] = " incl | including| inclusi| inc | inkl| with | after |税込";
static const char WITHOUT_TAX[] =
    " excl| exkl| ex | before | ohne | ht |netto|taxable|imponib|税抜";
static const char PART[] = " sub|zwischen| sous |position| goods| item| qty| quantity| discount|"
                           " saving| rabatt| remise|schläge| line |小計";
static const char PAYMENT[] = " cash| change| tender| paid| received| accepted| deposit| previous|"
                              " gegeben|rückgeld| rendu";
static const char TAX[] = " tax | taxes | vat | gst | hst | pst | sst | cgst | sgst | igst | mwst |"
                          " ust |steuer| tva | iva | btw | moms | mva | dph | alv | ppn |消費税";
static const char NO_TAX[] = " invoice| no | nr | id | reg|nummer|steuersatz";

enum { REACH = 12 }; /* numbers on either side of a sum, among which its parts are sought */

/* In thousandths and without its sign; -1 if it is no amount. */
static long long size_of(const Value *number) {
    enum { MAX_DIGITS = 15 };
    const char *digit = number->readings[0] + (*number->readings[0] == '-');
    long long size = 0;
    int decimals = -1;
    for (int count = 0; *digit && decimals < 3; digit++, count++) {
        if (count == MAX_DIGITS)
            return -1;
        size = *digit == '.' ? size : size * 10 + (*digit - '0');
        decimals += decimals >= 0 || *digit == '.';
    }
    for (decimals = decimals < 0 ? 0 : decimals; decimals < 3; decimals++)
        size *= 10;
    return number->doubtful || number->percent ? -1 : size;
}

static unsigned label_cues(const Words *words) {
    bool with_tax = words_have(words, WITH_TAX);
    if (words_have(words, WITHOUT_TAX) || words_have(words, PAYMENT))
        return 0;
    if (!with_tax && words_have(words, TAX))
        return words_have(words, NO_TAX) ? 0 : CUE_TAX;
    if (!words_have(words, TOTAL) || words_have(words, PART))
        return with_tax && words_have(words, TAX) ? CUE_TAX : 0;
    return CUE_TOTAL | (words_have(words, FINAL) ? CUE_FINAL : 0);
}

/* In a row of amounts under one label, the tax comes after what it is charged on. */
static bool ends_row(const Grid *grid, ValueList numbers, size_t index) {
    enum { MAX_GAP_BYTES = 240, CURRENCY_LETTERS = 3 };
    size_t end = numbers.items[index].span.end;
    for (size_t i = index + 1; i < numbers.count && i < index + REACH; i++) {
        const Value *next = &numbers.items[i];
        if (next->span.start < end || !next->money)
            continue;
        TextSpan gap = {end, next->span.start};
        return gap.end - end > MAX_GAP_BYTES || grid_count_letters(grid, gap) > CURRENCY_LETTERS ||
               grid_cell_at(grid, end - 1)->line != grid_cell_at(grid, gap.end)->line;
    }
    return true;
}

/* No country's tax on sales passes 28%. */
static void mark_sum(ValueList numbers, size_t sum, unsigned *cues) {
    size_t first = sum > REACH ? sum - REACH : 0;
    size_t count = (numbers.count < sum + REACH ? numbers.count : sum + REACH) - first;
    long long sizes[2 * REACH];
    for (size_t i = 0; i < count; i++)
        sizes[i] = size_of(&numbers.items[first + i]);
    long long whole = sizes[sum - first];
    for (size_t share = 0; share < count; share++) {
        long long net = whole - sizes[share];
        if (sizes[share] <= 0 || net <= 0 || sizes[share] > net / 100 * 28)
            continue;
        for (size_t i = 0; i < count; i++) {
            if (sizes[i] != net || !((cues[sum] & CUE_TOTAL) || (cues[first + share] & CUE_TAX)))
                continue;
            cues[sum] |= CUE_SUM;
            cues[first + share] |= cues[first + share] & CUE_TAX ? CUE_SHARE : 0;
        }
    }
}

void cues_of_amounts(const Grid *grid, ValueList numbers, unsigned *cues) {
    bool has_money = false;
    for (size_t i = 0; i < numbers.count; i++)
        has_money |= numbers.items[i].money;
    long long largest = 0;
    for (size_t i = 0; i < numbers.count; i++) {
        const Value *number = &numbers.items[i];
        long long size = size_of(number);
        if (size < 0 || (has_money && !number->money))
            continue;
        Label label = grid_label(grid, number->span);
        cues[i] = label_cues(&label.before);
        if (cues[i] == CUE_TAX && !ends_row(grid, numbers, i))
            cues[i] = 0;
        if (!cues[i] && !words_have(&label.before, PAYMENT))
            cues[i] = label_cues(&label.above);
        if (cues[i] & CUE_TOTAL && size > largest)
            largest = size;
    }
    for (size_t i = 0; i < numbers.count; i++) {
        if (cues[i] & CUE_TOTAL && size_of(&numbers.items[i]) >= largest - largest / 100)
            cues[i] |= CUE_LARGEST;
        if (numbers.items[i].money || cues[i] & CUE_TOTAL)
            mark_sum(numbers, i, cues);
    }
}

unsigned cues_of_partial_amount(const Grid *grid, TextSpan span) {
    Label label = grid_label(grid, span);
    unsigned cues = label_cues(&label.before);
    return cues & CUE_TOTAL ? ROLE_TOTAL : cues & CUE_TAX ? ROLE_TAX : 0;
}
