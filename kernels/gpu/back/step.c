/* Brings a step's description to the device, in one upload. Where its arrays start depends only on
 * the step's shape, so a recording finds them again. */
#include <stdlib.h>
#include <string.h>

#include "kernels/bump.h"
#include "kernels/gpu/back/ops.h"

typedef struct {
    StepRow *rows;
    StepRun *runs, *pieces, *chunked, *chunks, *rests, *resumed;
    uint32_t *rest_rows;
    RopePosition *positions;
    Address *pages; /* each run's table in turn */
} Descriptor;

/* Enough for steps whose sequences have 256 pages for each row. Longer ones make it grow. */
size_t gpu_descriptor_bytes(size_t rows) {
    return rows * (sizeof(StepRow) + 4 * sizeof(StepRun) + 256 * sizeof(Address));
}

bool gpu_reserve_descriptor(Gpu *gpu, size_t bytes) {
    if (gpu->host_descriptor && bytes <= gpu->descriptor_bytes)
        return true;
    Backend *b = &gpu->backend;
    b->ops->release(b, gpu->descriptor, gpu->descriptor_bytes);
    free(gpu->host_descriptor);
    bytes += gpu->descriptor_bytes;
    gpu->host_descriptor = calloc(1, bytes);
    gpu->descriptor = gpu->host_descriptor ? b->ops->alloc(b, bytes) : NULL;
    gpu->descriptor_bytes = gpu->descriptor ? bytes : 0;
    return gpu->descriptor != NULL;
}

static uint32_t run_end(const Run *run) {
    return run->visible ? run->visible : run->position + run->rows;
}

/* A model without attention has none. */
static uint32_t page_count(const Run *run) {
    return run->pages ? groups_of(run_end(run), PAGE_TOKENS) : 0;
}

/* The rows that the chunked delta rule takes of a run, after `chunks` of the runs before it. */
static uint32_t chunked_rows(const Gpu *gpu, const Run *run, uint32_t chunks) {
    uint32_t rows = run->rows - run->drafts;
    bool has_room = chunks + groups_of(rows, CHUNK_ROWS) <= gpu->scratch.max_chunks;
    return run->slot && rows >= CHUNK_ROWS && has_room ? rows : 0;
}

static size_t lay_out_descriptor(Descriptor *to, BumpAllocator allocator, const GpuStep *shape,
                                 size_t pages, bool has_positions) {
    to->rows = bump_alloc(&allocator, shape->rows, sizeof *to->rows);
    to->runs = bump_alloc(&allocator, shape->run_count, sizeof *to->runs);
    to->pieces = bump_alloc(&allocator, shape->piece_count, sizeof *to->pieces);
    to->rests = bump_alloc(&allocator, shape->rest_count, sizeof *to->rests);
    to->chunked = bump_alloc(&allocator, shape->chunked_count, sizeof *to->chunked);
    to->rest_rows = bump_alloc(&allocator, shape->rest_row_count, sizeof *to->rest_rows);
    to->resumed = bump_alloc(&allocator, shape->resumed_count, sizeof *to->resumed);
    to->chunks = bump_alloc(&allocator, shape->chunk_count, sizeof *to->chunks);
    to->positions = bump_alloc(&allocator, has_positions ? shape->rows : 0, sizeof *to->positions);
    to->pages = bump_alloc(&allocator, pages, sizeof *to->pages);
    return allocator.used;
}

static void describe_rows(StepRow *rows, const Step *step, const Run *run) {
    for (uint32_t r = 0, row = run->first_row; r < run->rows; r++, row++) {
        uint32_t position = run->position + r;
        rows[row] = (StepRow){
            .page = run->pages ? address(run->pages[position / PAGE_TOKENS]) : 0,
            .slot = address(run->slot),
            .token = (uint32_t)step->tokens[row],
            .position = position,
            .before = r,
            .after = run->rows - 1 - r,
            .drafts = run->drafts,
            .output = row < step->output_count ? step->outputs[row] : 0,
        };
    }
}

