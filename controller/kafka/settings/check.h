/* Which properties we take, and which combinations of them. Private to this folder. */
#pragma once

#include "controller/kafka/settings/settings.h"

/* Checks one property by itself. With `from_policy`, it must be on the allowlist. */
[[nodiscard]] bool property_check(const char *name, const char *value, bool from_policy,
                                  Error *error);
/* Takes host:port and [IPv6]:port. */
[[nodiscard]] bool address_check(const char *address, Error *error);
