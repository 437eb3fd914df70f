// Runs one program under V8 once per line read, and answers with the seconds that the run took.
// The argument is JSON: {module, invoke, args, preopens, stdin, stdout}.
import fs from 'node:fs';
import path from 'node:path';
import readline from 'node:readline';
import { WASI } from 'node:wasi';

const job = JSON.parse(process.argv[2]);
const module = new WebAssembly.Module(fs.readFileSync(job.module));

for await (const _ of readline.createInterface({ input: process.stdin })) {
  const stdout = fs.openSync(job.stdout, 'w');
  const wasi = new WASI({
    version: 'preview1',
    args: [path.basename(job.module), ...job.args],
    preopens: job.preopens,
    stdin: fs.openSync(job.stdin),
    stdout,
  });
  const start = performance.now();
  const instance = new WebAssembly.Instance(module, wasi.getImportObject());
  if (job.invoke) {
    if (instance.exports.memory) wasi.initialize(instance);
    fs.writeSync(stdout, `${instance.exports[job.invoke](...job.args.map(Number))}\n`);
  } else {
    const status = wasi.start(instance);
    if (status) process.exit(status);
  }
  fs.writeSync(1, `${(performance.now() - start) / 1000}\n`);
}
