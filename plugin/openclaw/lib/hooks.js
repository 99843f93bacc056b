// Passes the host's events to the library. The host logs a handler that fails, and the turn goes on.

import { outlineAndTail, tail } from "./history.js";
import { describe } from "./library.js";
import { finishOneShot } from "./review.js";

/** @import { OpenClawPluginApi } from "openclaw/plugin-sdk/plugin-entry" */
/** @import { Library, Settings } from "./library.js" */

const OBSERVED = /** @type {const} */ (["message_received", "subagent_spawned", "model_call_ended"]);
/** The host sets no limit of its own on `before_dispatch`. */
const DISPATCH_TIMEOUT_MS = 1000;
/** A model's provider or runtime that is a command, such as Claude CLI. */
const COMMAND_RUNTIME = /"[\w-]+-cli["/]/;

/**
 * @param {OpenClawPluginApi} api
 * @param {Library} library
 */
export function registerHooks(api, library) {
  /** @type {(hook: string, event: object, ctx: object) => Promise<any>} */
  const send = (hook, event, ctx) => library.call("hook", { hook, event, ctx });

  const { tools } = /** @type {Settings} */ (api.pluginConfig ?? {});

  api.on(
    "before_prompt_build",
    async (event, ctx) => {
      const assembled = library.beginTurn(ctx);
      const { prependContext, appendSystemContext } = await library.call("hook", {
        hook: "before_prompt_build",
        event: { ...event, messages: outlineAndTail(event.messages) },
        ctx: { contextTokenBudget: assembled?.tokenBudget, ...ctx },
        accepts: assembled ? ["appendSystemContext", "assemble"] : ["appendSystemContext"],
      });
      return { prependContext, appendSystemContext };
    },
    { timeoutMs: library.patienceMs },
  );

  api.on("agent_end", async (event, ctx) => {
    library.endTurn(ctx);
    await library.inOrder(ctx, () => send("agent_end", { ...event, messages: tail(event.messages) }, ctx));
    if (!library.isServing) await finishOneShot(api, library);
  });

  // Awaited, so that the library knows whether the chat is a group before its turn starts.
  api.on("before_dispatch", async (event, ctx) => void (await send("before_dispatch", event, ctx)), {
    timeoutMs: DISPATCH_TIMEOUT_MS,
  });
  for (const hook of OBSERVED) {
    api.on(hook, async (/** @type {object} */ event, /** @type {object} */ ctx) => void (await send(hook, event, ctx)));
  }
  api.on("after_tool_call", async (event, ctx) => void (await library.inOrder(ctx, () => send("after_tool_call", event, ctx))));

  if (tools?.deny?.length) {
    api.on("before_tool_call", (event, ctx) =>
      send("before_tool_call", event, ctx).catch((error) => ({
        block: true,
        blockReason: `Causeway cannot check its tools.deny list: ${describe(error)}`,
      })),
    );
  } else if (COMMAND_RUNTIME.test(JSON.stringify([api.config.agents, api.config.models]))) {
    // Only this hook tells that such a runtime reads the web. Elsewhere it would only slow each call.
    api.on("before_tool_call", (event, ctx) => send("before_tool_call", event, ctx).catch(() => undefined));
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
