// Serves a handler of WASI 0.3 that `jco transpile` has written, on loopback, with the server of
// jco's own shim. `jco serve` takes only WASI 0.2.
//
//   serve.mjs FILE.js PORT
import { createRequire } from "node:module";

const [file, port] = process.argv.slice(2);
const { handler } = await import(file);
const shim = await import(createRequire(file).resolve("@bytecodealliance/preview3-shim/http"));

// The bindings unwrap a result, and the server expects it whole.
const handle = async (request) => ({ tag: "ok", val: await handler.handle(request) });
const server = new shim.HttpServer({ handle });
server.on("error", () => {}); // wrk leaves with requests under way
await server.listen(Number(port), "127.0.0.1");
