/* Pairs one broker's log directories with its claims, and checks each pairing against what the
 * broker reports. docs/claims.md has the rules. */
#include <ctype.h>
#include <inttypes.h>
#include <math.h>

#include "common/number.h"
#include "controller/observe/claims.h"

/* A file system's size over its claim's. A small ext4 spends 15% on itself, and a provider that
 * reads 100G as 100Gi gives 7% more. */
constexpr double LEAST_FIT = 0.8;
constexpr double USUAL_FIT = 0.97;
constexpr double MOST_FIT = 1.1;
/* Providers round a volume up to their next size, which is at most double. */
constexpr double MOST_ROUNDED_UP = 2.0;
/* How far logs may be over a claim that has never sized them. On a shared file system nothing
 * enforces the claim, so that is no surprise. On one that holds nothing else, it is. */
constexpr double MOST_OVER_WHERE_SHARED = 2.0;
constexpr double MOST_OVER_WHERE_ALONE = 1.25;
/* Reserved blocks, indexes and deleted segments, as a part of a file system. */
constexpr double MOST_BESIDE_LOGS = 0.1;

typedef struct {
    Volume *volume;
    int64_t log_bytes; /* or UNKNOWN */
    const Volume *before;
    VEC(const Claim *) candidates;
    const Claim *claim;
} Directory;
typedef VEC(Directory) Directories;

static bool size_fits(int64_t claim_bytes, const Volume *volume) {
    double total = (double)volume->total_bytes;
    return claim_bytes > 0 && total >= LEAST_FIT * (double)claim_bytes &&
           total <= MOST_FIT * (double)claim_bytes;
}

/* During a resize, the file system can reach the request before the claim's status does. */
static bool fits(const Claim *claim, const Directory *directory) {
    return size_fits(claim->bytes, directory->volume) ||
           size_fits(claim->requested_bytes, directory->volume);
}

static bool nearly_fits(const Claim *claim, const Directory *directory) {
    double total = (double)directory->volume->total_bytes;
    return total > 0 && total <= MOST_ROUNDED_UP * (double)claim->bytes;
}

static bool holds_directory(const char *parent, const char *path) {
    if (!parent || !path)
        return false;
    size_t length = strlen(parent);
    while (length && parent[length - 1] == '/')
        length--;
    return strncmp(parent, path, length) == 0 && (!path[length] || path[length] == '/');
}

/* Strimzi mounts data-1-POD at .../data-1. A folder with no number, such as logs, says nothing. */
static bool is_mounted_at(const Claim *claim, const Directory *directory) {
    const char *path = directory->volume->log_dir;
    for (const char *folder = path; folder && *folder; folder += strspn(folder, "/")) {
        size_t length = strcspn(folder, "/");
        if (length && isdigit((unsigned char)folder[length - 1]) &&
            strncmp(claim->name, folder, length) == 0 && claim->name[length] == '-')
            return true;
        folder += length;
    }
    return holds_directory(claim->mount_path, path);
}

static bool is_given_for(const Claim *claim, const Directory *directory) {
    return holds_directory(claim->source->log_dir, directory->volume->log_dir);
}

static bool is_open_to(const Claim *claim, const Directory *directory) {
    return !claim->source->log_dir || !directory->volume->log_dir || is_given_for(claim, directory);
}

static bool is_for_data(const Claim *claim, const Directory *) {
    return claim->use == CLAIM_FOR_DATA;
}

static bool is_confirmed(const Claim *claim, const Directory *) {
    return claim->evidence == CLAIM_BY_LABEL || claim->evidence == CLAIM_BY_POD;
}

static bool is_no_guess(const Claim *claim, const Directory *) {
    return claim->evidence != CLAIM_BY_GUESS;
}

static bool could_hold_logs(const Claim *claim, const Directory *directory) {
    return (double)directory->log_bytes <= MOST_OVER_WHERE_SHARED * (double)claim->bytes;
}

/* Keeps the candidates that pass the test, unless none does. */
static void prefer(Directory *directory, bool (*test)(const Claim *, const Directory *)) {
    size_t kept = 0;
    vec_foreach (claim, &directory->candidates)
        if (test(*claim, directory))
            directory->candidates.items[kept++] = *claim;
    directory->candidates.count = kept ?: directory->candidates.count;
}

static void find_candidates(Directory *directory, const Claims *claims) {
    vec_foreach (claim, claims)
        if (claim->broker == directory->volume->broker && claim->bytes != UNKNOWN &&
            is_open_to(claim, directory) &&
            (is_for_data(claim, directory) || fits(claim, directory)))
            vec_push(&directory->candidates, claim);
    prefer(directory, is_given_for);
    prefer(directory, is_mounted_at);
    prefer(directory, fits);
    prefer(directory, is_for_data);
    prefer(directory, is_confirmed);
}

