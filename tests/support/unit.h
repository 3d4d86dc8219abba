/* cmocka, with the headers that it needs first and the assertions that it lacks. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#define UNUSED_STATE void **

#define assert_contains(text, part) \
    do { \
        const char *text_ = (text); \
        if (!text_ || !strstr(text_, (part))) \
            fail_msg("\"%s\" lacks \"%s\"", text_ ? text_ : "(null)", (part)); \
    } while (0)
