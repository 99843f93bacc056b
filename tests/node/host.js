// As much of OpenClaw as the loader touches, so that a test can drive it in plain Node.

import fs from "node:fs";
import path from "node:path";
import process from "node:process";
import { pathToFileURL } from "node:url";

const [rootDir, stateDir, settingsJson] = process.argv.slice(2);

/** The plugin's settings. A change is seen at once, as after a reload. */
export const settings = JSON.parse(settingsJson);
export const OWNER = { agentId: "main", sessionKey: "agent:main:main", trigger: "user" };

/** Registers the plugin from a fresh copy of its modules, as OpenClaw does. */
export async function register() {
  const copy = fs.mkdtempSync(path.join(stateDir, "instance-"));
  for (const name of ["index.js", "package.json", "lib"]) {
    fs.cpSync(path.join(rootDir, name), path.join(copy, name), { recursive: true });
  }
  /** @type {Record<string, (event: object, ctx: object) => Promise<any>>} */
  const hooks = {};
  /** @type {{ start: () => void, stop: () => Promise<void> }[]} */
  const services = [];
  const ignore = () => {};
  const config = { plugins: { entries: { causeway: { config: settings } } } };
  const { default: plugin } = await import(pathToFileURL(path.join(copy, "index.js")).href);
  plugin.register({
    id: "causeway",
    registrationMode: "full",
    rootDir,
    config,
    pluginConfig: settings,
    logger: { info: ignore, warn: ignore, error: ignore },
    runtime: { config: { current: () => config }, state: { resolveStateDir: () => stateDir } },
    session: { controls: { registerControlUiDescriptor: ignore } },
    on: (/** @type {string} */ name, /** @type {typeof hooks.any} */ handler) => (hooks[name] = handler),
    registerService: services.push.bind(services),
    registerCli: ignore,
    registerCommand: ignore,
    registerContextEngine: ignore,
    registerHttpRoute: ignore,
    registerMemoryCorpusSupplement: ignore,
    registerTool: ignore,
  });
  return {
    service: services[0],
    /** @type {(prompt: string, ctx?: object) => Promise<string>} */
    recall: async (prompt, ctx = OWNER) => (await hooks.before_prompt_build({ prompt, messages: [] }, ctx))?.prependContext ?? "",
    /** @type {(text: string) => Promise<void>} */
    say: (text) => {
      const messages = [{ role: "user", content: text, timestamp: Date.now() }];
      return hooks.agent_end({ messages, success: true }, { ...OWNER, runId: text.slice(0, 100) });
    },
  };
}

/** @param {object} figures */
export function report(figures) {
  process.stdout.write(`${JSON.stringify(figures)}\n`);
}
