#include "controller/state/ledger/ledger.h"

/* With a dash and the digest, a name stays within the 63 bytes that every tool takes. */
constexpr int NAME_STEM_BYTES = 38;
constexpr int DIGEST_BYTES = 12;
constexpr int TOPIC_NAME_LIMIT_BYTES = 249;

static const char *keep(Ledger *ledger, const char *text) {
    return text ? *vec_push(&ledger->texts, text_copy(text)) : nullptr;
}

Ledger *ledger_new(LedgerKey key) {
    Ledger *ledger = NEW(Ledger);
    ledger->key.group = keep(ledger, key.group);
    ledger->key.cluster_id = keep(ledger, key.cluster_id);
    ledger->key.policy = keep(ledger, key.policy);
    return ledger;
}

void ledger_free(Ledger *ledger) {
    if (!ledger)
        return;
    vec_clear(&ledger->positions);
    map_clear(&ledger->topic_ids);
    strings_clear(&ledger->texts);
    free(ledger->saved_by);
    free(ledger->revision);
    free(ledger->uid);
    free(ledger);
}

void ledgers_clear(Ledgers *ledgers) {
    vec_foreach (ledger, ledgers)
        ledger_free(*ledger);
    vec_clear(ledgers);
}

void ledger_add(Ledger *ledger, const KafkaPosition *position, const char *topic_id) {
    KafkaPosition copy = *position;
    size_t count = ledger->positions.count;
    if (count && text_equal(ledger->positions.items[count - 1].topic, position->topic)) {
        copy.topic = ledger->positions.items[count - 1].topic;
    } else {
        copy.topic = keep(ledger, position->topic);
        map_put(&ledger->topic_ids, copy.topic, (void *)(keep(ledger, topic_id) ?: ""));
    }
    copy.metadata = copy.metadata && *copy.metadata ? keep(ledger, copy.metadata) : "";
    vec_push(&ledger->positions, copy);
}

bool topic_name_is_valid(const char *name) {
    size_t length = name ? strspn(name, TOPIC_NAME_LETTERS) : 0;
    return length && length <= TOPIC_NAME_LIMIT_BYTES && !name[length];
}

bool ledger_sort(Ledger *ledger, Error *error) {
    vec_sort(&ledger->positions, position_compare);
    vec_foreach (position, &ledger->positions)
        if (position > ledger->positions.items && !position_compare(position - 1, position))
            return error_set(error, ERROR_INVALID, "%s/%d is there twice", position->topic,
                             position->partition);
    return true;
}

bool ledger_has_topic(const Ledger *ledger, const char *topic) {
    return map_get(&ledger->topic_ids, topic) != nullptr;
}

const char *ledger_topic_id(const Ledger *ledger, const char *topic) {
    const char *id = map_get(&ledger->topic_ids, topic);
    return id && *id ? id : nullptr;
}

bool ledger_same_positions(const Ledger *a, const Ledger *b) {
    if (a->positions.count != b->positions.count)
        return false;
    for (size_t i = 0; i < a->positions.count; i++) {
        const KafkaPosition *x = &a->positions.items[i], *y = &b->positions.items[i];
        if (position_compare(x, y) || x->offset != y->offset ||
            x->leader_epoch != y->leader_epoch || !text_equal(x->metadata, y->metadata))
            return false;
        if ((i == 0 || x[-1].topic != x->topic) &&
            !text_equal(ledger_topic_id(a, x->topic), ledger_topic_id(b, y->topic)))
            return false;
    }
    return true;
}

const KafkaPosition *positions_find(const KafkaPositions *positions, const KafkaPosition *like) {
    return vec_search(positions, like, position_compare);
}

void positions_add_topics(const KafkaPositions *positions, Strings *topics) {
    vec_foreach (position, positions)
        if (position == positions->items || !text_equal(position[-1].topic, position->topic))
            strings_add(topics, position->topic);
    strings_sort(topics);
    size_t kept = 0;
    vec_foreach (topic, topics) {
        if (kept && text_equal(*topic, topics->items[kept - 1]))
            free(*topic);
        else
            topics->items[kept++] = *topic;
    }
    topics->count = kept;
}

char *ledger_digest(const char *text) {
    return text_digest(text, DIGEST_BYTES);
}

char *ledger_name(LedgerKey key) {
    Buffer name = {0};
    for (const char *at = key.group; *at && name.length < NAME_STEM_BYTES; at++) {
        char letter = (char)(*at >= 'A' && *at <= 'Z' ? *at - 'A' + 'a' : *at);
        if ((letter >= 'a' && letter <= 'z') || (letter >= '0' && letter <= '9'))
            buffer_append(&name, &letter, 1);
        else if (name.length && name.data[name.length - 1] != '-')
            buffer_append(&name, "-", 1);
    }
    if (name.length && name.data[name.length - 1] != '-')
        buffer_append(&name, "-", 1);
    AUTO_FREE char *whole = text_format("%zu:%s/%s/%s", strlen(key.cluster_id), key.cluster_id,
                                        key.policy ?: "", key.group);
    AUTO_FREE char *digest = ledger_digest(whole);
    buffer_printf(&name, "%s", digest);
    return buffer_take(&name);
}
