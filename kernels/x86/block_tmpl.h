/* Template: chooses the product for a prompt, on targets without VNNI. */
#include <assert.h>

#include "kernels/x86/chain_tmpl.h"
#include "kernels/x86/wide_tmpl.h"

static_assert(sizeof(ChainBlock) <= MAX_BLOCK_BYTES && sizeof(WideBlock) <= MAX_BLOCK_BYTES,
              "the room of a row's block");

KERNEL const BlockProduct *block_product(const TileFormat *format) {
    static const BlockProduct CHAINS = {sizeof(ChainBlock), quantize_for_chains, multiply_chains};
    static const BlockProduct WIDE = {sizeof(WideBlock), quantize_wide, multiply_wide};
    return fits_chains(format) ? &CHAINS : format->has_min ? NULL : &WIDE;
}
