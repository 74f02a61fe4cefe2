import * as curbline from "curbline";
import { decision } from "./decision.mjs";
import { replay } from "./replayer.mjs";

export default {
  async fetch(request) {
    return Response.json(request.method === "POST" ? replay(curbline, await request.json()) : decision(curbline));
  },
};