/* Whether the two cannot be on one file system, by what the broker says of each. */
static bool are_apart(const Directory *one, const Directory *other) {
    const Volume *a = one->volume;
    const Volume *b = other->volume;
    if (a->total_bytes <= 0 || b->total_bytes <= 0)
        return false;
    if (fabs((double)a->total_bytes / (double)b->total_bytes - 1) > 0.01)
        return true;
    return min64(a->usable_bytes, b->usable_bytes) >= 0 && a->usable_bytes != b->usable_bytes &&
           a->total_bytes - max64(a->usable_bytes, b->usable_bytes) <
               add_saturating(one->log_bytes, other->log_bytes);
}

/* A claim that is the only one left for a directory is no candidate for the others. */
static void yield_to(Directory *directory, const Directory *other) {
    const Claim *taken = other->candidates.items[0];
    if (directory->candidates.count == 1 &&
        (fits(taken, directory) || !fits(taken, other) || !are_apart(directory, other)))
        return;
    size_t kept = 0;
    vec_foreach (claim, &directory->candidates)
        if (*claim != taken)
            directory->candidates.items[kept++] = *claim;
    directory->candidates.count = kept;
}

static bool share_a_candidate(const Directory *one, const Directory *other) {
    vec_foreach (mine, &one->candidates)
        vec_foreach (theirs, &other->candidates)
            if (*mine == *theirs && !(fits(*mine, one) && are_apart(one, other)))
                return true;
    return false;
}

/* How many directories its candidates must do for, itself included. */
static size_t count_sharing(const Directories *all, const Directory *directory) {
    size_t count = 0;
    vec_foreach (other, all)
        count += other == directory || share_a_candidate(directory, other);
    return count;
}

/* The candidate that the fewest directories have so far, and then the one that fits best. */
static const Claim *choose(const Directories *all, const Directory *directory) {
    const Claim *best = directory->candidates.items[0];
    double best_score = INFINITY;
    vec_foreach (claim, &directory->candidates) {
        double total = (double)directory->volume->total_bytes;
        double score = fits(*claim, directory)
                           ? fmin(fabs(USUAL_FIT * (double)(*claim)->bytes / total - 1), 0.5)
                           : 0.5;
        vec_foreach (other, all)
            score += other->claim == *claim;
        if (score < best_score) {
            best = *claim;
            best_score = score;
        }
    }
    return best;
}

static int64_t smallest_bytes(const Directory *directory) {
    int64_t smallest = INT64_MAX;
    vec_foreach (claim, &directory->candidates)
        smallest = min64(smallest, (*claim)->bytes);
    return smallest;
}

/* Whether the capacity depends on which of the candidates it is. */
static bool choice_matters(const Directory *directory) {
    int64_t smallest = smallest_bytes(directory);
    int64_t total = directory->volume->total_bytes;
    vec_foreach (claim, &directory->candidates)
        if ((*claim)->bytes != smallest && !fits(*claim, directory))
            return total <= 0 || smallest < total;
    return false;
}

/* Where the directories are unknown, only logDir says that every claim is a disk for logs. */
static bool has_strangers(const Directories *all, const Directory *directory) {
    if (directory->volume->log_dir)
        return directory->candidates.count > count_sharing(all, directory);
    vec_foreach (claim, &directory->candidates)
        if (!(*claim)->source->log_dir)
            return true;
    return false;
}

/* As in "broker 0 holds 600Gi on a disk of 1Ti in /data". The caller frees it. */
static char *describe(const Directory *directory) {
    const Volume *volume = directory->volume;
    Buffer text = {0};
    buffer_printf(&text, "broker %d holds %s", volume->broker,
                  directory->log_bytes == UNKNOWN ? "logs" : QUANTITY_TEXT(directory->log_bytes));
    if (volume->log_dir)
        buffer_printf(&text, " in %.200s", volume->log_dir);
    if (volume->total_bytes > 0)
        buffer_printf(&text, " on a disk of %s", QUANTITY_TEXT(volume->total_bytes));
    return buffer_take(&text);
}

