// A handler of WASI 0.3 for QuickJS. It sleeps for a millisecond, and then streams a greeting.
import clock from "wasi:clocks/monotonic-clock@0.3.0";
import types from "wasi:http/types@0.3.0";

let count = 0;

async function send(text, body, trailers) {
  await body.writeAll(Uint8Array.from(text, (character) => character.charCodeAt(0)));
  body.drop();
  await trailers.write({ tag: "ok", val: null });
}

async function handle(request) {
  const greeting = `hello ${request.getPathWithQuery()} ${++count}\n`;
  await clock.waitFor(1_000_000n);
  // The toolchain names each type of future after its contents.
  const ofTrailers = Object.keys(wit.Future).find((name) => name.startsWith("RESULT_OPTION"));
  const trailers = wit.Future(wit.Future[ofTrailers]);
  const body = wit.Stream(wit.Stream.U8);
  const [response] = types.Response.new(new types.Fields(), body.readable, trailers.readable);
  send(greeting, body.writable, trailers.writable);
  return response;
}

export const handler = { handle };
