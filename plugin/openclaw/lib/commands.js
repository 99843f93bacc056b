// Slash commands.

import { describe } from "./library.js";

/** @import { OpenClawPluginApi, PluginCommandContext } from "openclaw/plugin-sdk/plugin-entry" */
/** @import { Library } from "./library.js" */

const COMMANDS = {
  remember: "Keep something in long-term memory",
  recall: "Search long-term memory",
  forget: "Erase something from long-term memory",
  why: "Explain why something happened",
  memory: "See what is remembered and what changed, put it right, or pause memory",
};

const SHARED_CHAT = /(?:^|:)(?:group|channel|chat|room):(.+)/;

/**
 * Commands come with addresses in place of a chat id, and channels differ in which of them names the chat.
 * `to` can be the agent's own number, so it counts only where it is marked as a chat.
 * @param {PluginCommandContext} command
 */
function chatOf({ channel, sessionKey, from, to }) {
  const shared = [sessionKey, from, to].map((address) => address?.match(SHARED_CHAT)?.[1]).find(Boolean);
  return shared ?? (from?.startsWith(`${channel}:`) ? from.slice(channel.length + 1) : from);
}

/**
 * @param {OpenClawPluginApi} api
 * @param {Library} library
 */
export function registerCommands(api, library) {
  for (const [name, description] of Object.entries(COMMANDS)) {
    api.registerCommand({
      name,
      description,
      acceptsArgs: true,
      async handler(command) {
        const { agentId, sessionKey, sessionId, channel, accountId, senderId, args = "" } = command;
        const ctx = { agentId, sessionKey, sessionId, channel, accountId, senderId, chatId: chatOf(command), trigger: "user" };
        try {
          return await library.call("command", { name, args, ctx });
        } catch (error) {
          // The host would say only that the command failed.
          return { text: `Causeway: ${describe(error)}`, isError: true };
        }
      },
    });
  }
}
