import assert from "node:assert/strict";
import { test } from "node:test";
import { collectGarbage, failure, flipped, loadWatched, memoryStore, pattern, provisioned } from "./support.js";

const { file, tables } = await provisioned("spnbox-8");
const { tables: server } = await loadWatched(file, { mirror: true });
const counter = (message) => Buffer.from(message).readUInt32LE();
const payload = pattern(20);

async function newStore() {
  const store = memoryStore();
  await tables.provision(store);
  store.writes = 0;
  return store;
}

async function fromServer(count) {
  const sender = server.sender(await newStore(), { reserve: count });
  return Promise.all(Array.from({ length: count }, () => sender.seal(payload)));
}

test("a reading takes 36 bytes, and only the server opens it", async () => {
  const message = await tables.sender(await newStore()).seal(payload, { associatedData: "meter" });
  assert.equal(message.length, 36);
  await assert.rejects(
    tables.receiver(await newStore()).open(message, { associatedData: "meter" }),
    failure("refused"),
  );
  const receiver = server.receiver(await newStore());
  await assert.rejects(receiver.open(message), failure("refused", "UnauthenticMessage"));
  assert.deepEqual(await receiver.open(message, { associatedData: "meter" }), payload);
});

test("damage is refused, and changes nothing", async () => {
  const [[message], store] = [await fromServer(1), await newStore()];
  const receiver = tables.receiver(store);
  for (let i = 0; i < message.length; i++) {
    for (const bytes of [flipped(message, i), message.subarray(0, i)])
      await assert.rejects(receiver.open(bytes), failure("refused"));
  }
  await assert.rejects(receiver.open(pattern(1 << 20)), failure("refused", "MessageLength"));
  await assert.rejects(tables.sender(store).seal(pattern(1025)), failure("wrong-use", "PayloadTooLong"));
  assert.equal(store.writes, 0);
  assert.deepEqual(await receiver.open(message), payload);
});

test("nothing is released before its record is durable", async () => {
  const [message] = await fromServer(1);
  for (const step of [(store) => tables.sender(store).seal(payload), (store) => tables.receiver(store).open(message)]) {
    const [store, events] = [await newStore(), []];
    const replace = async (...values) => {
      await new Promise((resolve) => setTimeout(resolve, 20));
      events.push("durable");
      return store.replace(...values);
    };
    await step({ load: store.load, replace });
    events.push("released");
    assert.deepEqual(events, ["durable", "released"]);
  }
});

test("racing senders share no counter, and racing receivers no message", async () => {
  const [store, messages] = [await newStore(), await fromServer(5)];
  // Each has its own view of the store, as a tab does, so they do not queue.
  const senders = [1, 2, 3].map(() => tables.sender({ ...store }));
  const sent = await Promise.all([...senders, ...senders].map((sender) => sender.seal(payload)));
  assert.deepEqual(sent.map(counter).sort(), [1, 2, 3, 4, 5, 6]);
  const receivers = [1, 2].map(() => tables.receiver({ ...store }));
  const outcomes = messages
    .toReversed()
    .map((message) => Promise.allSettled([...receivers, ...receivers].map(({ open }) => open(message))));
  for (const outcome of await Promise.all(outcomes)) assert.equal(outcome.filter(({ value }) => value).length, 1);
});

test("a store that fails at any write repeats no counter and no message", async () => {
  const messages = await fromServer(8);
  const crash = new Error("the disk is full");
  for (const reserve of [0, 3]) {
    for (const [isWritten, restarts] of [
      [true, true],
      [true, false],
      [false, true],
      [false, false],
    ]) {
      for (const fatal of [1, 2]) {
        for (const sends of [true, false]) {
          const [store, released] = [await newStore(), []];
          let [writes, crashes] = [0, 0];
          const replace = async (...values) => {
            if (++writes !== fatal) return store.replace(...values);
            if (isWritten) await store.replace(...values);
            throw crash;
          };
          const start = () => tables[sends ? "sender" : "receiver"]({ load: store.load, replace }, { reserve });
          let end = start();
          for (const [index, message] of [...messages, ...messages].entries()) {
            if (index === messages.length) end = start();
            try {
              released.push(sends ? counter(await end.seal(payload)) : (await end.open(message)) && counter(message));
            } catch (error) {
              if (error !== crash) failure("repeated", "Replayed")(error);
              else if (++crashes && restarts) end = start();
            }
          }
          assert.equal(crashes, 1);
          assert(released.length > 1);
          assert.equal(new Set(released).size, released.length);
        }
      }
    }
  }
});

