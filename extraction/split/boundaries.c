/* Holds each page against the document so far. A false boundary loses values and a missed one only
 * leaves things as they were, so each rule asks for several signs. */
#include "extraction/split/boundaries.h"

#include <ctype.h>

#include "extraction/split/vocabulary.h"

enum {
    MAX_LINE_SHIFT = 2, /* between the same field on two forms of one issuer */
    MAX_SEARCH_BYTES = 8 << 10,
    MIN_SEARCHED_NUMBER = 4, /* bytes; a shorter one occurs by chance */
    MAX_TOP_LINE = 14,
    MAX_HEAD_LINE = 30, /* of a number that stands for a title */
    MIN_SECTION_LINES = 4,
    MIN_HEADING_LETTERS = 4,
};

/* The document so far. */
typedef struct {
    Boundary boundary;
    size_t pages;
    PageSigns first, last; /* of those that are not blank */
    TextSpan first_span;
    Genre genre;
    size_t number_line;
    bool has_total, is_signed, is_in_annex;
    bool names_earlier_bill; /* as a receipt or a credit note does its invoice */
} Run;

typedef struct {
    const char *text;
    Run run;
    TextSpan span; /* of the page at hand */
    Buffer *boundaries;
    bool is_paged;
    size_t blanks;  /* since the last page with text */
    bool has_backs; /* every page with text so far had a blank one after it */
    size_t pages;   /* with text */
} Walk;

static bool are_near(size_t a, size_t b) {
    return a <= b + MAX_LINE_SHIFT && b <= a + MAX_LINE_SHIFT;
}

static bool field_differs(Printed a, Printed b) {
    return a.hash && b.hash && a.hash != b.hash && are_near(a.line, b.line);
}

static bool span_has(const Walk *walk, TextSpan span, const char *wanted) {
    size_t length = span.end - span.start;
    return memmem(walk->text + span.start, length < MAX_SEARCH_BYTES ? length : MAX_SEARCH_BYTES,
                  wanted, strlen(wanted));
}

static bool has_other_issuer(const Walk *walk, const PageSigns *page) {
    const char *ours = walk->run.first.issuer.text, *theirs = page->issuer.text;
    return *ours && *theirs && !strstr(ours, theirs) && !strstr(theirs, ours) &&
           !(page->has_letterhead && span_has(walk, walk->run.first_span, page->issuer_text));
}

static bool names_run(const Walk *walk) {
    const char *number = walk->run.boundary.number.text;
    return strlen(number) >= MIN_SEARCHED_NUMBER && span_has(walk, walk->span, number);
}

/* As "1042" is in "INV-1042" and in "1042/2". */
static bool is_within(const char *number, const char *longer) {
    size_t length = strlen(number);
    const char *at = length >= MIN_SEARCHED_NUMBER ? strstr(longer, number) : NULL;
    return at && !isdigit((unsigned char)at[length]) &&
           (at == longer || !isdigit((unsigned char)at[-1]));
}

/* Under another label, it may also be one that the first page has beside the number found there. */
static bool has_same_number(const Walk *walk, const PageSigns *page) {
    const OwnNumber *ours = &walk->run.boundary.number, *theirs = &page->number;
    return ours->value && theirs->value &&
           (ours->value == theirs->value || is_within(ours->text, theirs->text) ||
            is_within(theirs->text, ours->text) ||
            (ours->label != theirs->label && strlen(theirs->text) >= MIN_SEARCHED_NUMBER &&
             span_has(walk, walk->run.first_span, theirs->text)));
}

static Genre genre_of(const PageSigns *page) {
    if (page->title)
        return page->title;
    if ((page->number.value && page->number_line < MAX_HEAD_LINE) || page->is_till_receipt)
        return GENRE_BILL;
    if (page->has_salutation)
        return GENRE_LETTER;
    return page->has_letterhead && page->total ? GENRE_BILL : GENRE_UNKNOWN;
}

static bool numbering_has_ended(const Run *run) {
    Numbering last = run->last.numbering;
    return last.count > 0 && last.page == last.count;
}

static bool numbering_goes_on(const Run *run, const PageSigns *page) {
    Numbering last = run->last.numbering, next = page->numbering;
    return next.page > 1 ? next.count > 0 || last.page == 0 || next.page == last.page + 1
                         : next.page == 0 && last.page < last.count;
}

/* Where a scanner has read the blank back of each sheet, one blank page means nothing. */
static bool follows_separator(const Walk *walk) {
    return walk->blanks > 1 || (walk->blanks == 1 && !walk->has_backs);
}

static bool has_ended(const Walk *walk) {
    const Run *run = &walk->run;
    bool has_totals = run->genre == GENRE_BILL || run->genre == GENRE_FORM ||
                      run->genre == GENRE_STATEMENT || run->pages == 1;
    return numbering_has_ended(run) || follows_separator(walk) || run->last.is_signed ||
           (run->is_signed && run->genre == GENRE_LETTER) || (has_totals && run->has_total);
}

