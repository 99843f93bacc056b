// Passes the host's events to the library. The host logs a handler that fails, and the turn goes on.

import { describe } from "./library.js";
import { finishOneShot } from "./review.js";

/** @import { OpenClawPluginApi } from "openclaw/plugin-sdk/plugin-entry" */
/** @import { Library, Settings } from "./library.js" */

/** How many of the user's latest messages are sent, with all that follows them. */
const TAIL_PROMPTS = 20;
const OBSERVED = /** @type {const} */ (["message_received", "after_tool_call", "subagent_spawned", "model_call_ended"]);
/** The host sets no limit of its own on `before_dispatch`. */
const DISPATCH_TIMEOUT_MS = 1000;
const DEFAULT_DEADLINE_MS = 1000;
/** The library keeps its deadline once it is open. A recovery or migration at opening must not hold the turn either. */
const OPENING_MS = 4000;

/**
 * @template {{ messages: unknown[] }} Event
 * @param {Event} event
 * @returns {Event}
 */
function withTail(event) {
  const messages = /** @type {({ role?: string } | null)[]} */ (event.messages);
  const prompts = messages.flatMap((message, index) => (message?.role === "user" ? [index] : []));
  return { ...event, messages: messages.slice(prompts.at(-TAIL_PROMPTS) ?? 0) };
}

/**
 * @param {OpenClawPluginApi} api
 * @param {Library} library
 */
export function registerHooks(api, library) {
  /** @type {(hook: string, event: object, ctx: object) => Promise<any>} */
  const send = (hook, event, ctx) => library.call("hook", { hook, event, ctx });

  const { anchor, tools } = /** @type {Settings} */ (api.pluginConfig ?? {});

  api.on(
    "before_prompt_build",
    async (event, ctx) => {
      library.beginTurn(ctx);
      const { prependContext } = await send("before_prompt_build", withTail(event), ctx);
      return { prependContext };
    },
    { timeoutMs: (anchor?.deadlineMs ?? DEFAULT_DEADLINE_MS) + OPENING_MS },
  );

  api.on("agent_end", async (event, ctx) => {
    library.endTurn(ctx);
    await send("agent_end", withTail(event), ctx);
    if (!library.isServing) await finishOneShot(api, library);
  });

  // Awaited, so that the library knows whether the chat is a group before its turn starts.
  api.on("before_dispatch", async (event, ctx) => void (await send("before_dispatch", event, ctx)), {
    timeoutMs: DISPATCH_TIMEOUT_MS,
  });
  for (const hook of OBSERVED) {
    api.on(hook, async (/** @type {object} */ event, /** @type {object} */ ctx) => void (await send(hook, event, ctx)));
  }

  if (tools?.deny?.length) {
    api.on("before_tool_call", (event, ctx) =>
      send("before_tool_call", event, ctx).catch((error) => ({
        block: true,
        blockReason: `Causeway cannot check its tools.deny list: ${describe(error)}`,
      })),
    );
  }
  if (tools?.shorten) {
    api.on("tool_result_persist", (event, ctx) => {
      const { message } = library.shorten({ hook: "tool_result_persist", event, ctx: { ...library.turnIn(ctx), ...ctx } });
      if (!message) return undefined;
      // Images went to the library without their bytes.
      const images = event.message.role === "toolResult" ? event.message.content.filter(isImage) : [];
      const content = message.content.map((/** @type {{ type: string }} */ block) => (isImage(block) ? images.shift() : block));
      return { message: { ...message, content } };
    });
  }
}

/** @param {{ type: string }} block */
const isImage = (block) => block.type === "image";
