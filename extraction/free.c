/* Frees what the public calls allocate. */
#include <stdlib.h>

#include "extraction/extract.h"

void extract_free(void *allocated) {
    free(allocated);
}
