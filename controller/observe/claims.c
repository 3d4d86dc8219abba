#include "controller/observe/claims.h"

#include <ctype.h>

#include "common/number.h"
#include "k8s/objects.h"
#include "k8s/selector.h"

static int64_t broker_of(const ClaimSource *source, const json_t *claim) {
    const char *name = json_text_at(claim, "metadata", "name") ?: "";
    const char *digits = name + strlen(name);
    while (digits > name && isdigit((unsigned char)digits[-1]))
        digits--;
    if (source->broker_id_label)
        digits = json_text_at(claim, "metadata", "labels", source->broker_id_label);
    int64_t id = 0;
    return number_parse(digits, &id) && id >= 0 ? add_saturating(id, source->broker_id_offset)
                                                : UNKNOWN;
}

static void add_claim(const ClaimSource *source, const json_t *object, Claims *claims) {
    const char *name = json_text_at(object, "metadata", "name") ?: "";
    vec_foreach (known, claims)
        if (text_equal(known->name, name))
            return;
    Claim *claim =
        vec_push(claims, {text_copy(name), broker_of(source, object), UNKNOWN, source->log_dir});
    /* Not the request, which is ahead of the disk during a resize. */
    const char *capacity = json_text_at(object, "status", "capacity", "storage");
    if (capacity)
        quantity_parse(capacity, &claim->bytes, NULL);
}

static int compare_claims(const void *a, const void *b) {
    return strcmp(((const Claim *)a)->name, ((const Claim *)b)->name);
}

bool claims_list(const Policy *policy, K8sClient *client, const char *ns, Deadline deadline,
                 Claims *claims, Error *error) {
    vec_foreach (source, &policy->storage.claims) {
        AUTO_FREE char *selector = k8s_selector_text(source->selector, error);
        AUTO_JSON *list = selector ? k8s_list(client, K8S_REF(&K8S_CLAIMS, ns, NULL),
                                              (K8sFilter){.labels = selector}, deadline, error)
                                   : NULL;
        if (!list)
            return error_prefix(error, "spec.storage.claims[%td].selector",
                                source - policy->storage.claims.items);
        json_foreach (object, json_at(list, "items"))
            add_claim(source, object, claims);
    }
    vec_sort(claims, compare_claims);
    if (policy->storage.claims.count && !claims->count)
        return error_set(error, ERROR_INVALID,
                         "spec.storage.claims: no selector matches a claim in namespace %s; "
                         "compare with `kubectl get pvc -n %s --show-labels`",
                         ns, ns);
    return true;
}

void claims_clear(Claims *claims) {
    vec_foreach (claim, claims)
        free(claim->name);
    vec_clear(claims);
}

static bool holds_directory(const char *parent, const char *path) {
    size_t length = strlen(parent);
    while (length && parent[length - 1] == '/')
        length--;
    return path && strncmp(parent, path, length) == 0 && (!path[length] || path[length] == '/');
}

static bool is_paired(const Claim *claim, const Volume *volume) {
    return claim->broker == volume->broker && claim->bytes != UNKNOWN && claim->log_dir &&
           holds_directory(claim->log_dir, volume->log_dir);
}

static void assign_paired(const Claim *claim, Volume *volumes, size_t count) {
    int64_t sharing = 0;
    for (size_t i = 0; i < count; i++)
        sharing += !volumes[i].claim && is_paired(claim, &volumes[i]);
    for (size_t i = 0; i < count && sharing; i++) {
        if (!volumes[i].claim && is_paired(claim, &volumes[i])) {
            volumes[i].claim = text_copy(claim->name);
            volumes[i].claim_bytes = claim->bytes / sharing;
        }
    }
}

/* With nothing to tell which directory is on which claim, each counts as on the smallest. */
static void assign_unpaired(const Claims *claims, Volume *volumes, size_t count) {
    bool directories_known = volumes[0].log_dir != NULL;
    VEC(const Claim *) own = {0};
    int64_t smallest = INT64_MAX;
    int64_t largest = 0;
    vec_foreach (claim, claims) {
        if (claim->broker == volumes[0].broker && claim->bytes != UNKNOWN &&
            (!claim->log_dir || !directories_known)) {
            vec_push(&own, claim);
            smallest = min64(smallest, claim->bytes);
            largest = max64(largest, claim->bytes);
        }
    }
    size_t unclaimed = 0;
    for (size_t i = 0; i < count; i++)
        unclaimed += !volumes[i].claim;
    size_t next = 0;
    for (Volume *volume = volumes; volume < volumes + count; volume++) {
        if (volume->claim)
            continue;
        if (!own.count) {
            volume->note = text_format("broker %d has no bound claim for it, so the size that the "
                                       "broker reports is used",
                                       volume->broker);
            continue;
        }
        volume->claim = text_copy(own.items[next++ % own.count]->name);
        /* Directories may share a claim, and one volume stands for all where they are unknown. */
        int64_t sharing = (int64_t)((unclaimed + own.count - 1) / own.count);
        volume->pooled = !directories_known && own.count > 1;
        volume->claim_bytes = directories_known
                                  ? smallest / sharing
                                  : number_from_double((double)smallest * (double)own.count);
        if (smallest != largest)
            volume->note = text_format("the claims of broker %d differ in size, so the smallest is "
                                       "used; pair each with its directory by logDir",
                                       volume->broker);
    }
    vec_clear(&own);
}

void claims_assign(const Claims *claims, Volume *volumes, const int64_t *, size_t count,
                   const Snapshot *) {
    vec_foreach (claim, claims)
        assign_paired(claim, volumes, count);
    assign_unpaired(claims, volumes, count);
}
