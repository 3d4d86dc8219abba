#include "controller/cli/screens/status.h"
#include "common/clock.h"
#include "common/signals.h"
#include "controller/cli/screens/output.h"

typedef struct {
    const Call *call;
    K8sClient *client;
    const char *ns;
    const Flag *stop; /* null unless it watches */
} Viewer;

static void print_structured(const Viewer *viewer, const ReportRequests *requests) {
    AUTO_JSON *items = json_array();
    vec_foreach (request, requests) {
        json_t *item = report_request_to_json(request);
        json_object_set_new(item, "status", status_to_json(&request->status));
        if (request->report.version)
            json_object_set_new(item, "report",
                                fields_write(FIGURES_FIELDS, &request->report, json_object()));
        json_array_append_new(items, item);
    }
    AUTO_JSON *list = json_pack("{s:O}", "items", items);
    if (viewer->stop && text_equal(call_text(viewer->call, "output"), "yaml"))
        puts("---");
    output_print(viewer->call, list);
}

static void print_screens(const Call *call, const ReportRequests *requests,
                          const Terminal *terminal) {
    vec_foreach (request, requests) {
        if (request > requests->items)
            terminal_end_line(terminal);
        status_screen_print(request, call, terminal);
    }
}

/* Drawn aside and cut to the terminal's height, so that the top, which matters most, stays. */
static void print_frame(const Call *call, const ReportRequests *requests) {
    Terminal terminal = terminal_open(stdout);
    AUTO_FREE char *frame = nullptr;
    size_t length = 0;
    Terminal aside = terminal;
    aside.stream = memory_check(open_memstream(&frame, &length));
    print_screens(call, requests, &aside);
    (void)fclose(aside.stream);
    size_t shown = 0;
    for (size_t row = 2; shown < length && row != terminal.rows; row++)
        shown += strcspn(frame + shown, "\n") + 1;
    terminal_clear_screen(&terminal);
    printf("%.*s", (int)shown, frame);
    if (shown < length)
        terminal_line(&terminal, STYLE_DIM, "... more in a taller window, or without --watch");
}

static bool show(const Viewer *viewer, Error *error) {
    const Call *call = viewer->call;
    SCOPED(report_requests_clear) ReportRequests requests = {0};
    if (!report_requests_find(&requests, viewer->client, viewer->ns, call_operand(call, 0),
                              deadline_never(viewer->stop), error) ||
        !report_requests_ask(&requests, call, viewer->client, nullptr, viewer->stop, error))
        return false;
    Terminal terminal = terminal_open(stdout);
    if (output_is_structured(call))
        print_structured(viewer, &requests);
    else if (viewer->stop)
        print_frame(call, &requests);
    else
        print_screens(call, &requests, &terminal);
    return true;
}

static bool watch(Viewer *viewer, Error *error) {
    viewer->stop = signals_catch();
    for (bool first = true; !flag_raised(viewer->stop); first = false) {
        AUTO_ERROR(cause);
        if (!show(viewer, &cause) && !flag_raised(viewer->stop)) {
            if (first)
                return error_copy(error, &cause);
            print_warning("the view is out of date: %s", cause.message);
        }
        if (fflush(stdout) || ferror(stdout))
            break;
        deadline_wait(deadline_after(call_duration_ms(viewer->call, "every"), viewer->stop),
                      nullptr);
    }
    return true;
}

static bool run(Call *call, Error *error) {
    if (call_duration_ms(call, "every") < SECOND_MS)
        return error_set(error, ERROR_INVALID, "--every: use 1s or more");
    AUTO(K8sConfig) *config = call_k8s_config(call, error);
    if (!config)
        return false;
    AUTO(K8sClient) *client = k8s_client_new(config);
    Viewer viewer = {call, client, call_namespace(call, config), nullptr};
    return call_bool(call, "watch") ? watch(&viewer, error) : show(&viewer, error);
}

const Command status_command = {
    .name = "status",
    .summary = "Show the disks, who is behind, and what happens next",
    .description =
        "It needs only a kubeconfig. If you may patch the policy, it asks the controller "
        "for fresh figures; otherwise it shows the last figures, with their age.",
    .operands = "[POLICY]",
    .most_operands = 1,
    .examples = EXAMPLES({"See what fills a disk", "status -n kafka"},
                         {"Follow every policy", "status -A --watch"}),
    .options = OPTIONS({"watch", 'w', OPTION_BOOL, .help = "Keep the view live, until Ctrl-C"},
                       {"every", .type = OPTION_DURATION, .fallback = "5s",
                        .help = "The pause between the views of --watch"},
                       {"long", .type = OPTION_BOOL,
                        .help = "Show every row of the report, and not only the first few"}),
    .shared = {&report_request_options, &output_options, &kubernetes_options,
               &all_namespaces_options},
    .run = run,
};
