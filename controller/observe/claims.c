#include "controller/observe/claims.h"

#include <ctype.h>

#include "common/number.h"
#include "k8s/objects.h"
#include "k8s/selector.h"

static const char *trailing_digits(const char *name) {
    const char *digits = name + strlen(name);
    while (digits > name && isdigit((unsigned char)digits[-1]))
        digits--;
    return digits;
}

static int64_t broker_of(const ClaimSource *source, const json_t *claim, const char *name) {
    const char *digits = source->broker_id_label
                             ? json_text_at(claim, "metadata", "labels", source->broker_id_label)
                             : trailing_digits(name);
    int64_t id = 0;
    return number_parse(digits, &id) && id >= 0 ? add_saturating(id, source->broker_id_offset)
                                                : UNKNOWN;
}

static int64_t storage_in(const json_t *resources) {
    const char *text = json_text_at(resources, "storage");
    int64_t bytes = 0;
    return text && quantity_parse(text, &bytes, nullptr) ? bytes : UNKNOWN;
}

/* A dry run vouches for no pairing, since nothing was ever sized by it. */
static const json_t *reported_volumes(const Policy *policy) {
    if (policy->dry_run)
        return nullptr;
    json_foreach (condition, json_at(policy->object, "status", "conditions"))
        if (text_equal(json_text_at(condition, "reason"), "DryRun"))
            return nullptr;
    return json_at(policy->object, "status", "volumes");
}

static const Claim *find_claim(const Claims *claims, const char *name) {
    vec_foreach (claim, claims)
        if (text_equal(claim->name, name))
            return claim;
    return nullptr;
}

void claims_add(Claims *claims, const Policy *policy, const ClaimSource *source,
                const json_t *object) {
    const char *name = json_text_at(object, "metadata", "name") ?: "";
    if (find_claim(claims, name))
        return;
    vec_push(claims,
             {.name = text_copy(name),
              .source = source,
              .broker = broker_of(source, object, name),
              .evidence = source->broker_id_label ? CLAIM_BY_LABEL : CLAIM_BY_NUMBER,
              /* Not the request, which is ahead of the disk during a resize. */
              .bytes = storage_in(json_at(object, "status", "capacity")),
              .requested_bytes = storage_in(json_at(object, "spec", "resources", "requests")),
              .mount_path = text_copy(json_text_at(object, "metadata", "annotations", "mountPath")),
              .reported = reported_volumes(policy)});
}

char *claims_data_beside(const char *name) {
    static const struct {
        const char *extra, *data;
    } templates[] = {{"logs-", "data-"}, {"tiered-storage-dir-", "datadir-"}};
    for (size_t i = 0; i < COUNT_OF(templates); i++)
        if (text_starts_with(name, templates[i].extra))
            return text_format("%s%s", templates[i].data, name + strlen(templates[i].extra));
    return nullptr;
}

static ClaimUse use_of(const Claims *claims, const Claim *claim) {
    AUTO_FREE char *stem =
        text_copy_n(claim->name, (size_t)(trailing_digits(claim->name) - claim->name));
    if (claim->evidence != CLAIM_BY_LABEL &&
        (text_ends_with(stem, "-zookeeper-") || text_ends_with(stem, "-kraftcontroller-")))
        return CLAIM_FOR_QUORUM;
    AUTO_FREE char *data = claims_data_beside(claim->name);
    return data && find_claim(claims, data) ? CLAIM_FOR_EXTRAS : CLAIM_FOR_DATA;
}

static int compare_claims(const void *a, const void *b) {
    return strcmp(((const Claim *)a)->name, ((const Claim *)b)->name);
}

void claims_finish(Claims *claims) {
    vec_sort(claims, compare_claims);
    vec_foreach (claim, claims) {
        claim->use = use_of(claims, claim);
        if (claim->use == CLAIM_FOR_QUORUM)
            claim->broker = UNKNOWN;
    }
}