static char *doubt_choice(const Directory *directory) {
    const Claim *small = directory->candidates.items[0];
    const Claim *large = small;
    vec_foreach (claim, &directory->candidates) {
        small = (*claim)->bytes < small->bytes ? *claim : small;
        large = (*claim)->bytes > large->bytes ? *claim : large;
    }
    AUTO_FREE char *facts = describe(directory);
    return text_format("%s, and its claim may be %s with %s or %s with %s: in spec.storage.claims, "
                       "select only the brokers' data, and check brokerIdOffset and logDir",
                       facts, small->name, QUANTITY_TEXT(small->bytes), large->name,
                       QUANTITY_TEXT(large->bytes));
}

static void pair(const Directories *all, Directory *directory) {
    Volume *volume = directory->volume;
    if (!directory->candidates.count) {
        volume->note = text_format("broker %d has no bound claim for it, so the size that the "
                                   "broker reports is used",
                                   volume->broker);
        return;
    }
    if (has_strangers(all, directory) && volume->log_dir) {
        prefer(directory, nearly_fits);
        prefer(directory, could_hold_logs);
    }
    if (!choice_matters(directory)) {
        prefer(directory, is_no_guess);
    } else if (has_strangers(all, directory)) {
        volume->doubt = doubt_choice(directory);
        return;
    } else {
        volume->note = text_format("the claims of broker %d differ in size, so the smallest is "
                                   "used; pair each with its directory by logDir",
                                   volume->broker);
    }
    const Claim *claim = directory->claim = choose(all, directory);
    size_t claims = directory->candidates.count;
    int64_t bytes = fits(claim, directory) ? claim->bytes : smallest_bytes(directory);
    volume->claim = text_copy(claim->name);
    /* Directories may share a claim, and one volume stands for all where they are unknown. */
    volume->pooled = !volume->log_dir && claims > 1;
    volume->claim_bytes =
        volume->log_dir ? bytes / (int64_t)((count_sharing(all, directory) + claims - 1) / claims)
                        : number_from_double((double)bytes * (double)claims);
}

/* A claim that is too small for the disk is a budget on a shared one, unless a better one is left
 * over or has gone to another broker. */
static char *doubt_broker(const Claims *claims, const Directory *directory) {
    const Claim *claim = directory->claim;
    if (fits(claim, directory) || is_confirmed(claim, directory))
        return nullptr;
    AUTO_FREE char *facts = describe(directory);
    if (claim->evidence == CLAIM_BY_GUESS)
        return text_format("%s, and its claim may be %s with %s, which brokerIdOffset %" PRId64
                           " gives to no broker: correct that in spec.storage.claims",
                           facts, claim->name, QUANTITY_TEXT(claim->bytes),
                           claim->source->broker_id_offset);
    vec_foreach (other, claims)
        if (claim->bytes < directory->volume->total_bytes && other->broker != claim->broker &&
            other->use == CLAIM_FOR_DATA && !is_confirmed(other, directory) &&
            size_fits(other->bytes, directory->volume))
            return text_format("%s, but its claim %s has %s, while %s has %s: correct "
                               "brokerIdOffset in spec.storage.claims, or set brokerIdLabel",
                               facts, claim->name, QUANTITY_TEXT(claim->bytes), other->name,
                               QUANTITY_TEXT(other->bytes));
    return nullptr;
}

typedef enum : uint8_t { PAIRING_NEW, PAIRING_TRUSTED, PAIRING_DOUBTED } Precedent;

/* The policy's status stands in for the pass before, so that a restart changes no verdict. */
static Precedent reported_precedent(const Directory *directory) {
    const Volume *volume = directory->volume;
    json_foreach (entry, directory->claim->reported) {
        if (json_integer_or(json_at(entry, "broker"), UNKNOWN) != volume->broker ||
            (volume->log_dir && !text_equal(json_text_at(entry, "logDir"), volume->log_dir)) ||
            !text_equal(json_text_at(entry, "claim"), volume->claim))
            continue;
        const char *capacity = json_text_at(entry, "capacity");
        int64_t bytes = 0;
        if (!capacity || !quantity_parse(capacity, &bytes, nullptr))
            return PAIRING_DOUBTED;
        /* Status rounds to three figures. */
        return (double)bytes <= 1.01 * (double)volume->claim_bytes ? PAIRING_TRUSTED : PAIRING_NEW;
    }
    return PAIRING_NEW;
}

static Precedent find_precedent(const Directory *directory) {
    const Volume *volume = directory->volume;
    const Volume *before = directory->before;
    if (!before)
        return reported_precedent(directory);
    if (!text_equal(before->claim, volume->claim))
        return PAIRING_NEW;
    if (before->doubt)
        return volume->claim_bytes > before->claim_bytes ? PAIRING_NEW : PAIRING_DOUBTED;
    return volume->claim_bytes < before->claim_bytes ? PAIRING_NEW : PAIRING_TRUSTED;
}

