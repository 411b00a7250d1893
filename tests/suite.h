/* What every cmocka suite includes, in place of cmocka.h. */
#ifndef TESTS_SUITE_H
#define TESTS_SUITE_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

/* Both define `fail`. In a test it is cmocka's. */
#include "base/error.h"
#undef fail
#include <cmocka.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

#endif
