/* What kernels need of backend.h and tile.h, which are not OpenCL C. */
typedef uchar uint8_t;
typedef ushort uint16_t;
typedef uint uint32_t;
typedef ulong uint64_t;

#define PAGE_TOKENS 32
#define MAX_HEAD_SIZE 256
#define MAX_WIDE_HEAD_SIZE 512
#define MAX_SCAN_KEYS 128
#define MAX_PROJECTIONS 4
#define MAX_DRAFTS 16
#define PICK_TOKENS 16
#define TILE_ROWS 32
#define SLAB 32
#define PLANE_BYTES 128
#define BLOCK_SLABS 8
#define FLOAT_BITS 32

typedef struct {
    uint expert;
    float weight;
} Route;

typedef struct {
    int tokens[PICK_TOKENS];
    float logits[PICK_TOKENS];
    float log_sum_exp;
} Pick;
