/* A call is cut into tasks, one per partition, group or broker. Tasks for the same broker travel in
 * batches, and a Request says how to write a batch and read its answer. It does no I/O. */
#pragma once

#include "common/error.h"
#include "controller/kafka/protocol/codec.h"

/* The protocol's error codes that we act on, and below -1, our own. */
enum {
    CODE_PENDING = -100,
    CODE_REFUSED_HERE, /* failed on our side, in a way that another try would not change */
    CODE_DISCONNECTED,
    CODE_SILENT, /* the broker did not answer in time */
    CODE_UNKNOWN_SERVER_ERROR = -1,
    CODE_NONE = 0,
    CODE_OFFSET_OUT_OF_RANGE = 1,
    CODE_UNKNOWN_TOPIC_OR_PARTITION = 3,
    CODE_LEADER_NOT_AVAILABLE = 5,
    CODE_NOT_LEADER = 6,
    CODE_REQUEST_TIMED_OUT = 7,
    CODE_MESSAGE_TOO_LARGE = 10,
    CODE_METADATA_TOO_LARGE = 12,
    CODE_COORDINATOR_LOADING = 14,
    CODE_COORDINATOR_NOT_AVAILABLE = 15,
    CODE_NOT_COORDINATOR = 16,
    CODE_INVALID_TOPIC = 17,
    CODE_ILLEGAL_GENERATION = 22,
    CODE_INVALID_GROUP_ID = 24,
    CODE_UNKNOWN_MEMBER_ID = 25,
    CODE_REBALANCE_IN_PROGRESS = 27,
    CODE_INVALID_COMMIT_OFFSET_SIZE = 28,
    CODE_TOPIC_DENIED = 29,
    CODE_GROUP_DENIED = 30,
    CODE_CLUSTER_DENIED = 31,
    CODE_UNSUPPORTED_VERSION = 35,
    CODE_INVALID_CONFIG = 40,
    CODE_INVALID_REQUEST = 42,
    CODE_POLICY_VIOLATION = 44,
    CODE_GROUP_NOT_FOUND = 69,
    CODE_OFFSET_NOT_AVAILABLE = 78,
    CODE_UNSTABLE_COMMIT = 88,
    CODE_STALE_MEMBER_EPOCH = 113,
};

/* Describes a broker's error code. A denial names the ACL: `operation` on `resource`. `detail` is
 * the broker's own message, or null. */
void code_describe(int code, const char *operation, const char *resource, const char *detail,
                   Error *error);

typedef struct Node Node;

typedef struct {
    const char *name; /* a topic, a group, or "" */
    int32_t number;   /* a partition, a broker, or 0 */
    void *item;       /* where the question and the answer are */
    Error *error;
    int code;
    int repeat; /* how many tasks before it have the same name and number */
    Node *node;
} Task;
typedef VEC(Task) Tasks;

void task_fail(Task *task, int code, const Error *error);
/* For qsort: by name and number. */
int task_compare(const void *left, const void *right);

typedef struct Request Request;

typedef struct {
    const Request *request;
    int version;
    Task *tasks; /* by name and number, with no two alike */
    size_t count;
    const void *context;
} Batch;

#define batch_foreach(task, batch) \
    for (Task *task = (batch)->tasks; task < (batch)->tasks + (batch)->count; task++)

constexpr int16_t NEVER_FLEXIBLE = INT16_MAX;

struct Request {
    const char *name;
    const char *operation; /* as ACLs call it */
    int key, oldest, newest, flexible_since;
    size_t batch_limit; /* 0 for one task in each request */
    int batched_since;  /* the first version that takes several */
    bool writes;
    void (*encode)(Writer *writer, const Batch *batch);
    /* Starts after the throttle time, and finishes each task that it finds an answer for. */
    void (*decode)(WireReader *reader, const Batch *batch);
};

/* The unfinished task of that name and number, or null. */
Task *batch_find(const Batch *batch, const char *name, int32_t number);
/* Records the broker's code. Takes null. Returns whether there is a task and it succeeded. */
bool batch_finish(const Batch *batch, Task *task, int code, const char *detail);
/* Writes the array of topics, each with its array of partitions. `write_rest` adds what follows a
 * partition's number. */
void batch_write_partitions(Writer *writer, const Batch *batch,
                            void (*write_rest)(Writer *, const Task *));
/* Parses a response's body. Afterwards each task is finished: all have failed if it was malformed,
 * which gives false, and so has any that the broker left out. */
bool batch_decode(const Batch *batch, WireReader *reader);
