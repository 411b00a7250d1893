/* A format of each kind that the products tell apart. */
#ifndef TESTS_KERNELS_FORMATS_H
#define TESTS_KERNELS_FORMATS_H

#include "kernels/tile.h"

static const TileFormat FORMATS[] = {
    {.bits = 4, .zero = 8},
    {.bits = 4, .has_min = true},
    {.bits = 4, .groups = 1, .has_min = true},
    {.bits = 2, .groups = 2, .has_min = true, .has_levels = true, .levels = {0, 1, 2, 3}},
    {.bits = 2, .groups = 2, .zero = 15, .has_levels = true, .shift = 3, .levels = {0, 8, 16, 31}},
    {.bits = 3, .groups = 2, .zero = 4, .has_levels = true, .levels = {0, 1, 2, 3, 4, 5, 6, 7}},
    {.bits = 3,
     .groups = 2,
     .zero = 60,
     .has_levels = true,
     .shift = 3,
     .levels = {51, 68, 86, 9, 35, 18, 0, 127}},
    {.bits = 4,
     .shift = 11,
     .zero = 128,
     .has_levels = true,
     .levels = {1, 9, 30, 66, 80, 99, 111, 127, 128, 140, 160, 170, 200, 220, 240, 255}},
    {.bits = 4,
     .groups = 1,
     .zero = 128,
     .has_levels = true,
     .levels = {0, 7, 33, 60, 81, 97, 113, 126, 129, 143, 161, 177, 203, 223, 247, 255}},
    {.bits = 5, .zero = 16},
    {.bits = 5, .has_min = true},
    {.bits = 5, .groups = 1, .has_min = true},
    {.bits = 6, .groups = 2, .zero = 32},
    {.bits = 8, .zero = 128},
    {.bits = 4, .has_min = true, .zero_slabs = 1},
    {.bits = 4, .has_min = true, .zero_slabs = 2},
    {.bits = 4, .has_min = true, .zero_slabs = 8},
};
enum { FORMAT_COUNT = sizeof FORMATS / sizeof *FORMATS };

#endif
