/* Decoders for the IQ1, IQ2 and IQ3 types, into the lattice formats of kernels/tile.h.
 *
 * A code is a coordinate's index among the type's sizes, under a top bit for a minus sign, or in
 * IQ1 for a negative offset. Sub-scales are the odd numbers that the files' nibbles stand for. */
#ifndef ENGINE_FILES_TYPES_LATTICE_H
#define ENGINE_FILES_TYPES_LATTICE_H

#include "kernels/tile.h"

void iq1_s_to_codes(const uint8_t *block, TileBlock *out);
void iq1_m_to_codes(const uint8_t *block, TileBlock *out);
void iq2_xxs_to_codes(const uint8_t *block, TileBlock *out);
void iq2_xs_to_codes(const uint8_t *block, TileBlock *out);
void iq2_s_to_codes(const uint8_t *block, TileBlock *out);
void iq3_xxs_to_codes(const uint8_t *block, TileBlock *out);
void iq3_s_to_codes(const uint8_t *block, TileBlock *out);

#endif
