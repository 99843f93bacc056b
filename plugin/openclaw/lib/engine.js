// The context engine. It puts earlier anchors back where the model saw them, so that the provider's cache of the
// history is hit. It stores nothing itself, and leaves compaction to the host.

import { outline } from "./history.js";
import { describe } from "./library.js";

/** @import { OpenClawPluginApi } from "openclaw/plugin-sdk/plugin-entry" */
/** @import { Context, Library } from "./library.js" */

/**
 * @typedef {{ type: string, text?: string }} Block
 * @typedef {{ content: string | Block[], timestamp?: number, idempotencyKey?: string }} Prompt
 * @typedef {{ index: number, prefixes: string[], parted: number[] }} Restoration
 */

const BUILT_IN_RUNNER = "openclaw-embedded";

/**
 * One of the user's messages as the model first saw it, which may have been several.
 * @param {Prompt} message
 * @param {Restoration} restoration
 * @returns {Prompt[]}
 */
function restored(message, { prefixes, parted }) {
  if (typeof message.content === "string") return [{ ...message, content: prefixes[0] + message.content }];
  const waiting = [...prefixes];
  const blocks = message.content.map((block) => (block.type === "text" ? { ...block, text: `${waiting.shift()}${block.text}` } : block));
  // Media that came with no words.
  blocks.unshift(...waiting.map((text) => ({ type: "text", text })));
  const earlier = parted.map((timestamp, at) => ({ ...message, content: [blocks[at]], timestamp, idempotencyKey: undefined }));
  return [...earlier, { ...message, content: blocks.slice(parted.length) }];
}

/**
 * @param {OpenClawPluginApi} api
 * @param {Library} library
 */
export function registerEngine(api, library) {
  // `assemble` is told only the session, which senders can share. This is the one hook before it that says who is talking.
  api.on("before_model_resolve", (event, ctx) => library.announceTurn(ctx, event.prompt));

  // The host makes an engine for each turn, and keeps it for that turn's retries.
  api.registerContextEngine(api.id, () => {
    /** @type {{ ctx: Context, prompt: string } | undefined} */
    let turn;
    return {
      info: {
        id: api.id,
        name: "Causeway",
        ownsCompaction: false,
        transcriptSemantics: { currentTurnFence: "before-current-turn-entry-v1", turnAdvancementIdempotency: "atomic-idempotent-v1" },
      },
      ingest: () => Promise.resolve({ ingested: false }),
      commitTurn: () => Promise.resolve({ status: "committed" }),
      compact: async (request) => (await import("openclaw/plugin-sdk/core")).delegateCompactionToRuntime(request),

      async assemble({ messages, prompt = "", runtimeSettings, tokenBudget, ...session }) {
        // With no estimate of ours, the host measures the history itself, as it does with its own engine.
        const unchanged = { messages, estimatedTokens: 0 };
        if (runtimeSettings?.executionHost.id !== BUILT_IN_RUNNER) {
          // Codex keeps its anchors in its own thread. Without this it would paste the whole history into each prompt.
          return { ...unchanged, contextProjection: { mode: "thread_bootstrap", epoch: api.id } };
        }
        turn = library.claimTurn(session, prompt) ?? turn;
        if (!turn) return unchanged;
        try {
          // The prompt given here may start with an unanswered one, which would hide where the turn's own is from.
          const request = { hook: "assemble", event: { prompt: turn.prompt, messages: outline(messages) }, ctx: turn.ctx };
          /** @type {{ restore?: Restoration[] }} */
          const { restore } = await library.callInTime("hook", request);
          if (!restore) return unchanged;
          const changes = new Map(restore.map((restoration) => [restoration.index, restoration]));
          const assembled = messages.flatMap((message, index) => {
            const change = changes.get(index);
            return change ? /** @type {typeof messages} */ (restored(/** @type {Prompt} */ (message), change)) : [message];
          });
          library.noteAssembled(turn.ctx, tokenBudget);
          return { ...unchanged, messages: assembled };
        } catch (error) {
          // The host would set an engine that throws aside until its next start.
          api.logger.warn(`causeway: earlier recall is left out of this turn: ${describe(error)}`);
          return unchanged;
        }
      },
    };
  });
}
