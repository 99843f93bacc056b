// A file is where the brain's folder should be. The owner hears of it once, and memory returns when it is gone.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";

import { OWNER, register, settings } from "./host.js";

const obstacle = path.dirname(settings.path);
fs.writeFileSync(obstacle, "");
const { recall, say } = await register();
const namesIt = (/** @type {Error} */ error) => error.message.includes(obstacle);

await assert.rejects(recall("Hello", { ...OWNER, channel: "telegram", chatId: "222", senderId: "222" }), namesIt);
await assert.rejects(recall("Hello", { ...OWNER, trigger: "heartbeat" }), namesIt);
const notice = await recall("Hello");
assert.ok(notice.startsWith("<causeway-notice>") && notice.includes(obstacle), notice);
await assert.rejects(recall("Hello again"), namesIt);

fs.rmSync(obstacle);
await say("My bicycle is a green Brompton.");
assert.match(await recall("What is my bicycle?"), /green Brompton/);
