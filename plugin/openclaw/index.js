// Connects OpenClaw to the Causeway library. All that concerns memory is decided in the library.

import { registerCli } from "./lib/cli.js";
import { registerCommands } from "./lib/commands.js";
import { registerEngine } from "./lib/engine.js";
import { registerHooks } from "./lib/hooks.js";
import { registerInspector } from "./lib/inspector.js";
import { Library } from "./lib/library.js";
import { registerService } from "./lib/review.js";
import { registerTools } from "./lib/tools.js";

/** @type {import("openclaw/plugin-sdk/plugin-entry").OpenClawPluginDefinition} */
export default {
  id: "causeway",
  name: "Causeway",
  description: "Long-term causal memory",

  register(api) {
    registerCli(api);
    // These two modes come without a runtime.
    if (api.registrationMode === "cli-metadata" || api.registrationMode === "setup-only") return;

    // Turns and tools can run on any instance, so each one registers everything. Nothing opens until it is used.
    const library = new Library(api);
    registerHooks(api, library);
    registerEngine(api, library);
    registerTools(api, library);
    registerCommands(api, library);
    registerInspector(api, library);
    registerService(api, library);
  },
};
