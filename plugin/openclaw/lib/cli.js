// `openclaw causeway …` runs the packaged command, and lends it the host's model.

import { spawn } from "node:child_process";
import { once } from "node:events";
import process from "node:process";
import { createInterface } from "node:readline";

import { packaged } from "./library.js";
import { askModel } from "./review.js";

/** @import { Duplex } from "node:stream" */
/** @import { OpenClawPluginApi } from "openclaw/plugin-sdk/plugin-entry" */
/** @import { Settings } from "./library.js" */

const DESCRIPTION = "Search, inspect and look after long-term memory";
const MODEL_FD = 3;

/**
 * Answers each line of JSON with another.
 * @param {OpenClawPluginApi} api
 * @param {Duplex} pipe
 * @param {AbortSignal} signal
 */
async function lendModel(api, pipe, signal) {
  for await (const line of createInterface({ input: pipe })) {
    pipe.write(`${JSON.stringify(await askModel(api, JSON.parse(line), signal))}\n`);
  }
}

/**
 * @param {OpenClawPluginApi} api
 * @param {string[]} args
 * @returns {Promise<number>} the exit code
 */
async function run(api, args) {
  const stateDir = api.runtime.state.resolveStateDir(process.env);
  // The command reads OpenClaw's configuration itself, and cannot look up the secrets that it refers to.
  const { embedding, review } = /** @type {Settings} */ (api.pluginConfig ?? {});
  const keys = Object.entries({ CAUSEWAY_EMBEDDING_KEY: embedding?.apiKey, CAUSEWAY_REVIEW_KEY: review?.apiKey });
  /** @type {Record<string, string | undefined>} */
  const secrets = {};
  for (const [name, value] of keys.filter(([, key]) => key)) {
    const { resolveConfiguredSecretInputString: lookUp } = await import("openclaw/plugin-sdk/secret-input-runtime");
    secrets[name] = (await lookUp({ config: api.config, env: process.env, value, path: name })).value;
  }
  const child = spawn(packaged(api, process.platform === "win32" ? "causeway.exe" : "causeway"), args, {
    stdio: ["inherit", "inherit", "inherit", "pipe"],
    env: { ...process.env, ...secrets, OPENCLAW_STATE_DIR: stateDir, CAUSEWAY_MODEL_FD: String(MODEL_FD) },
  });
  const exited = new AbortController();
  // A broken pipe means that the command has ended, which its exit code reports.
  const pipe = /** @type {Duplex} */ (child.stdio[MODEL_FD]).on("error", () => {});
  lendModel(api, pipe, exited.signal).catch(() => pipe.destroy());
  // A server such as `causeway ui` must not outlive this process.
  const stop = () => child.kill();
  process.once("exit", stop);
  const [code] = await once(child, "exit");
  process.off("exit", stop);
  exited.abort();
  return code ?? 1;
}

/** @param {OpenClawPluginApi} api */
export function registerCli(api) {
  api.registerCli(
    ({ program }) => {
      program
        .command("causeway")
        .description(DESCRIPTION)
        .argument("[arguments...]")
        .helpOption(false)
        .allowUnknownOption()
        .action(async (args) => {
          process.exitCode = await run(api, args);
        });
    },
    // Standard output is the command's alone: it may be an export, or MCP.
    { descriptors: [{ name: "causeway", description: DESCRIPTION, hasSubcommands: true, machineOutput: () => true }] },
  );
}
