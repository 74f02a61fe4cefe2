// What a place must offer to hold runs for several writers.
//
// Blobs never merge, so a plain get and set would let one writer erase another's update. The
// expected blob itself is the version: it holds a revision, so the same bytes never come back.

import type { Event } from "../../generated/types.js";

/** A part of a run's log. */
export interface EventRange {
  /** Only events whose `seq` is greater. Absent: from the start. */
  after?: number | undefined;
  /** At most this many. Absent: all. */
  limit?: number | undefined;
}

/** Holds the state and the events of any number of runs. A store that cannot answer throws. */
export interface Store {
  /** The run's state. `undefined` only for a run of which the store holds no trace. */
  load(runId: string): Promise<Uint8Array | undefined>;
  /**
   * If the run's state is still `expected`, replaces it and appends `events`, both or neither.
   * Otherwise changes nothing and answers `false`.
   */
  commit(
    runId: string,
    expected: Uint8Array | undefined,
    state: Uint8Array,
    events: readonly Event[],
  ): Promise<boolean>;
  /** The run's events, oldest first. */
  events(runId: string, range?: EventRange): Promise<Event[]>;
}