/* Both are bills, and their numbers differ. */
static bool starts_next_bill(const Walk *walk, const PageSigns *page) {
    const Run *run = &walk->run;
    bool is_same_form =
        page->number.label == run->boundary.number.label &&
        (are_near(page->number_line, run->number_line) || page->number_line < MAX_TOP_LINE);
    bool has_title = page->title == GENRE_BILL;
    /* OCR may misread a repeated heading on the page that has the total. */
    if (!run->has_total && page->total && page->numbering.page != 1 && page->date.hash &&
        page->date.hash == run->first.date.hash && !has_other_issuer(walk, page))
        return false;
    /* A batch that was printed at once may be numbered throughout. */
    if (numbering_goes_on(run, page) || page->continues || run->last.is_continued)
        return !page->continues && is_same_form && has_title && run->last.total && page->total;
    return page->numbering.page == 1 || (has_title && (is_same_form || has_ended(walk))) ||
           (has_ended(walk) && (page->has_letterhead || is_same_form || page->is_till_receipt ||
                                numbering_has_ended(run)));
}

/* Whether the page repeats the heading of the first, as a later page or a copy does. */
static bool repeats_heading(const Walk *walk, const PageSigns *page) {
    const Run *run = &walk->run;
    const PageSigns *first = &run->first;
    if (page->text == first->text)
        return true;
    if (page->numbering.page == 1 && numbering_has_ended(run) &&
        field_differs(page->date, first->date))
        return false;
    if (has_same_number(walk, page))
        return !(has_other_issuer(walk, page) && page->has_letterhead && page->date.hash &&
                 first->date.hash && page->date.hash != first->date.hash &&
                 page->total != first->total);
    if (!page->number.value && names_run(walk))
        return true;
    if (page->is_till_receipt && first->is_till_receipt)
        return page->total == first->total && page->date.hash == first->date.hash &&
               !has_other_issuer(walk, page);
    return !has_other_issuer(walk, page) && (!page->title || page->title == first->title) &&
           !field_differs(page->date, first->date) && !field_differs(page->account, first->account);
}

/* The document so far has ended, and the page does not repeat its heading. */
static bool opens_document(const Walk *walk, const PageSigns *page) {
    const Run *run = &walk->run;
    Genre genre = genre_of(page);
    bool is_first = page->numbering.page == 1, is_marked = numbering_has_ended(run);
    bool is_other = has_other_issuer(walk, page);
    bool is_prose = run->genre == GENRE_CONTRACT || run->genre == GENRE_REPORT;
    bool is_headed = page->has_letterhead || is_first || is_marked || follows_separator(walk);
    if (genre == GENRE_BILL && run->genre == GENRE_BILL)
        return (page->is_till_receipt && run->last.is_till_receipt) ||
               (is_headed &&
                (page->title || page->number.value ||
                 (is_other && page->total != run->last.total)) &&
                (page->total || is_first));
    if (genre == GENRE_BILL)
        return (page->title && page->number.value && page->total && is_other) ||
               (is_headed && (page->title || is_first || is_marked) &&
                (page->number.value || page->total)) ||
               (page->has_letterhead && is_other && (page->is_till_receipt || page->number.value));
    /* The annexes of a contract or a report are letters, forms and contracts themselves. */
    if (run->is_in_annex && run->genre != GENRE_BILL)
        return false;
    if (is_first && page->numbering.count && is_marked)
        return genre != GENRE_UNKNOWN || page->has_letterhead || !is_prose;
    switch (genre) {
    case GENRE_CONTRACT:
        return page->has_preamble && (run->genre != GENRE_REPORT || is_marked);
    case GENRE_LETTER:
        return !is_prose && (page->has_letterhead || page->date.hash);
    case GENRE_STATEMENT:
        return run->genre == GENRE_STATEMENT
                   ? is_first || page->has_opening_balance || (is_other && page->has_letterhead)
                   : !is_prose && is_other && is_headed;
    case GENRE_FORM:
        return !is_prose && is_headed && (is_first || is_other || run->last.total);
    default:
        return !is_prose && is_other && page->has_letterhead &&
               (is_first || follows_separator(walk));
    }
}

static bool starts_document(const Walk *walk, const PageSigns *page) {
    const Run *run = &walk->run;
    uint64_t number = run->boundary.number.value;
    if (page->is_annex)
        return false;
    bool is_next_bill = run->genre == GENRE_BILL && genre_of(page) == GENRE_BILL && number &&
                        page->number.value && !has_same_number(walk, page);
    if (!walk->is_paged)
        return is_next_bill && run->has_total && run->first.lines >= MIN_SECTION_LINES &&
               page->lines >= MIN_SECTION_LINES && starts_next_bill(walk, page);
    if (is_next_bill)
        return starts_next_bill(walk, page);
    bool is_first = page->numbering.page == 1;
    if (numbering_goes_on(run, page) || (!is_first && (page->continues || run->last.is_continued)))
        return false;
    bool is_whole_bill =
        page->has_letterhead && page->total && (page->title == GENRE_BILL || page->is_till_receipt);
    return (has_ended(walk) || (is_whole_bill && has_other_issuer(walk, page))) &&
           !repeats_heading(walk, page) && opens_document(walk, page);
}

