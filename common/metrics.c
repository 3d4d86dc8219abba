#include "common/metrics.h"

#include <math.h>
#include <stdint.h>

/* Doubles hold every integer below this. */
constexpr double EXACT_INTEGER_LIMIT = 0x1p53;

typedef struct {
    const Metric *metric;
    Buffer lines; /* its samples, as they will be written */
} Family;

struct Metrics {
    VEC(Family) families;
    Buffer shared_labels;
};

Metrics *metrics_new(void) {
    return NEW(Metrics);
}

void metrics_free(Metrics *metrics) {
    if (!metrics)
        return;
    vec_foreach (family, &metrics->families)
        buffer_clear(&family->lines);
    vec_clear(&metrics->families);
    buffer_clear(&metrics->shared_labels);
    free(metrics);
}

static void append(Buffer *text, const char *more) {
    buffer_append(text, more, strlen(more));
}

/* Bytes that are not UTF-8 would fail the whole scrape, and replacing them could make two series
 * one. So they are spelled out, and so is a backslash that would look like such a spelling. */
static void append_escaped(Buffer *text, const char *value, const char *special) {
    size_t plain = 0;
    while (value[plain] >= ' ' && value[plain] <= '~' && value[plain] != '"' &&
           value[plain] != '\\')
        plain++;
    buffer_append(text, value, plain);
    value += plain;
    AUTO_FREE char *valid = *value ? text_valid_utf8(value, SIZE_MAX) : nullptr;
    for (size_t i = 0; value[i]; i++) {
        if (valid[i] != value[i] || text_starts_with(&value[i], "\\x"))
            buffer_printf(text, "\\\\x%02x", (unsigned char)value[i]);
        else if (strchr(special, value[i]))
            buffer_printf(text, "\\%c", value[i] == '\n' ? 'n' : value[i]);
        else
            buffer_append(text, &value[i], 1);
    }
}

/* Ends in a comma. */
static void append_label(Buffer *text, const char *name, const char *value) {
    if (!value)
        return;
    append(text, name);
    append(text, "=\"");
    append_escaped(text, value, "\\\n\"");
    append(text, "\",");
}

/* By hand, since printf would take most of the time that a large cluster's samples do. */
static void append_digits(Buffer *text, uint64_t number) {
    char digits[20];
    size_t first = sizeof(digits);
    do
        digits[--first] = (char)('0' + number % 10);
    while (number /= 10);
    buffer_append(text, &digits[first], sizeof(digits) - first);
}

static void append_value(Buffer *text, double value) {
    double thousandths = round(fabs(value) * 1000);
    if (isnan(value)) {
        append(text, "NaN");
    } else if (isinf(value)) {
        append(text, value > 0 ? "+Inf" : "-Inf");
    } else if (fabs(value) < EXACT_INTEGER_LIMIT && value == trunc(value)) {
        append(text, value < 0 ? "-" : "");
        append_digits(text, (uint64_t)fabs(value));
    } else if (value > 0 && thousandths < 1e15 && value == thousandths / 1000) {
        uint64_t rest = (uint64_t)thousandths;
        append_digits(text, rest / 1000);
        append(text, ".");
        for (rest %= 1000; rest; rest = rest % 100 * 10)
            append_digits(text, rest / 100);
    } else {
        buffer_printf(text, "%.15g", value);
    }
}

static Buffer *lines_of(Metrics *metrics, const Metric *metric) {
    for (size_t i = metrics->families.count; i-- > 0;)
        if (metrics->families.items[i].metric == metric)
            return &metrics->families.items[i].lines;
    return &vec_push(&metrics->families, {.metric = metric})->lines;
}

void metrics_label_all(Metrics *metrics, const char *name, const char *value) {
    append_label(&metrics->shared_labels, name, value);
}

void metrics_add_labelled(Metrics *metrics, const Metric *metric, double value,
                          const char *const *labels) {
    Buffer *lines = lines_of(metrics, metric);
    append(lines, metric->name);
    append(lines, "{");
    buffer_append(lines, metrics->shared_labels.data, metrics->shared_labels.length);
    for (; labels[0]; labels += 2)
        append_label(lines, labels[0], labels[1]);
    bool labelled = lines->data[--lines->length] == ',';
    append(lines, labelled ? "} " : " ");
    append_value(lines, value);
    append(lines, "\n");
}

void metrics_merge(Metrics *into, const Metrics *from) {
    if (!from)
        return;
    vec_foreach (family, &from->families)
        buffer_append(lines_of(into, family->metric), family->lines.data, family->lines.length);
}

void metrics_write(const Metrics *metrics, Buffer *text) {
    append(text, "");
    vec_foreach (family, &metrics->families) {
        const Metric *metric = family->metric;
        buffer_printf(text, "# HELP %s ", metric->name);
        append_escaped(text, metric->help, "\\\n");
        buffer_printf(text, "\n# TYPE %s %s\n", metric->name,
                      metric->type == METRIC_COUNTER ? "counter" : "gauge");
        buffer_append(text, family->lines.data, family->lines.length);
    }
}
