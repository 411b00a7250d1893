/* Template: chooses the product for a prompt, on targets without VNNI. */
#include <assert.h>

#include "kernels/x86/chain_tmpl.h"
#include "kernels/x86/wide_tmpl.h"

static_assert(sizeof(ChainBlock) <= MAX_BLOCK_BYTES && sizeof(WideBlock) <= MAX_BLOCK_BYTES,
              "the room of a row's block");

KERNEL const BlockProduct *block_product(const TileFormat *format) {
    static const BlockProduct SIGNED = {sizeof(ChainBlock), quantize_signed, multiply_chains};
    static const BlockProduct RAISED = {sizeof(ChainBlock), quantize_raised, multiply_chains};
    static const BlockProduct WIDE = {sizeof(WideBlock), quantize_wide, multiply_wide};
    if (has_plain_nibbles(format))
        return &SIGNED;
    return fits_chains(format) ? &RAISED : format->has_min ? NULL : &WIDE;
}
