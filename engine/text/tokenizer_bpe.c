/* Byte-pair merging, lowest rank first, with a heap so that a long piece costs n log n. */
#include "engine/text/tokenizer_bpe.h"

#include "base/search.h"
#include "base/utf8.h"

static bool starts_ascend(const uint32_t *starts, size_t size, uint32_t end) {
    uint32_t descents = 0;
#pragma omp simd reduction(| : descents)
    for (size_t i = 0; i < size; i++)
        descents |= starts[i] > starts[i + 1];
    return !descents && starts[size] <= end;
}

static bool tokens_within(const Token *tokens, size_t count, Token least, uint32_t size) {
    uint32_t strays = 0;
#pragma omp simd reduction(| : strays)
    for (size_t i = 0; i < count; i++)
        strays |= (tokens[i] < least) | (tokens[i] >= (Token)size);
    return !strays;
}

static bool span_within(TablesSpan span, const TablesHeader *header) {
    return (uint64_t)span.start + span.length <= header->byte_count;
}

bool bpe_open(Bpe *bpe, const void *tables, size_t size) {
    const TablesHeader *header = tables;
    if (size < sizeof *header || header->version != TABLES_VERSION || header->size > INT32_MAX ||
        header->split >= SPLIT_RULES)
        return false;
    size_t starts = (size_t)header->size + 1;
    size_t added = (size_t)header->control_count + header->blank_count;
    if (size < sizeof *header + added * sizeof(AddedToken) + 2 * starts * sizeof(uint32_t) +
                   header->sorted_count * sizeof(Token) + header->merge_count * sizeof(Merge) +
                   header->byte_count)
        return false;

    *bpe = (Bpe){.header = header, .byte_starts = (const uint32_t *)(header + 1)};
    bpe->merge_starts = bpe->byte_starts + starts;
    bpe->sorted = (const Token *)(bpe->merge_starts + starts);
    bpe->merges = (const Merge *)(bpe->sorted + header->sorted_count);
    bpe->controls = (const AddedToken *)(bpe->merges + header->merge_count);
    bpe->blanks = bpe->controls + header->control_count;
    bpe->bytes = (const char *)(bpe->controls + added);

    for (const AddedToken *one = bpe->controls; one < bpe->controls + added; one++)
        if (!span_within(one->name, header) || one->name.length == 0 ||
            (uint32_t)one->token >= header->size)
            return false;
    return span_within(header->chat_template, header) && span_within(header->bos, header) &&
           span_within(header->eos, header) &&
           tokens_within(header->byte_tokens, 256, NO_TOKEN, header->size) &&
           tokens_within(bpe->sorted, header->sorted_count, 0, header->size) &&
           starts_ascend(bpe->byte_starts, header->size, header->byte_count) &&
           starts_ascend(bpe->merge_starts, header->size, header->merge_count);
}

void bpe_close(Bpe *bpe) {
    buffer_free(&bpe->scratch);
}

Spelling bpe_bytes(const Bpe *bpe, Token token) {
    const uint32_t *start = &bpe->byte_starts[token];
    return (Spelling){bpe->bytes + start[0], start[1] - start[0]};
}

Spelling bpe_span(const Bpe *bpe, TablesSpan span) {
    return (Spelling){bpe->bytes + span.start, span.length};
}

/* How many of the tokens, which agree before `at`, end there or have a byte below `byte`. */
static size_t count_below(const Bpe *bpe, const AddedToken *tokens, size_t count, size_t at,
                          int byte) {
    return PARTITION_POINT(i, count,
                           tokens[i].name.length <= at ||
                               (uint8_t)bpe_span(bpe, tokens[i].name).bytes[at] < byte);
}

const AddedToken *bpe_match(const Bpe *bpe, const AddedToken *tokens, size_t count, Spelling text) {
    const AddedToken *longest = NULL;
    for (size_t at = 0; at < text.length && count > 0; at++) {
        count = count_below(bpe, tokens, count, at, (uint8_t)text.bytes[at] + 1);
        size_t passed = count_below(bpe, tokens, count, at, (uint8_t)text.bytes[at]);
        tokens += passed;
        count -= passed;
        if (count > 0 && tokens->name.length == at + 1)
            longest = tokens;
    }
    return longest;
}

static int compare_cut(Spelling token, size_t longest, Spelling text) {
    return bytes_compare(token.bytes, token.length < longest ? token.length : longest, text.bytes,
                         text.length);
}

/* How many sorted tokens, each cut to `longest` bytes, come before `text` or equal it. */
static size_t count_up_to(const Bpe *bpe, Spelling text, size_t longest) {
    return PARTITION_POINT(i, bpe->header->sorted_count,
                           compare_cut(bpe_bytes(bpe, bpe->sorted[i]), longest, text) <= 0);
}

const Token *bpe_extensions(const Bpe *bpe, Spelling prefix, size_t *count) {
    size_t first = count_up_to(bpe, prefix, SIZE_MAX);
    *count = count_up_to(bpe, prefix, prefix.length) - first;
    return bpe->sorted + first;
}

static Token find_token(const Bpe *bpe, Spelling text) {
    size_t count = count_up_to(bpe, text, SIZE_MAX);
    if (count == 0)
        return NO_TOKEN;
    Spelling last = bpe_bytes(bpe, bpe->sorted[count - 1]);
    bool same = bytes_compare(last.bytes, last.length, text.bytes, text.length) == 0;
    return same ? bpe->sorted[count - 1] : NO_TOKEN;
}

