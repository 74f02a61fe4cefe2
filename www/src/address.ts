// What a link holds: an example's name and a policy, after the `#`, which a browser never sends.
// Nothing here takes a run, so no log can reach a URL.

import { STORIES, type Story } from "./stories.js";

/** A link from another version, or a damaged one, falls back to the first example. */
export function readAddress(): { story: Story; policy: string } {
  const fields = new URLSearchParams(location.hash.slice(1));
  const story = STORIES.find(({ id }) => id === fields.get("story")) ?? STORIES[0];
  return { story, policy: fields.get("policy") ?? story.policy };
}

export function addressOf(story: Story | undefined, policy: string | undefined): string {
  const fields = new URLSearchParams();
  if (story) fields.set("story", story.id);
  if (policy !== undefined && policy !== story?.policy) fields.set("policy", policy);
  const url = new URL(location.href);
  url.hash = fields.toString();
  return url.href;
}

let pending: ReturnType<typeof setTimeout> | undefined;

/** A little later, since browsers cap how often a page may change its address. */
export function keepAddress(address: string): void {
  clearTimeout(pending);
  const seen = location.href;
  pending = setTimeout(() => location.href === seen && history.replaceState(null, "", address), 200);
}