/* `table` is where `to.pages` will be on the device. */
static void describe(Descriptor to, const Step *step, Address table) {
    for (const Run *run = step->runs; run < step->runs + step->run_count; run++) {
        describe_rows(to.rows, step, run);
        *to.runs++ =
            (StepRun){table,         address(run->slot), run->first_row, run->rows,
                      run->position, run->drafts,        run->accepted,  .is_level = false};
        for (uint32_t r = 0; r < run->rows; r += PIECE_ROWS)
            *to.pieces++ =
                (StepRun){.pages = table,
                          .first_row = run->first_row + r,
                          .rows = clamped(run->rows - r, 0, PIECE_ROWS),
                          .position = run->visible ? run->visible - 1 : run->position + r,
                          .is_level = run->visible > 0};
        for (uint32_t i = 0; i < page_count(run); i++)
            *to.pages++ = address(run->pages[i]);
        table += page_count(run) * sizeof(Address);
    }
}

static void describe_chunks(const Gpu *gpu, Descriptor to, const Step *step) {
    uint32_t chunks = 0;
    for (uint32_t i = 0; i < step->run_count; i++) {
        StepRun rest = to.runs[i];
        uint32_t rows = chunked_rows(gpu, &step->runs[i], chunks);
        if (rows > 0)
            *to.chunked++ = (StepRun){.slot = rest.slot,
                                      .first_row = rest.first_row,
                                      .rows = rows,
                                      .position = rest.position,
                                      .first_chunk = chunks};
        if (rows > 0 && rest.position > 0)
            *to.resumed++ =
                (StepRun){.slot = rest.slot, .position = rest.position, .accepted = rest.accepted};
        while (rest.before < rows) {
            rest.accepted = 0;
            uint32_t taken = clamped(rows - rest.before, 0, CHUNK_ROWS);
            to.chunks[chunks] = rest;
            to.chunks[chunks++].rows = taken;
            rest.first_row += taken;
            rest.position += taken;
            rest.before += taken;
            rest.rows -= taken;
        }
        if (rest.rows > 0)
            *to.rests++ = rest;
        for (uint32_t r = 0; r < rest.rows; r++)
            *to.rest_rows++ = rest.first_row + r;
    }
}

void gpu_load_step(Backend *b, const Step *step) {
    Gpu *gpu = gpu_of(b);
    GpuStep shape = {step->rows, step->run_count, .output_count = step->output_count,
                     .has_prompt = step->has_prompt};
    size_t pages = 0;
    for (const Run *run = step->runs; run < step->runs + step->run_count; run++) {
        shape.piece_count += groups_of(run->rows, PIECE_ROWS);
        shape.longest_run = clamped(run->rows, shape.longest_run, SIZE_MAX);
        shape.longest_sequence = clamped(run_end(run), shape.longest_sequence, SIZE_MAX);
        pages += page_count(run);
        uint32_t chunked = chunked_rows(gpu, run, shape.chunk_count);
        shape.chunk_count += groups_of(chunked, CHUNK_ROWS);
        shape.chunked_count += chunked > 0;
        shape.resumed_count += chunked > 0 && run->position > 0;
        shape.rest_row_count += run->rows - chunked;
        shape.rest_count += chunked < run->rows;
    }
    Descriptor host;
    Descriptor device;
    size_t bytes = lay_out_descriptor(&host, (BumpAllocator){0}, &shape, pages, step->positions);
    if (!gpu_reserve_descriptor(gpu, bytes)) {
        driver_fail(gpu->driver,
                    "out of memory for a step; lower the batch size or the context size");
        return;
    }
    lay_out_descriptor(&host, (BumpAllocator){gpu->host_descriptor, 0}, &shape, pages,
                       step->positions);
    lay_out_descriptor(&device, (BumpAllocator){gpu->descriptor, 0}, &shape, pages,
                       step->positions);
    describe(host, step, address(device.pages));
    describe_chunks(gpu, host, step);
    if (step->positions) {
        memcpy(host.positions, step->positions, step->rows * sizeof *step->positions);
        memcpy(shape.rope_sections, step->rope_sections, sizeof shape.rope_sections);
        shape.positions = address(device.positions);
    }
    b->ops->write(b, gpu->descriptor, gpu->host_descriptor, bytes);
    shape.step_rows = address(device.rows);
    shape.runs = address(device.runs);
    shape.pieces = address(device.pieces);
    shape.chunked = address(device.chunked);
    shape.chunks = address(device.chunks);
    shape.resumed = address(device.resumed);
    shape.rest_rows = address(device.rest_rows);
    shape.rests = address(device.rests);
    gpu->step = shape;
}
