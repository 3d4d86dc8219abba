/* What the screens of status, explain and plan share. They draw from reconcile/report.h's JSON. */
#pragma once

#include "controller/cli/options/command.h"
#include "controller/cli/screens/terminal.h"
#include "controller/model/plan.h"

/* The number at a path of keys, or UNKNOWN; and the same with 0 for one that is absent. */
#define FIGURE(object, ...) json_integer_or(json_at((object), __VA_ARGS__), UNKNOWN)
#define AMOUNT(object, ...) json_integer_or(json_at((object), __VA_ARGS__), 0)
/* The text at a path of keys, or "". */
#define WORDS(object, ...) (json_text_at((object), __VA_ARGS__) ?: "")
#define IS_SET(object, ...) json_is_true(json_at((object), __VA_ARGS__))

/* As arguments, with `absent` for a negative figure. */
#define BYTES_OR(bytes, absent) ((bytes) < 0 ? (absent) : QUANTITY_TEXT(bytes))
#define TIME_OR(time_ms, absent) ((time_ms) < 0 ? (absent) : ROUGH_TIME_TEXT(time_ms))
/* For estimates, which have no use for milliseconds. */
#define ROUGH_TIME_TEXT(time_ms) DURATION_TEXT((time_ms) / SECOND_MS * SECOND_MS)
#define PLURAL(count) ((count) == 1 ? "" : "s")

/* The item of a list whose `key` is `value`, or null. */
const json_t *view_find(const json_t *list, const char *key, const char *value);
/* The items from the largest `key` down. The caller owns the array. */
json_t *view_largest_first(const json_t *list, const char *key);

/* A blank line, and the heading. */
void view_heading(const Terminal *terminal, const char *heading);
/* One of `conditions`, in a paragraph that starts with its name and its status. */
void view_condition(const Terminal *terminal, const json_t *condition);
/* Its id, and its claim if it has one. The caller frees it. */
char *view_volume_name(const json_t *volume);
/* What lets a report's held topic go ahead, or null if its reason says so. The caller frees it. */
char *view_hold_fix(const char *program, const json_t *policy, const json_t *topic);
/* The command that resumes this policy's topic, or with null the policy. The caller frees it. */
char *view_resume_command(const char *program, const json_t *policy, const char *topic);
