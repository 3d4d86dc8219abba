"""Makes the brokers behind a Front refuse topic settings, as a vendor's limits do."""

import re

INCREMENTAL_ALTER_CONFIGS = 44


def refuse(front, key, when):
    """Spoils each value of `key` for which `when` holds, so that the real broker refuses it."""
    edit = re.compile(re.escape(len(key).to_bytes(2) + key.encode()) + rb"\0\0(.)", re.DOTALL)

    def intercept(api_key, _, request, forward):
        for found in edit.finditer(request) if api_key == INCREMENTAL_ALTER_CONFIGS else ():
            start, end = found.end(), found.end() + found[1][0]
            if when(int(request[start:end])):
                request = request[:start] + b"x" * (end - start) + request[end:]
        return forward(request)

    front.intercept = intercept
