/*
 * A small host: it captures a turn, restarts, and asks what to put before a new prompt.
 *
 *   cc examples/c/host.c -Iinclude -Ldist/causeway -lcauseway -Wl,-rpath,"$PWD/dist/causeway" -o host
 *   ./host '{"path": "example/brain.db"}'
 */
#include <stdio.h>
#include <stdlib.h>

#include "causeway.h"

static const char TURN[] =
    "{\"ctx\": {\"agentId\": \"main\", \"sessionKey\": \"agent:main:monday\", \"trigger\": \"user\"},"
    " \"now\": \"2026-03-02T09:00:05Z\","
    " \"event\": {\"messages\": ["
    "  {\"role\": \"user\", \"timestamp\": 1772442000000,"
    "   \"content\": \"We moved the launch to April because the payment audit is late.\"},"
    "  {\"role\": \"assistant\", \"timestamp\": 1772442005000, \"stopReason\": \"stop\","
    "   \"content\": [{\"type\": \"text\", \"text\": \"Understood.\"}]}]}}";

static const char PROMPT[] =
    "{\"ctx\": {\"agentId\": \"main\", \"sessionKey\": \"agent:main:friday\", \"trigger\": \"user\"},"
    " \"now\": \"2026-03-06T16:00:00Z\","
    " \"event\": {\"prompt\": \"Why did we move the launch?\", \"messages\": []}}";

/* Prints a reply and frees it. Returns whether the call succeeded. */
static int report(const char *step, int32_t status, char **reply) {
    fprintf(status == CAUSEWAY_OK ? stdout : stderr, "%s: %s\n", step, *reply);
    causeway_string_free(*reply);
    return status == CAUSEWAY_OK;
}

static int remember(const char *config) {
    causeway_brain *brain;
    char *reply;
    int ok = report("open", causeway_open(config, &brain, &reply), &reply) &&
             report("agent_end", causeway_agent_end(brain, TURN, &reply), &reply) &&
             report("settle", causeway_call(brain, "settle", "{}", &reply), &reply);
    causeway_close(brain);
    return ok;
}

static int recall(const char *config) {
    causeway_brain *brain;
    char *reply;
    int ok = report("open", causeway_open(config, &brain, &reply), &reply) &&
             report("before_prompt_build", causeway_before_prompt_build(brain, PROMPT, &reply), &reply);
    causeway_close(brain);
    return ok;
}

int main(int argc, char **argv) {
    if (argc != 2) {
        fprintf(stderr, "usage: %s CONFIG_JSON\n", argv[0]);
        return EXIT_FAILURE;
    }
    if (causeway_abi_version() != CAUSEWAY_ABI_VERSION) {
        fprintf(stderr, "the library's ABI is not the header's\n");
        return EXIT_FAILURE;
    }
    return remember(argv[1]) && recall(argv[1]) ? EXIT_SUCCESS : EXIT_FAILURE;
}
