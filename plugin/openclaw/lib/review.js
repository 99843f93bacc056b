// Lends the host's model to the library, which decides what is due and what to make of the reply.

import { setTimeout as sleep } from "node:timers/promises";

import { describe } from "./library.js";

/** @import { OpenClawPluginApi } from "openclaw/plugin-sdk/plugin-entry" */
/** @import { Library, Settings } from "./library.js" */

/** @typedef {{ system: string, prompt: string, maxTokens: number, model?: string | null }} Question */

const POLL_MS = 15_000;
const DEFAULT_TIMEOUT_SECONDS = 120;
/** The host waits 30 seconds for `agent_end`, and a one-shot run then exits. */
const ONE_SHOT = { settleMs: 3000, reviewMs: 22_000 };

/**
 * @param {OpenClawPluginApi} api
 * @param {Question} question
 * @param {AbortSignal} [cancel]
 * @returns {Promise<{ reply: string, tokens?: number } | { error: string }>}
 */
export async function askModel(api, { system, prompt, maxTokens, model }, cancel) {
  const { review } = /** @type {Settings} */ (api.pluginConfig ?? {});
  const timeout = AbortSignal.timeout((review?.timeoutSeconds ?? DEFAULT_TIMEOUT_SECONDS) * 1000);
  const signal = cancel ? AbortSignal.any([cancel, timeout]) : timeout;
  try {
    const { text, usage, stopReason, ...answerer } = await api.runtime.llm.complete({
      systemPrompt: system,
      messages: [{ role: "user", content: prompt }],
      maxTokens,
      model: model ?? undefined,
      purpose: "causeway.review",
      signal,
    });
    // A refusal such as HTTP 429 is not thrown, and the host does not pass on its cause.
    const name = `${answerer.provider}/${answerer.model}`;
    if (stopReason === "error") return { error: `${name} answered with an error` };
    if (stopReason === "aborted") return { error: `${name} did not answer in time` };
    return { reply: text, tokens: usage.totalTokens || undefined };
  } catch (error) {
    return { error: describe(error) };
  }
}

/**
 * Does the jobs that are due.
 * @param {OpenClawPluginApi} api
 * @param {Library} library
 * @param {AbortSignal} signal
 */
async function doDueJobs(api, library, signal) {
  while (!signal.aborted) {
    const { job } = await library.call("review_lease", { urgent: !library.isServing });
    if (!job) return;
    const answer = await askModel(api, job, signal);
    await library.call("review_submit", { job: job.id, ...answer });
    if ("error" in answer) return;
  }
}

/**
 * Without a gateway there is no background, and the host's model answers only until `agent_end` returns.
 * @param {OpenClawPluginApi} api
 * @param {Library} library
 */
export async function finishOneShot(api, library) {
  await library.call("settle", { timeoutMs: ONE_SHOT.settleMs });
  await doDueJobs(api, library, AbortSignal.timeout(ONE_SHOT.reviewMs));
}

/**
 * @param {OpenClawPluginApi} api
 * @param {Library} library
 * @param {AbortSignal} signal
 */
async function serve(api, library, signal) {
  let lastFailure = "";
  /** @param {Promise<unknown>} work */
  const attempt = async (work) => {
    const failure = await work.then(() => "", describe);
    if (failure && failure !== lastFailure) api.logger.warn(`causeway: ${failure}`);
    lastFailure = failure;
  };
  // Opens the brain and loads the embedder ahead of the first turn. The host's model is not ready this early.
  await attempt(library.call("settle", { timeoutMs: 0 }));
  while (await sleep(POLL_MS, true, { signal, ref: false }).catch(() => false)) {
    await attempt(doDueJobs(api, library, signal));
  }
}

/**
 * @param {OpenClawPluginApi} api
 * @param {Library} library
 */
export function registerService(api, library) {
  /** @type {{ stopper: AbortController, serving: Promise<void> } | undefined} */
  let running;
  api.registerService({
    id: "causeway",
    start() {
      library.isServing = true;
      const stopper = new AbortController();
      running = { stopper, serving: serve(api, library, stopper.signal) };
    },
    async stop() {
      running?.stopper.abort();
      await running?.serving;
      running = undefined;
      library.isServing = false;
      // Nothing else would stop the library's threads when the plugin is disabled.
      await library.close();
    },
  });
}
