// The agent's tools, and Causeway's part in the host's own memory_search and memory_get.

/** @import { OpenClawPluginApi, OpenClawPluginToolContext } from "openclaw/plugin-sdk/plugin-entry" */
/** @import { Library } from "./library.js" */

/**
 * A tool acts for the turn that called it. Only the turn's context tells a heartbeat from a person.
 * @param {Library} library
 * @param {OpenClawPluginToolContext} tool
 */
function callerOf(library, tool) {
  const { agentId, sessionKey, sessionId, workspaceDir, activeProjectKeys, requesterSenderId: senderId } = tool;
  const turn = library.turnIn(tool);
  if (turn && (!senderId || senderId === turn.senderId)) return turn;
  const trigger = senderId || tool.senderIsOwner ? "user" : "unknown";
  const chat = { channel: tool.messageChannel, chatId: tool.nativeChannelId, senderId };
  return { agentId, sessionKey, sessionId, workspaceDir, activeProjectKeys, trigger, ...chat };
}

/**
 * @param {OpenClawPluginApi} api
 * @param {Library} library
 */
export function registerTools(api, library) {
  for (const { name, description, parameters, outputSchema } of library.tools()) {
    api.registerTool(
      (tool) => ({
        name,
        label: name,
        description,
        parameters,
        outputSchema,
        async execute(_callId, args) {
          const ctx = callerOf(library, tool);
          // It is judged by what the turn has read, so the news of that goes first.
          const { text } = await library.inOrder(ctx, () => library.call("tool", { name, arguments: args, ctx }));
          // In Code Mode the model's program gets only the details.
          return { content: [{ type: "text", text }], details: { text } };
        },
      }),
      { name },
    );
  }

  // The host names only the session, which all direct chats may share. Outside a turn nobody is known to be asking.
  api.registerMemoryCorpusSupplement({
    async search({ query, maxResults, agentId, agentSessionKey: sessionKey }) {
      const ctx = library.turnIn({ agentId, sessionKey });
      return ctx ? (await library.call("corpus_search", { query, maxResults, ctx })).results : [];
    },
    async get({ lookup, fromLine, lineCount, agentId, agentSessionKey: sessionKey }) {
      const ctx = library.turnIn({ agentId, sessionKey });
      return ctx ? (await library.call("corpus_get", { lookup, fromLine, lineCount, ctx })).result : null;
    },
  });
}