static const Merge *find_merge(const Bpe *bpe, Token left, Token right) {
    size_t low = bpe->merge_starts[left], high = bpe->merge_starts[left + 1];
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        const Merge *merge = &bpe->merges[middle];
        if (merge->right == right)
            return (uint32_t)merge->merged < bpe->header->size ? merge : NULL;
        if (merge->right < right)
            low = middle + 1;
        else
            high = middle;
    }
    return NULL;
}

/* A token of the piece, in a list. Each keeps the index of its first byte. */
typedef struct {
    const Merge *merge; /* with the next symbol, if there is one */
    Token token;
    int32_t previous, next; /* -1 at the ends */
} Symbol;

/* The heap holds rank << 32 | index, so the leftmost pair wins a tie. Entries are not removed when
 * a neighbour changes: each merge takes one and adds two at most, so 2n is room enough. */
typedef struct {
    const Bpe *bpe;
    Symbol *symbols;
    uint64_t *heap;
    size_t heap_count;
} Piece;

static void heap_push(Piece *piece, uint64_t entry) {
    size_t at = piece->heap_count++;
    for (; at > 0 && piece->heap[(at - 1) / 2] > entry; at = (at - 1) / 2)
        piece->heap[at] = piece->heap[(at - 1) / 2];
    piece->heap[at] = entry;
}

static uint64_t heap_pop(Piece *piece) {
    uint64_t *heap = piece->heap;
    uint64_t least = heap[0], last = heap[--piece->heap_count];
    size_t at = 0;
    for (size_t child; (child = 2 * at + 1) < piece->heap_count; at = child) {
        child += child + 1 < piece->heap_count && heap[child + 1] < heap[child];
        if (last <= heap[child])
            break;
        heap[at] = heap[child];
    }
    heap[at] = last;
    return least;
}

static void offer_pair(Piece *piece, int32_t index) {
    Symbol *left = &piece->symbols[index];
    left->merge = left->next < 0
                      ? NULL
                      : find_merge(piece->bpe, left->token, piece->symbols[left->next].token);
    if (left->merge)
        heap_push(piece, (uint64_t)left->merge->rank << 32 | (uint32_t)index);
}

static void merge_pair(Piece *piece, int32_t index) {
    Symbol *left = &piece->symbols[index], *right = &piece->symbols[left->next];
    left->token = left->merge->merged;
    left->next = right->next;
    right->merge = NULL;
    if (left->next >= 0)
        piece->symbols[left->next].previous = index;
    if (left->previous >= 0)
        offer_pair(piece, left->previous);
    offer_pair(piece, index);
}

bool bpe_reserve(Bpe *bpe, size_t length) {
    if (bpe->scratch.failed) /* one text too large must not fail those after it */
        buffer_free(&bpe->scratch);
    return length <= INT32_MAX &&
           buffer_reserve(&bpe->scratch, length * (sizeof(Symbol) + 2 * sizeof(uint64_t)));
}

/* The token that merging starts from at *at, which moves past it. SentencePiece starts from
 * characters, and from the bytes of one that has no token. */
static Token first_symbol(const Bpe *bpe, Spelling text, size_t *at) {
    size_t start = (*at)++, end = start;
    if (bpe->header->split == SPLIT_SENTENCEPIECE &&
        utf8_next(text.bytes, text.length, &end) >= 0x80) {
        Token token = find_token(bpe, (Spelling){text.bytes + start, end - start});
        if (token != NO_TOKEN) {
            *at = end;
            return token;
        }
    }
    return bpe->header->byte_tokens[(uint8_t)text.bytes[start]];
}

bool bpe_encode(Bpe *bpe, Spelling text, Buffer *tokens) {
    Token whole = bpe->header->whole_pieces ? find_token(bpe, text) : NO_TOKEN;
    if (whole != NO_TOKEN)
        return buffer_add(tokens, &whole, sizeof whole);
    if (!bpe_reserve(bpe, text.length))
        return false;

    Piece piece = {.bpe = bpe, .symbols = (Symbol *)bpe->scratch.data};
    piece.heap = (uint64_t *)(piece.symbols + text.length);
    int32_t count = 0;
    for (size_t at = 0; at < text.length;) {
        Token token = first_symbol(bpe, text, &at);
        if (token != NO_TOKEN) {
            piece.symbols[count] = (Symbol){NULL, token, count - 1, count + 1};
            count++;
        }
    }
    if (count == 0)
        return true;
    piece.symbols[count - 1].next = -1;

    for (int32_t i = 0; i < count; i++)
        offer_pair(&piece, i);
    while (piece.heap_count > 0) {
        uint64_t entry = heap_pop(&piece);
        int32_t index = (int32_t)(entry & INT32_MAX);
        const Merge *merge = piece.symbols[index].merge;
        if (merge && merge->rank == entry >> 32)
            merge_pair(&piece, index);
    }
    for (int32_t i = 0; i >= 0; i = piece.symbols[i].next)
        buffer_add(tokens, &piece.symbols[i].token, sizeof(Token));
    return !tokens->failed;
}
