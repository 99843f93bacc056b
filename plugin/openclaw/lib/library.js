// The native library, and the one engine that all instances of the plugin share.

import path from "node:path";
import process from "node:process";
import { clearTimeout, setTimeout } from "node:timers";

/** @import { OpenClawPluginApi } from "openclaw/plugin-sdk/plugin-entry" */

/**
 * @typedef {object} Engine
 * @property {(method: string, request: string) => Promise<string>} call
 * @property {(request: string) => string} shorten
 * @property {() => Promise<void>} close
 *
 * @typedef {object} Native
 * @property {new (settings: string, surroundings: string) => Engine} Engine
 * @property {() => string} toolsJson
 * @property {() => string[]} [takeWarnings]
 * @property {() => void} quiesce
 *
 * @typedef {object} Context The fields of a hook's context that say who is talking.
 * @property {string} [runId]
 * @property {string} [agentId]
 * @property {string} [sessionKey]
 * @property {string} [sessionId]
 * @property {string} [senderId]
 *
 * @typedef {object} Shared
 * @property {Native} native
 * @property {{ engine: Engine, openedWith: string }} [open]
 * @property {boolean} isServing Whether a gateway runs the plugin's service in this process.
 * @property {Map<string, Context>} turns The running turns, by session.
 * @property {Map<string, { ctx: Context, prompt: string }>} announced The turns that are about to start.
 * @property {Map<string, { runId?: string, tokenBudget?: number }>} assembled Those whose history has its anchors back.
 * @property {Map<string, Promise<unknown>>} queues Each session's last call of those that must keep their order.
 *
 * @typedef {object} Settings The few that the loader needs itself.
 * @property {{ deadlineMs?: number }} [anchor]
 * @property {{ deny?: string[], shorten?: boolean }} [tools]
 * @property {{ apiKey?: unknown }} [embedding]
 * @property {{ apiKey?: unknown }} [review]
 */

/** OpenClaw loads a fresh copy of these modules for each registration. The copies share only `globalThis`. */
const SHARED = Symbol.for("causeway");
const globals = /** @type {{ [SHARED]?: Shared }} */ (globalThis);

const DEFAULT_DEADLINE_MS = 1000;
/** The library keeps its deadline once it is open. A recovery or migration at opening must not hold the turn either. */
const OPENING_MS = 4000;

/** @type {Partial<Record<NodeJS.Platform, string>>} */
const FILE_NAMES = { darwin: "libcauseway.dylib", win32: "causeway.dll" };

/**
 * A file of the installed package. `import.meta.url` would give this instance's copy, and two copies of
 * SQLite in one process can cancel each other's file locks.
 * @param {OpenClawPluginApi} api
 * @param {string} name
 */
export function packaged(api, name) {
  return path.join(api.rootDir ?? path.dirname(api.source), name);
}

/** @param {unknown} error */
export function describe(error) {
  return error instanceof Error ? error.message : String(error);
}

/** @param {unknown} request */
function encode(request) {
  return JSON.stringify(request, (_key, value) => {
    return value?.type === "image" && value.data ? { ...value, data: undefined } : value;
  });
}

/**
 * @param {string} file
 */
function load(file) {
  const module = { exports: /** @type {Native} */ ({}) };
  try {
    process.dlopen(module, file);
  } catch (cause) {
    const fix = `Install the package that is built for ${process.platform} on ${process.arch}.`;
    throw new Error(`Causeway's library cannot be loaded: ${describe(cause)}. ${fix}`, { cause });
  }
  const shared = { native: module.exports };
  process.once("exit", () => {
    void globals[SHARED]?.open?.engine.close();
    shared.native.quiesce();
  });
  return shared;
}

/** @param {Context} ctx */
const sessionOf = (ctx) => `${ctx.agentId} ${ctx.sessionKey}`;
/**
 * The context engine is not told the agent.
 * @param {Context} ctx
 */
const windowOf = (ctx) => `${ctx.sessionKey} ${ctx.sessionId}`;

export class Library {
  #api;
  /** @type {Shared} */
  #shared;

  /** @param {OpenClawPluginApi} api */
  constructor(api) {
    this.#api = api;
    const found = globals[SHARED] ?? load(packaged(api, FILE_NAMES[process.platform] ?? "libcauseway.so"));
    const fresh = { isServing: false, turns: new Map(), announced: new Map(), assembled: new Map(), queues: new Map() };
    // After an upgrade the gateway reloads these files at once, and keeps the library that it has until it restarts.
    this.#shared = globals[SHARED] = Object.assign(found, { ...fresh, ...found });
  }

