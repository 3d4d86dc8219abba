/* What the screens of status, explain and plan share. */
#pragma once

#include "controller/cli/options/command.h"
#include "controller/cli/screens/terminal.h"
#include "controller/model/figures.h"
#include "controller/model/plan.h"

/* For the user's own policy: the text at a path of keys, or "". */
#define WORDS(object, ...) (json_text_at((object), __VA_ARGS__) ?: "")

/* As arguments, with `absent` for a negative figure. */
#define BYTES_OR(bytes, absent) ((bytes) < 0 ? (absent) : QUANTITY_TEXT(bytes))
#define TIME_OR(time_ms, absent) ((time_ms) < 0 ? (absent) : ROUGH_TIME_TEXT(time_ms))
/* For estimates, which have no use for milliseconds. */
#define ROUGH_TIME_TEXT(time_ms) DURATION_TEXT((time_ms) / SECOND_MS * SECOND_MS)
#define PLURAL(count) ((count) == 1 ? "" : "s")

/* A blank line, and the heading. */
void view_heading(const Terminal *terminal, const char *heading);
/* In a paragraph that starts with its name and its status. */
void view_condition(const Terminal *terminal, const Condition *condition);
/* Its id, and its claim if it has one. The caller frees it. */
char *view_volume_name(const VolumeFigures *volume);
/* What lets a report's held topic go ahead, or null if its reason says so. The caller frees it. */
char *view_hold_fix(const char *program, const json_t *policy, const TopicFigures *topic);
/* The command that resumes this policy's topic, or with null the policy. The caller frees it. */
char *view_resume_command(const char *program, const json_t *policy, const char *topic);
