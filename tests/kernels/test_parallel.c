/* Ranges cover each item once, and keep cores of unequal speed busy to the end. The cores are
 * simulated: each takes the next range as soon as it is free, as the pool's threads do. */
#include <stdatomic.h>

#include "kernels/cpu/parallel.h"
#include "tests/suite.h"

enum { MAX_ITEMS = 700, MAX_CORES = 24 };

static void visit(const void *context, size_t first, size_t end) {
    atomic_int *visits = (atomic_int *)context;
    for (size_t i = first; i < end; i++)
        visits[i]++;
}

static void ranges_cover_each_item_once(void **state) {
    (void)state;
    ThreadPool *pool = thread_pool_open(3);
    assert_non_null(pool);
    for (size_t count = 0; count < MAX_ITEMS; count += 1 + count / 5) {
        for (size_t least = 1; least < 20; least *= 3) {
            atomic_int visits[MAX_ITEMS + 20] = {0};
            thread_pool_limit(pool, 1 + (int)((count + least) % 3));
            parallel_ranges(pool, count, least, visit, visits);
            for (size_t i = 0; i < MAX_ITEMS + 20; i++)
                assert_int_equal(visits[i], i < count);
        }
    }
    thread_pool_close(pool);
}

/* Performance, efficiency and low-power cores, at 1, 0.4 and 0.2 of the speed. */
typedef struct {
    size_t fast, slow, slowest;
} Chip;

/* The share of the cores' power that is used. The slowest are the first to take a range. */
static double efficiency(Chip chip, size_t count) {
    size_t cores = chip.fast + chip.slow + chip.slowest;
    double speeds[MAX_CORES], free_at[MAX_CORES] = {0}, power = 0, end = 0;
    for (size_t c = 0; c < cores; c++)
        power += speeds[c] = c < chip.slowest ? 0.2 : c < chip.slowest + chip.slow ? 0.4 : 1;
    for (size_t i = 0; range_start(count, 1, cores, i) < count; i++) {
        size_t core = 0;
        for (size_t c = 1; c < cores; c++)
            core = free_at[c] < free_at[core] ? c : core;
        size_t items = range_start(count, 1, cores, i + 1) - range_start(count, 1, cores, i);
        free_at[core] += (double)items / speeds[core];
        end = free_at[core] > end ? free_at[core] : end;
    }
    return (double)count / power / end;
}

/* The counts are the tiles of a 4B model's products, times two blocks of rows. */
static void unequal_cores_end_together(void **state) {
    (void)state;
    static const Chip CHIPS[] = {{2, 0, 0}, {16, 0, 0}, {2, 8, 0}, {6, 8, 2}, {8, 16, 0}};
    for (size_t i = 0; i < sizeof CHIPS / sizeof *CHIPS; i++) {
        assert_true(efficiency(CHIPS[i], 160) > 0.8);
        assert_true(efficiency(CHIPS[i], 576) > 0.93);
        assert_true(efficiency(CHIPS[i], 768) > 0.95);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(ranges_cover_each_item_once),
                                       cmocka_unit_test(unequal_cores_end_together)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
