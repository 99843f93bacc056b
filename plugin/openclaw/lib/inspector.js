// The inspector, behind the gateway's authentication and as a tab of the Control UI.

import { text } from "node:stream/consumers";
import { URL } from "node:url";

import { describe } from "./library.js";

/** @import { OpenClawPluginApi } from "openclaw/plugin-sdk/plugin-entry" */
/** @import { Library } from "./library.js" */

const ROUTE = "/plugins/causeway";

/**
 * @param {OpenClawPluginApi} api
 * @param {Library} library
 */
export function registerInspector(api, library) {
  api.registerHttpRoute({
    path: ROUTE,
    match: "prefix",
    auth: "gateway",
    async handler(request, response) {
      const { pathname, search } = new URL(request.url ?? ROUTE, "http://gateway");
      try {
        const asked = { method: request.method, path: pathname, query: search.slice(1), body: await text(request) };
        const { status, headers, body } = await library.call("http", asked);
        response.writeHead(status, headers).end(body);
      } catch (error) {
        response.writeHead(503, { "content-type": "text/plain; charset=utf-8" }).end(`Causeway: ${describe(error)}`);
      }
    },
  });

  api.session.controls.registerControlUiDescriptor({
    surface: "tab",
    id: "causeway",
    label: "Causeway",
    description: "What is remembered, and why.",
    icon: "brain",
    group: "agent",
    path: `${ROUTE}/`,
    requiredScopes: ["operator.admin"],
  });
}
