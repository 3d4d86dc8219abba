/* Base64 with padding, as Secrets, kubeconfigs and SCRAM use it. */
#pragma once

#include "common/text.h"

/* The caller frees it. */
char *base64_encode(const void *bytes, size_t length);
/* Appends to `bytes`, whose data is then not null. Line breaks are skipped. */
bool base64_decode(const char *text, Buffer *bytes);
