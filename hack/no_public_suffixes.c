/* Takes the place of libpsl in the image and the archive. libcurl asks it only whether to accept a
 * cookie, we accept none, and the real one brings 15 MB of ICU. Built by package.py. */

const void *psl_builtin(void);
const void *psl_latest(const char *file);
void psl_free(void *list);
int psl_is_cookie_domain_acceptable(const void *list, const char *host, const char *domain);
int psl_is_public_suffix(const void *list, const char *domain);
int psl_check_version_number(int version);

const void *psl_builtin(void) {
    return nullptr;
}

const void *psl_latest(const char *) {
    return nullptr;
}

void psl_free(void *) {
}

int psl_is_cookie_domain_acceptable(const void *, const char *, const char *) {
    return 0;
}

int psl_is_public_suffix(const void *, const char *) {
    return 1;
}

int psl_check_version_number(int) {
    return 0;
}
