#include "controller/model/actions.h"

void results_clear(Results *results) {
    vec_foreach (result, results)
        error_clear(&result->error);
    vec_clear(results);
}

bool result_has_refusals(const Result *result) {
    return memchr(result->refused, true, sizeof(result->refused));
}

bool result_is_offset_failure(const Result *result) {
    return result->state == RESULT_FAILED && result->error.kind != ERROR_CANCELLED;
}

Results results_of_group(const Results *results, Result *first) {
    Results part = {.items = first};
    while (first && first + part.count < results->items + results->count &&
           text_equal(first[part.count].action->group, first->action->group))
        part.count++;
    return part;
}

Results results_of_kind(const Results *results, ActionKind kind) {
    Results part = {};
    vec_foreach (result, results)
        if (result->action->kind == kind && !part.count++)
            part.items = result;
    return part;
}
