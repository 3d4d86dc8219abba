/* Assertions and specs that the planner's tests share. */
#pragma once

#include "tests/support/unit.h"

#include "tests/support/scene.h"

#define STORAGE(fields) "storage: {claims: [{selector: {}}], " fields "}\n"
#define ADAPTIVE STORAGE("whenFull: DropUnread")
#define EVEN STORAGE("whenFull: DropUnread, strategy: Even")
#define KEEP STORAGE("whenFull: KeepUnread")
#define RULE(fields) "topics: [{match: ['*'], " fields "}]\n"

#define LIMIT(scene, topic) scene_value((scene), (topic), KEY_RETENTION_BYTES)

#define assert_between(value, low, high) \
    do { \
        double value_ = (double)(value); \
        if (!(value_ >= (double)(low) && value_ <= (double)(high))) \
            fail_msg("%s is %.0f, not from %.0f to %.0f", #value, value_, (double)(low), \
                     (double)(high)); \
    } while (0)
#define assert_exactly(value, expected) assert_between(value, expected, expected)
#define assert_near(value, expected) \
    assert_between(value, 0.98 * (double)(expected), 1.02 * (double)(expected))

#define assert_condition(scene, type, expected_status, expected_reason) \
    do { \
        assert_string_equal(reason_name(scene_condition((scene), (type))->reason), \
                            (expected_reason)); \
        assert_int_equal(scene_condition((scene), (type))->status, (expected_status)); \
    } while (0)
#define assert_held(scene, topic, reason) \
    assert_contains(reason_name(scene_topic((scene), (topic))->held.code), (reason))
#define assert_untouched(scene, topic) \
    assert_false(topic_plan_sets(scene_topic((scene), (topic))) || \
                 scene_topic((scene), (topic))->trims.count)
