/* Samples in Prometheus' text format. One thread builds a collection and hands it over whole; it
 * has no lock.
 *
 *     static const Metric USED = {"kafka_retention_used_bytes", METRIC_GAUGE, "Bytes in use."};
 *     metrics_add(metrics, &USED, (double)bytes, "volume", id, "claim", claim);
 */
#pragma once

#include <stdint.h>

#include "common/text.h"

#define METRICS_CONTENT_TYPE "text/plain; version=0.0.4; charset=utf-8"

typedef enum : uint8_t { METRIC_GAUGE, METRIC_COUNTER } MetricType;

/* A family, known by its address. It must outlive each collection that has a sample of it. */
typedef struct {
    const char *name;
    MetricType type;
    const char *help;
} Metric;

typedef struct Metrics Metrics;

Metrics *metrics_new(void);
void metrics_free(Metrics *metrics);
DEFINE_AUTO(Metrics, metrics_free)

/* Puts a label on every sample added from now on. */
void metrics_label_all(Metrics *metrics, const char *name, const char *value);

/* Adds a sample, with labels as pairs of a name and a value. A null value leaves the label out. The
 * caller adds each set of labels once. */
#define metrics_add(metrics, metric, value, ...) \
    metrics_add_labelled((metrics), (metric), (value), \
                         (const char *const[]){nullptr, ##__VA_ARGS__, nullptr} + 1)
void metrics_add_labelled(Metrics *metrics, const Metric *metric, double value,
                          const char *const *labels);

/* Copies the samples of `from`, which may be null, with the labels that they have. */
void metrics_merge(Metrics *into, const Metrics *from);
/* Appends the text. Each family is written once, in order of its first sample. */
void metrics_write(const Metrics *metrics, Buffer *text);
