/* Template: chooses the product for a prompt, on targets without VNNI. */
#include <assert.h>

#include "kernels/x86/bounded_tmpl.h"
#include "kernels/x86/chain_tmpl.h"
#include "kernels/x86/wide_tmpl.h"

static_assert(sizeof(BoundedBlock) <= MAX_BLOCK_BYTES && sizeof(ChainBlock) <= MAX_BLOCK_BYTES &&
                  sizeof(WideBlock) <= MAX_BLOCK_BYTES,
              "the room of a row's block");

KERNEL const BlockProduct *block_product(const TileFormat *format) {
    static const BlockProduct BOUNDED = {sizeof(BoundedBlock), quantize_bounded, multiply_bounded};
    static const BlockProduct SIGNED = {sizeof(ChainBlock), quantize_signed, multiply_chains};
    static const BlockProduct RAISED = {sizeof(ChainBlock), quantize_raised, multiply_chains};
    static const BlockProduct WIDE = {sizeof(WideBlock), quantize_wide, multiply_wide};
    if (format->has_levels)
        return &BOUNDED;
    if (format->bits == 8)
        return format->has_min ? NULL : &WIDE;
    return format->bits == 4 ? &SIGNED : &RAISED;
}
