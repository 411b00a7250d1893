/* A merge sort, so that equal items come out as on Linux. It is compared with glibc's too. */
#include <search.h>
#include <stdlib.h>
#include <string.h>

enum { LOCAL_BYTES = 1024 };

typedef struct {
    size_t size;
    int (*compare)(const void *, const void *, void *);
    void *context;
    char *spare; /* room for half of the items */
} Sorting;

static void merge_sort(const Sorting *sorting, char *items, size_t count) {
    if (count < 2)
        return;
    size_t size = sorting->size, half = count / 2 * size;
    char *right = items + half, *end = items + count * size;
    merge_sort(sorting, items, count / 2);
    merge_sort(sorting, right, count - count / 2);
    char *left = memcpy(sorting->spare, items, half);
    for (const char *left_end = left + half; left < left_end; items += size) {
        char **from =
            right < end && sorting->compare(left, right, sorting->context) > 0 ? &right : &left;
        memcpy(items, *from, size);
        *from += size;
    }
}

/* Slow, and needs no memory. */
static void insertion_sort(const Sorting *sorting, char *items, size_t count) {
    size_t size = sorting->size;
    for (size_t i = 1; i < count; i++) {
        for (char *at = items + i * size;
             at > items && sorting->compare(at - size, at, sorting->context) > 0;) {
            for (const char *start = at - size; at > start; at--) {
                char byte = at[-1];
                at[-1] = at[size - 1];
                at[size - 1] = byte;
            }
        }
    }
}

void qsort_r(void *items, size_t count, size_t size,
             int (*compare)(const void *, const void *, void *), void *context) {
    _Alignas(64) char local[LOCAL_BYTES];
    size_t bytes = count / 2 * size;
    char *allocated = bytes > sizeof local ? malloc(bytes) : NULL;
    Sorting sorting = {size, compare, context, bytes > sizeof local ? allocated : local};
    if (sorting.spare)
        merge_sort(&sorting, items, count);
    else
        insertion_sort(&sorting, items, count);
    free(allocated);
}

static int without_context(const void *a, const void *b, void *compare) {
    return (*(int (**)(const void *, const void *))compare)(a, b);
}

void qsort(void *items, size_t count, size_t size, int (*compare)(const void *, const void *)) {
    qsort_r(items, count, size, without_context, (void *)&compare);
}

static int is_root(const void *a, const void *b) {
    (void)a, (void)b;
    return 0;
}

void tdestroy(void *root, void (*free_key)(void *key)) {
    while (root) {
        void *key = *(void **)root;
        tdelete(key, &root, is_root);
        free_key(key);
    }
}
