/* What all forms of attention share: where a query lies, what it sees, and who works on it.
 *
 * A KV head's queries are numbered by row, then by head within its group. */
#ifndef KERNELS_CPU_QUERIES_H
#define KERNELS_CPU_QUERIES_H

#include "kernels/cpu/ops.h"
#include "kernels/cpu/pages.h"

/* One call of the `attend` operation. */
typedef struct {
    const Cpu *cpu;
    const Attention *layer;
    float *out;
    const float *q;
} Attending;

/* Queries of one sequence and KV head, by rising position. */
typedef struct {
    const Run *run;
    size_t kv_head, first, count;
} QueryRange;

typedef struct {
    const float *vector; /* its gate follows, if the layer has one */
    float *out;
    size_t begin, end; /* of the positions that it may see */
} Query;

static inline size_t query_offset(const Attention *layer, size_t row, size_t head) {
    return (row * layer->heads + head) * layer->head_size * (layer->gated ? 2 : 1);
}

/* out: [range.count] */
void locate_queries(const Attending *work, QueryRange range, Query *out);
/* Writes the output, from the weighted sum of the values and the total of the weights. */
void finish_query(const Attending *work, const Query *query, const float *sums, float total);

/* out: [STRIP][STRIP] */
void square_to_halves(const CpuKernels *kernels, Half *out, const ByteSquare *square,
                      bool are_keys);

/* For attention that goes through the positions in spans: a range's queries, and for each the
 * largest score so far, and the total of the weights and the weighted sum of the values under it.
 */
enum { MAX_RANGE_QUERIES = 192 };
typedef struct {
    QueryRange range;
    Query items[MAX_RANGE_QUERIES];
    float largest[MAX_RANGE_QUERIES], totals[MAX_RANGE_QUERIES];
    float *sums; /* [range.count][stride] */
    size_t stride;
} RunningSoftmax;

/* Turns the vector of query `index` into the form that the products take. */
typedef void RoundQuery(const Attending *work, void *scratch, size_t index, const float *vector);

/* `sums` and `stride` must be set. */
void softmax_start(const Attending *work, RunningSoftmax *softmax, QueryRange range,
                   RoundQuery *round, void *scratch);
/* Rescales what query `index` has so far, if `largest` is above its own. */
void softmax_raise(const Attending *work, RunningSoftmax *softmax, size_t index, float largest);
/* Writes the outputs. */
void softmax_finish(const Attending *work, const RunningSoftmax *softmax);

/* `scratch` is a thread_scratch. */
typedef void AttendRange(const Attending *work, QueryRange range, void *scratch);
/* Covers the queries of the prompts' rows with ranges of up to `per_task`, on all threads. */
void attend_prompts(const Attending *work, size_t per_task, AttendRange *attend);

/* word_attention.c: for heads of up to MAX_HEAD_SIZE, where there are WordKernels */
void attend_prompts_in_words(const Attending *work);
/* unit_attention.c: where there is a matrix unit */
void attend_prompts_on_unit(const Attending *work);

#endif
