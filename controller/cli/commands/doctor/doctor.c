#include "controller/cli/commands/doctor/doctor.h"

#include "controller/cli/screens/output.h"
#include "controller/cli/screens/view.h"

static const struct {
    const char *name, *mark;
    Style style;
} VERDICTS[] = {
    [VERDICT_OK] = {"OK", "ok", STYLE_GOOD},
    [VERDICT_SKIPPED] = {"Skipped", "--", STYLE_DIM},
    [VERDICT_WARNING] = {"Warning", "WARN", STYLE_WARN},
    [VERDICT_FAILED] = {"Failed", "FAIL", STYLE_BAD},
};

void doctor_note(Doctor *doctor, const char *check, Verdict verdict, const char *fix,
                 const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *message = text_vformat(format, arguments);
    va_end(arguments);
    fix = verdict >= VERDICT_WARNING ? fix : nullptr;
    doctor->failures += verdict == VERDICT_FAILED;
    json_array_append_new(doctor->findings, json_pack("{s:s,s:s,s:o,s:o*}", "check", check,
                                                      "verdict", VERDICTS[verdict].name, "message",
                                                      json_text(message), "fix", json_text(fix)));
    if (output_is_structured(doctor->call))
        return;
    progress_clear();
    Terminal terminal = terminal_open(stdout);
    AUTO_FREE char *lead = text_format("%-6s%-12s", VERDICTS[verdict].mark, check);
    terminal_paragraph(&terminal, VERDICTS[verdict].style, lead, "%s", message);
    if (fix)
        terminal_paragraph(&terminal, STYLE_BOLD, "             Fix: ", "%s", fix);
}

Deadline doctor_deadline(const Doctor *doctor) {
    progress_show("Checking");
    return deadline_after(call_duration_ms(doctor->call, "timeout"), nullptr);
}