  /**
   * The engine for the configuration of this moment. An instance's own `api.config` would be stale
   * after a reload, and would miss an owner who was named without one.
   */
  get #engine() {
    const { config, state } = this.#api.runtime;
    const { agents, commands, session, plugins } = config.current();
    const entry = plugins?.entries?.[this.#api.id];
    const settings = encode(entry?.config ?? {});
    const surroundings = encode({
      stateDir: state.resolveStateDir(process.env),
      config: { agents, commands, session, plugins: { entries: { causeway: { llm: entry?.llm } } } },
      resident: this.#shared.isServing,
    });
    const openedWith = settings + surroundings;
    if (this.#shared.open?.openedWith !== openedWith) {
      void this.close();
      this.#shared.open = { engine: new this.#shared.native.Engine(settings, surroundings), openedWith };
    }
    return this.#shared.open.engine;
  }

  /**
   * Calls a method, off the event loop.
   * @param {string} method
   * @param {object} [request]
   * @returns {Promise<any>}
   */
  async call(method, request = {}) {
    this.#passOnWarnings();
    return JSON.parse(await this.#engine.call(method, encode(request)).finally(() => this.#passOnWarnings()));
  }

  #passOnWarnings() {
    for (const warning of this.#shared.native.takeWarnings?.() ?? []) this.#api.logger.warn(warning);
  }

  /** The longest that a turn waits for one call. */
  get patienceMs() {
    const { anchor } = /** @type {Settings} */ (this.#api.pluginConfig ?? {});
    return (anchor?.deadlineMs ?? DEFAULT_DEADLINE_MS) + OPENING_MS;
  }

  /**
   * As `call`, where the host sets no limit of its own.
   * @param {string} method
   * @param {object} request
   * @returns {Promise<any>}
   */
  callInTime(method, request) {
    return new Promise((resolve, reject) => {
      const timer = setTimeout(() => reject(new Error("the brain is still opening")), this.patienceMs);
      void this.call(method, request).then(resolve, reject).finally(() => clearTimeout(timer));
    });
  }

  /**
   * Runs after what the session queued before. The host does not wait for its tool hooks, and calls run side by side.
   * @template T
   * @param {Context} ctx
   * @param {() => Promise<T>} work
   */
  inOrder(ctx, work) {
    const { queues } = this.#shared;
    const last = queues.get(sessionOf(ctx))?.then(work, work) ?? work();
    queues.set(sessionOf(ctx), last);
    return last.finally(() => queues.get(sessionOf(ctx)) === last && queues.delete(sessionOf(ctx)));
  }

  /**
   * The one call that cannot wait, because `tool_result_persist` cannot.
   * @param {object} request
   */
  shorten(request) {
    return JSON.parse(this.#engine.shorten(encode(request)));
  }

  /** @returns {{ name: string, description: string, parameters: any, outputSchema: any }[]} */
  tools() {
    return JSON.parse(this.#shared.native.toolsJson()).tools;
  }

  async close() {
    const { open } = this.#shared;
    this.#shared.open = undefined;
    await open?.engine.close();
    this.#passOnWarnings();
  }

  get isServing() {
    return this.#shared.isServing;
  }

  set isServing(isServing) {
    this.#shared.isServing = isServing;
  }

  /**
   * @param {Context} ctx
   * @param {string} prompt
   */
  announceTurn(ctx, prompt) {
    this.#shared.announced.set(windowOf(ctx), { ctx: JSON.parse(encode(ctx)), prompt });
  }

  /**
   * The context and own prompt of the turn that is starting with this one. It is given out once, so it never passes to the next sender.
   * @param {Context} session
   * @param {string} prompt
   */
  claimTurn(session, prompt) {
    const announced = this.#shared.announced.get(windowOf(session));
    this.#shared.announced.delete(windowOf(session));
    return announced && prompt.includes(announced.prompt) ? announced : undefined;
  }

  /**
   * @param {Context} ctx
   * @param {number} [tokenBudget]
   */
  noteAssembled(ctx, tokenBudget) {
    this.#shared.assembled.set(windowOf(ctx), { runId: ctx.runId, tokenBudget });
  }

  /**
   * @param {Context} ctx
   * @returns what was noted if the turn's history has its anchors back
   */
  beginTurn(ctx) {
    const { announced, assembled, turns } = this.#shared;
    const noted = assembled.get(windowOf(ctx));
    turns.set(sessionOf(ctx), JSON.parse(encode(ctx)));
    announced.delete(windowOf(ctx));
    assembled.delete(windowOf(ctx));
    return noted?.runId === ctx.runId ? noted : undefined;
  }

  /** @param {Context} ctx */
  endTurn(ctx) {
    if (this.turnIn(ctx)?.runId === ctx.runId) this.#shared.turns.delete(sessionOf(ctx));
  }

  /**
   * The context of the turn that a session is running. Sessions run one turn at a time.
   * @param {Context} ctx
   */
  turnIn(ctx) {
    return this.#shared.turns.get(sessionOf(ctx));
  }
}