static bool is_alone_on_disk(const Directory *directory) {
    const Volume *volume = directory->volume;
    int64_t beside = volume->total_bytes - volume->usable_bytes - directory->log_bytes;
    return volume->total_bytes > 0 && volume->usable_bytes >= 0 && beside < directory->log_bytes &&
           (double)beside < MOST_BESIDE_LOGS * (double)volume->total_bytes;
}

static char *doubt_size(const Directory *directory) {
    const Volume *volume = directory->volume;
    Precedent precedent = find_precedent(directory);
    double most = is_alone_on_disk(directory) ? MOST_OVER_WHERE_ALONE : MOST_OVER_WHERE_SHARED;
    /* A doubt stays until the claim would cut nothing, or else it would come and go. */
    if (precedent == PAIRING_DOUBTED)
        most = 1;
    int64_t bytes = max64(volume->claim_bytes, smallest_bytes(directory));
    /* With no directory, the broker has never answered, so nothing was checked or can be now. */
    if (precedent == PAIRING_TRUSTED && volume->log_dir)
        return nullptr;
    if ((double)directory->log_bytes <= most * (double)bytes)
        return precedent == PAIRING_DOUBTED && volume->offline
                   ? text_format("broker %d does not answer, and its claim %s with %s was in doubt "
                                 "before: check spec.storage.claims, and start the broker",
                                 volume->broker, volume->claim, QUANTITY_TEXT(bytes))
                   : nullptr;
    if (choice_matters(directory))
        return doubt_choice(directory);
    AUTO_FREE char *facts = describe(directory);
    return text_format("%s, but its claim %s has only %s: select its own claim in "
                       "spec.storage.claims, or set spec.storage.capacity to cut it to that size",
                       facts, volume->claim, QUANTITY_TEXT(bytes));
}

/* What a broker that is down holds, by the live copies of its replicas in the pass before. */
static int64_t estimate_log_bytes(const Facts *last, const Volume *before) {
    int64_t bytes = 0;
    vec_foreach (topic, &last->topics)
        vec_foreach (partition, &topic->partitions)
            vec_foreach (replica, &partition->replicas)
                if (&last->volumes.items[replica->volume] == before)
                    bytes = add_saturating(bytes, max64(partition_bytes(partition), 0));
    return bytes ?: UNKNOWN;
}

static Directory look_at(Volume *volume, int64_t log_bytes, const Facts *last) {
    Directory directory = {.volume = volume, .log_bytes = log_bytes};
    if (!last)
        return directory;
    vec_foreach (before, &last->volumes)
        if (before->broker == volume->broker && text_equal(before->log_dir, volume->log_dir))
            directory.before = before;
    if (directory.before && !volume->log_dir)
        directory.log_bytes = estimate_log_bytes(last, directory.before);
    return directory;
}

/* Silence is no evidence, so a directory that was seen keeps its verdict until it is seen again. */
static bool keeps_verdict(const Directory *directory) {
    return directory->before && directory->volume->log_dir && directory->log_bytes == UNKNOWN &&
           (directory->volume->offline || directory->before->doubt);
}

static void check(const Claims *claims, const Directory *directory) {
    Volume *volume = directory->volume;
    if (keeps_verdict(directory)) {
        text_replace(&volume->claim, text_copy(directory->before->claim));
        text_replace(&volume->note, text_copy(directory->before->note));
        text_replace(&volume->doubt, text_copy(directory->before->doubt));
        volume->claim_bytes = directory->before->claim_bytes;
    } else if (directory->claim) {
        volume->doubt = doubt_broker(claims, directory) ?: doubt_size(directory);
    }
    /* The note is the volume's message in status. */
    if (volume->doubt)
        text_replace(&volume->note, text_copy(volume->doubt));
}

void claims_assign(const Claims *claims, Volume *volumes, const int64_t *log_bytes, size_t count,
                   const Facts *last) {
    Directories all = {0};
    for (size_t i = 0; i < count; i++)
        find_candidates(vec_push(&all, look_at(&volumes[i], log_bytes[i], last)), claims);
    vec_foreach (other, &all)
        vec_foreach (directory, &all)
            if (directory != other && other->candidates.count == 1)
                yield_to(directory, other);
    vec_foreach (directory, &all)
        pair(&all, directory);
    vec_foreach (directory, &all) {
        check(claims, directory);
        vec_clear(&directory->candidates);
    }
    vec_clear(&all);
}
