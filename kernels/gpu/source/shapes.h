/* How work is cut into work-groups: the host and the kernels must agree on it. `width` is that of
 * a sub-group, which also tells how many registers a thread has. */
#ifndef KERNELS_GPU_SOURCE_SHAPES_H
#define KERNELS_GPU_SOURCE_SHAPES_H

#define THREADS 256      /* in a work-group, unless stated below */
#define OCTET 8          /* threads that hold a slab of floats between them, four each */
#define HEAD_THREADS 64  /* where each octet has a head: one row then spreads over cores */
#define TOKEN_GROUP 8    /* tokens in one matrix instruction */
#define READ_BYTES 65536 /* for each work-group of read_memory */
#define SPIN_ROUNDS 2048 /* of SPIN_CHAINS instructions */
#define SPIN_CHAINS 8

#define SEVERAL_TOKENS 4

/* A work-group of a *_matrix product multiplies these rows of weights by wide or slim tokens. */
#define MATRIX_ROWS 256
#define MATRIX_THREADS (MATRIX_ROWS / 2)
#define WIDE_TOKENS(width) ((width) == 32 ? 64 : 32)
#define SLIM_TOKENS 16
#define STAGE_SLABS 4 /* of the tokens, that pass through local memory together */

/* In 8 bits, a work-group has a thread for each row of weights. */
#define BYTE_THREADS(width) ((width) == 32 ? 128 : 256)
#define MAX_BYTE_TOKENS 128
#define BYTE_TOKENS(width) ((width) == 32 ? MAX_BYTE_TOKENS : 64)
#define BYTE_WEIGHT_BITS 4 /* the most */
#define ROUNDED_BYTES 1088 /* of a stage of a group of tokens */

#define PIECE_ROWS 32       /* of a run, whose queries are cut into work-groups together */
#define ATTEND_SPAN THREADS /* positions between rescalings */
#define PLAIN_QUERIES 8
#define MATRIX_QUERIES(width) ((width) == 32 ? 32 : 16)
#define WIDE_HEAD_QUERIES(width) (MATRIX_QUERIES(width) / 2) /* on the matrix units */

/* A work-group of `recur` takes a slab of value columns, and each of its octets a few. */
#define RECUR_SHORT_KEYS 128
#define RECUR_COLUMNS(key_size) ((key_size) <= RECUR_SHORT_KEYS ? 4 : 2)
#define RECUR_THREADS(key_size) (SLAB / RECUR_COLUMNS(key_size) * OCTET)

/* The chunked delta rule, and what it prepares for each chunk of a key head and of a value head. */
#define CHUNK_ROWS 32
#define CHUNK_HEAD_SIZE 128 /* the most, and the threads that scan a head */
#define CHUNK_TAPS 4        /* the most */
#define CHUNK_SHARING 4     /* the most value heads of a key head */
#define KEY_CHUNK_BYTES 24576
#define VALUE_CHUNK_BYTES 12992

#define SCAN_THREADS 128 /* eight for each pair of a slab's columns */

#define FETCH_PARTS 16 /* work-groups that copy an expert */

#define PICK_CANDIDATES 4096 /* for a work-group */

#endif