test("reserving saves writes, and calls keep their order and their bytes", async () => {
  const [store, buffer] = [await newStore(), Buffer.alloc(1)];
  const sender = tables.sender(store, { reserve: 10 });
  const sent = await Promise.all(Array.from({ length: 20 }, (_, i) => sender.seal(buffer.fill(i + 1))));
  assert.equal(store.writes, 2);
  const receiver = server.receiver(await newStore());
  for (const message of sent) assert.deepEqual(await receiver.open(message), Uint8Array.of(counter(message)));
});

test("a lost or damaged record is an error, and provisioning keeps what is there", async () => {
  await assert.rejects(tables.sender(memoryStore()).seal(payload), failure("records-lost", "NoRecord"));
  const [store, slot] = [await newStore(), `${tables.keyId}00`];
  await tables.sender(store).seal(payload);
  await assert.rejects(tables.provision(store), { code: "AlreadyProvisioned" });
  assert.equal(counter(await tables.sender(store).seal(payload)), 2);
  for (const record of [flipped(store.records.get(slot), 0), pattern(15), pattern(17)]) {
    store.records.set(slot, record);
    await assert.rejects(tables.sender(store).seal(payload), failure("records-lost", "DamagedRecord"));
  }
});

test("a store that answers with the wrong type releases nothing", async () => {
  const store = await newStore();
  await assert.rejects(tables.sender({ load: store.load, replace: () => {} }).seal(payload), TypeError);
  await assert.rejects(tables.sender({ load: () => "sixteen letters.", replace: () => true }).seal(payload), TypeError);
});

test("many senders at once on one store take turns", async () => {
  const { load, replace } = await newStore();
  let calls = 0;
  const store = { load: (slot) => (calls++, load(slot)), replace: (...values) => (calls++, replace.apply({}, values)) };
  const sent = await Promise.all(Array.from({ length: 100 }, () => tables.sender(store).seal(payload)));
  assert.deepEqual(
    sent.map(counter),
    Array.from(sent, (_, i) => i + 1),
  );
  assert.equal(calls, 200);
});

test("by default, senders that take turns on a store lose no message", async () => {
  const store = await newStore();
  const [senders, receiver] = [[tables.sender(store), tables.sender(store)], server.receiver(await newStore())];
  for (let i = 0; i < 100; i++) assert.deepEqual(await receiver.open(await senders[i % 2].seal(payload)), payload);
});

test("a store that writes but answers false is named after a few tries", async () => {
  const [message] = await fromServer(1);
  for (const step of [(store) => tables.sender(store).seal(payload), (store) => tables.receiver(store).open(message)]) {
    const store = await newStore();
    const replace = async (...values) => (await store.replace(...values), assert(store.writes < 20), false);
    await assert.rejects(step({ load: store.load, replace }), failure("wrong-use", "FalseConflict"));
  }
});

test("used-up counters are lost records", async () => {
  const store = await newStore();
  await tables.sender(store, { reserve: 2 ** 32 - 1 }).seal(payload);
  await assert.rejects(tables.sender(store).seal(payload), failure("records-lost", "CountersExhausted"));
});

test("a store that owns its sender is collected", async () => {
  const owner = await (async () => {
    const store = await newStore();
    await (store.sender = tables.sender(store)).seal(payload);
    return new WeakRef(store);
  })();
  await collectGarbage();
  assert.equal(owner.deref(), undefined);
});

test("a store that compares references is named, and not asked for ever", async () => {
  const { load, records } = await newStore();
  const replace = (slot, old) => records.get(slot) === old;
  await assert.rejects(tables.sender({ load, replace }).seal(payload), failure("wrong-use", "FalseConflict"));
});
