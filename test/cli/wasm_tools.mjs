// Calls the wasm-tools in jco, whose own command line cannot turn on what is unstable in WIT.
//
//   wasm_tools.mjs JCO adapt OUTPUT MODULE
//   wasm_tools.mjs JCO wrap OUTPUT WIT-FOLDER [MODULE]      without a module, makes a dummy
import { readFileSync, writeFileSync } from "node:fs";

const [jco, action, output, input, module] = process.argv.slice(2);
const tools = await import(`${jco}/../jco-transpile/dist/wasm-tools.js`);

if (action === "adapt") {
  const adapter = readFileSync(`${jco}/lib/wasi_snapshot_preview1.command.wasm`);
  const adapters = [["wasi_snapshot_preview1", adapter]];
  writeFileSync(output, await tools.componentNew(readFileSync(input), adapters));
} else {
  const source = module ? { binary: readFileSync(module) } : { dummy: true };
  const typed = await tools.componentEmbed({ ...source, witPath: input, features: { tag: "all" } });
  writeFileSync(output, await tools.componentNew(typed, []));
}
