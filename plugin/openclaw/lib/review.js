// Lends the host's model to the library, which decides what is due and what to make of the reply.

import process from "node:process";
import { setTimeout as sleep } from "node:timers/promises";

import { describe } from "./library.js";

/** @import { OpenClawPluginApi } from "openclaw/plugin-sdk/plugin-entry" */
/** @import { Library } from "./library.js" */

/**
 * @typedef {object} Question
 * @property {string} system
 * @property {string} prompt
 * @property {number} maxTokens
 * @property {number} timeoutSeconds
 * @property {string} [model] The one that the user has named.
 * @property {string} [agentId] The agent whose model is to answer, where the host would ask another's.
 * @property {string} [utilityModel] That agent's cheap model.
 */

const POLL_MS = Number(process.env.CAUSEWAY_REVIEW_POLL_MS) || 15_000;
/** The first that the model has is used. */
const LEAST_REASONING = /** @type {const} */ (["off", "minimal", "low", undefined]);
/** The host waits 30 seconds for `agent_end`, and a one-shot run then exits. */
const ONE_SHOT = { settleMs: 3000, reviewMs: 22_000 };

/**
 * The host names the step that failed, and the provider's own words are among the causes.
 * @param {unknown} error
 * @returns {string}
 */
function withCauses(error) {
  return error instanceof Error && error.cause ? `${error.message} ${withCauses(error.cause)}` : describe(error);
}

/**
 * Asks through the agent's own runtime, which is the only way to a Claude CLI or Codex log-in.
 * @param {OpenClawPluginApi} api
 * @param {Question} question
 * @param {AbortSignal} signal
 * @returns {Promise<{ reply: string, tokens?: number } | { error: string }>}
 */
async function complete(api, { system, prompt, maxTokens, timeoutSeconds, model, agentId }, signal) {
  let error = "";
  for (const reasoning of LEAST_REASONING) {
    try {
      const { text, usage } = await api.runtime.llm.complete({
        systemPrompt: system,
        messages: [{ role: "user", content: prompt }],
        execution: { mode: "isolated-agent-runtime", timeoutMs: timeoutSeconds * 1000 },
        purpose: "causeway.review",
        agentId,
        maxTokens,
        model,
        reasoning,
        signal,
      });
      const parts = [usage.inputTokens, usage.outputTokens, usage.cacheReadTokens, usage.cacheWriteTokens];
      return { reply: text, tokens: usage.totalTokens || parts.reduce((sum = 0, part = 0) => sum + part) || undefined };
    } catch (thrown) {
      error = withCauses(thrown);
      // The model thought until its room ran out.
      if (/returned empty output/.test(error)) return { reply: "", tokens: maxTokens };
      // The host refuses a level before it sends anything.
      if (!/Thinking level .* is not supported/.test(error)) break;
    }
  }
  return { error };
}

/**
 * @param {OpenClawPluginApi} api
 * @param {Question} question
 * @param {AbortSignal} cancel
 */
export async function askModel(api, question, cancel) {
  const signal = AbortSignal.any([cancel, AbortSignal.timeout(question.timeoutSeconds * 1000)]);
  const answer = await complete(api, { ...question, model: question.model ?? question.utilityModel }, signal);
  // As the host does for its own errands, since the utility model may have no log-in.
  return "error" in answer && question.utilityModel && !signal.aborted ? complete(api, question, signal) : answer;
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