static void end_run(Walk *walk) {
    Run *run = &walk->run;
    run->boundary.is_distinct_bill =
        run->genre == GENRE_BILL && run->has_total && !run->names_earlier_bill &&
        (run->boundary.number.value || run->first.title == GENRE_BILL ||
         (run->first.is_till_receipt && run->first.has_letterhead));
    buffer_add(walk->boundaries, &run->boundary, sizeof run->boundary);
}

static void extend_run(Run *run, const PageSigns *page, TextSpan span) {
    if (run->pages++ == 0) {
        run->first = *page;
        run->first_span = span;
    } else {
        run->is_in_annex |= page->is_annex && !(page->numbering.count && page->numbering.page > 1);
    }
    if (run->genre == GENRE_UNKNOWN && run->pages <= 2)
        run->genre = genre_of(page);
    if (!run->boundary.number.value && run->genre == GENRE_BILL) {
        run->boundary.number = page->number;
        run->number_line = page->number_line;
    }
    run->last = *page;
    run->has_total |= page->total != 0;
    run->is_signed |= page->is_signed;
    run->boundary.content_end = span.end;
}

static bool take_page(Walk *walk, size_t start, size_t end) {
    PageSigns page;
    walk->span = (TextSpan){start, end};
    if (!page_signs_read(walk->text + start, end - start, &page))
        return false;
    if (page.lines == 0) {
        walk->blanks++;
        return true;
    }
    if (walk->pages++ > 0)
        walk->has_backs &= walk->blanks > 0;
    if (walk->run.pages > 0 && starts_document(walk, &page)) {
        bool names_earlier = page.number.label != walk->run.boundary.number.label &&
                             (names_run(walk) || (page.total == walk->run.last.total &&
                                                  !has_other_issuer(walk, &page)));
        end_run(walk);
        walk->run = (Run){.boundary.start = start, .names_earlier_bill = names_earlier};
    }
    extend_run(&walk->run, &page, walk->span);
    walk->blanks = 0;
    return true;
}

static size_t find_end(const char *text, size_t start, size_t length, char mark) {
    const char *found = memchr(text + start, mark, length - start);
    return found ? (size_t)(found - text) : length;
}

/* A hash of the line's letters; 0 if it has too few to be a heading. */
static uint64_t hash_heading(const char *text, size_t start, size_t end) {
    uint64_t hash = 0;
    size_t letters = 0;
    for (size_t at = start; at < end; at++) {
        unsigned char byte = (unsigned char)text[at];
        if (byte >= 0x80 || ((byte | ' ') >= 'a' && (byte | ' ') <= 'z')) {
            hash = hash * 131 + byte;
            letters++;
        }
    }
    return letters >= MIN_HEADING_LETTERS ? hash | 1 : 0;
}

/* Takes the text for pages that each start with its first line. One that has no second is not read
 * at all, so that the usual short document costs next to nothing. */
static bool take_sections(Walk *walk, size_t length) {
    const char *text = walk->text;
    uint64_t heading = 0;
    size_t start = 0;
    for (size_t at = 0, end; at < length; at = end + 1) {
        end = find_end(text, at, length, '\n');
        uint64_t line = hash_heading(text, at, end);
        if (heading && line == heading) {
            if (!take_page(walk, start, at))
                return false;
            start = at;
        }
        heading = heading ? heading : line;
    }
    return start == 0 || take_page(walk, start, length);
}

static bool take_pages(Walk *walk, size_t length) {
    const char *text = walk->text;
    for (size_t at = 0, end; at < length; at = end + 1) {
        end = find_end(text, at, length, '\f');
        if (!take_page(walk, at, end))
            return false;
    }
    return true;
}

bool boundaries_find(const char *text, size_t length, Buffer *boundaries) {
    Walk walk = {text, .boundaries = boundaries, .has_backs = true};
    size_t rest = length > 0 ? find_end(text, 0, length, '\f') : 0;
    while (rest < length && strchr(" \n\r\f", text[rest]))
        rest++;
    walk.is_paged = rest < length;
    if (!(walk.is_paged ? take_pages : take_sections)(&walk, length))
        return false;
    if (walk.run.pages == 0)
        walk.run.boundary.content_end = length > 0 ? find_end(text, 0, length, '\f') : 0;
    end_run(&walk);
    return !boundaries->failed;
}
