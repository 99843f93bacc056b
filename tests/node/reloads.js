// Reloads, each with three registrations and a turn. Reports what the process holds along the way.

import assert from "node:assert/strict";
import fs from "node:fs";
import process from "node:process";
import { setTimeout as sleep } from "node:timers/promises";

import { register, report, settings } from "./host.js";

/** SQLite maps a database's shared memory once for each copy of SQLite that has it open. */
const mappings = () => fs.readFileSync("/proc/self/maps", "utf8").split("\n").filter((line) => line.endsWith(`${settings.path}-shm`));
const reloads = Number(process.argv[5]);

const resident = [];
for (let reload = 1; reload <= reloads; reload++) {
  const [full, discovery, another] = [await register(), await register(), await register()];
  full.service.start();
  await discovery.say(`The code of locker ${reload} is kept in drawer ${reload}.`);
  assert.match(await another.recall(`Where is the code of locker ${reload} kept?`), new RegExp(`drawer ${reload}\\b`));
  assert.equal(mappings().length, 1);
  await full.service.stop();
  // An engine that leaked would keep the brain open, and this would never end.
  for (let waited = 0; mappings().length > 0; waited++) {
    assert.ok(waited < 6000, `the brain is still open after reload ${reload}`);
    await sleep(10);
  }
  if (reload % Math.ceil(reloads / 5) === 0) {
    globalThis.gc?.();
    // Node never unloads a module, so its own heap grows with each copy of the loader.
    const { rss, heapTotal, heapUsed } = process.memoryUsage();
    resident.push({ reload, nativeMb: Math.round((rss - heapTotal) / 1e6), scriptMb: Math.round(heapUsed / 1e6) });
  }
}
report({ reloads, resident, threads: fs.readdirSync("/proc/self/task").length });
