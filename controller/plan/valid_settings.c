#include "controller/plan/valid_settings.h"

void settings_make_valid(const Plan *, TopicPlan *) {
}
