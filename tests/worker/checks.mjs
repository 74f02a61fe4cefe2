// The store contract, and what can go wrong in a Durable Object's storage alone.
import assert from "node:assert/strict";
import { contract } from "../stores/contract.mjs";

const harmed = (harm, message) => async (store, id, storage) => {
  await store.commit(id, undefined, Uint8Array.of(1), [{ seq: 1 }]);
  await harm(storage);
  await assert.rejects(store.load(id), { code: "store_damaged", message });
  await assert.rejects(store.commit(id, undefined, Uint8Array.of(2), []), { code: "store_damaged" });
};

export const checks = {
  ...contract,
  "a missing state fails closed": harmed((storage) => storage.delete("curbline:run:state"), /state is missing/),
  "a value of the wrong type fails closed": harmed(
    (storage) => storage.put("curbline:run:state", null),
    /other than a state/,
  ),
  "a missing event fails closed": harmed(
    (storage) => storage.delete(`curbline:run:event:${"0".repeat(16)}`),
    /event 1/,
  ),

  async "a commit that fails halfway stores nothing"(store, id) {
    await assert.rejects(store.commit(id, undefined, Uint8Array.of(1), [{ seq: 1 }, { seq: 2n }]), /BigInt/);
    assert.equal(await store.load(id), undefined);
    assert.deepEqual(await store.events(id), []);
  },
};