bool claims_list(const Policy *policy, K8sClient *client, const char *ns, Deadline deadline,
                 Claims *claims, Error *error) {
    vec_foreach (source, &policy->storage.claims) {
        AUTO_FREE char *selector = k8s_selector_text(source->selector, error);
        AUTO_JSON *list = selector ? k8s_list(client, K8S_REF(&K8S_CLAIMS, ns, nullptr),
                                              (K8sFilter){.labels = selector}, deadline, error)
                                   : nullptr;
        if (!list)
            return error_prefix(error, "spec.storage.claims[%td].selector",
                                source - policy->storage.claims.items);
        json_foreach (object, json_at(list, "items"))
            claims_add(claims, policy, source, object);
    }
    claims_finish(claims);
    if (policy->storage.claims.count && !claims->count)
        return error_set(error, ERROR_INVALID,
                         "spec.storage.claims: no selector matches a claim in namespace %s; "
                         "compare with `kubectl get pvc -n %s --show-labels`",
                         ns, ns);
    return true;
}

void claims_clear(Claims *claims) {
    vec_foreach (claim, claims) {
        free(claim->name);
        free(claim->mount_path);
    }
    vec_clear(claims);
}

static bool selects_for(const Claims *claims, const ClaimSource *source, int32_t broker) {
    vec_foreach (claim, claims)
        if (claim->source == source && claim->broker == broker)
            return true;
    return false;
}

/* Metadata lists only live brokers, but replicas also name those that are down. */
static bool reaches_a_broker(const Claims *claims, const ClaimSource *source,
                             const KafkaMetadata *metadata) {
    vec_foreach (broker, &metadata->brokers)
        if (selects_for(claims, source, broker->id))
            return true;
    vec_foreach (topic, &metadata->topics)
        vec_foreach (partition, &topic->partitions)
            vec_foreach (id, &partition->replicas)
                if (selects_for(claims, source, *id))
                    return true;
    return false;
}

static void drop_idle_offsets(Claims *claims, const KafkaMetadata *metadata) {
    vec_foreach (first, claims) {
        const ClaimSource *source = first->source;
        if (!source->broker_id_offset || first->evidence != CLAIM_BY_NUMBER ||
            first->broker == UNKNOWN || reaches_a_broker(claims, source, metadata))
            continue;
        vec_foreach (claim, claims) {
            if (claim->source == source && claim->broker != UNKNOWN) {
                claim->broker -= source->broker_id_offset;
                claim->evidence = CLAIM_BY_GUESS;
            }
        }
    }
}

/* The length of POD in POD.SERVICE.NAMESPACE and whatever follows; 0 for any other host. */
static size_t pod_name_length(const char *host, const char *ns) {
    const char *service = host ? strchr(host, '.') : nullptr;
    const char *rest = service ? strchr(service + 1, '.') : nullptr;
    if (!rest || !text_starts_with(rest + 1, ns))
        return 0;
    char next = rest[1 + strlen(ns)];
    return next == '.' || !next ? (size_t)(service - host) : 0;
}

/* A StatefulSet names a claim TEMPLATE-POD, and so do Strimzi and Confluent's operator. */
static bool is_of_pod(const Claim *claim, const char *pod, size_t length) {
    size_t whole = strlen(claim->name);
    return length && whole > length && claim->name[whole - length - 1] == '-' &&
           strncmp(claim->name + whole - length, pod, length) == 0;
}

void claims_find_brokers(Claims *claims, const KafkaMetadata *metadata, const char *ns) {
    drop_idle_offsets(claims, metadata);
    vec_foreach (claim, claims) {
        if (claim->evidence == CLAIM_BY_LABEL || claim->use == CLAIM_FOR_QUORUM)
            continue;
        /* A cluster that spans Kubernetes clusters may have one pod name in each. */
        size_t owners = 0;
        int32_t owner = 0;
        vec_foreach (broker, &metadata->brokers) {
            if (is_of_pod(claim, broker->host, pod_name_length(broker->host, ns))) {
                owners++;
                owner = broker->id;
            }
        }
        if (owners == 1) {
            claim->broker = owner;
            claim->evidence = CLAIM_BY_POD;
        }
    }
}
