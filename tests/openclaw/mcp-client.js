// Starts `causeway mcp`, makes some tool calls through the official SDK, and prints what came back.
// Usage: node mcp-client.js CALLS_JSON PROGRAM STATE_DIR

import process from "node:process";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

const [callsJson, command, stateDir] = process.argv.slice(2);
/** @type {{name: string, arguments?: Record<string, unknown>}[]} */
const calls = JSON.parse(callsJson);

const client = new Client({ name: "causeway-tests", version: "1.0.0" });
await client.connect(new StdioClientTransport({ command, args: ["mcp"], env: { OPENCLAW_STATE_DIR: stateDir } }));
const { tools } = await client.listTools();
const results = [];
for (const call of calls) results.push(await client.callTool(call));
process.stdout.write(JSON.stringify({ server: client.getServerVersion(), tools, results }));
await client.close();
