// Serves what `jco transpile` has written, on loopback, with the server of jco's own shim.
//
//   serve.mjs FILE.js PORT
import { createRequire } from "node:module";

const [file, port] = process.argv.slice(2);
const component = await import(file);
const shim = (version) =>
  import(createRequire(file).resolve(`@bytecodealliance/preview${version}-shim/http`));

const server = component.handler
  ? new (await shim(3)).HttpServer(component.handler)
  : new (await shim(2)).HTTPServer(component.incomingHandler);
await server.listen(Number(port), "127.0.0.1");
