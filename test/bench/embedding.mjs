// What micro/embedding.c times, with V8 as the engine and JavaScript as the host. The arguments are
// the two modules. Prints JSON: the seconds of one of each.
import fs from 'node:fs';

const module = new WebAssembly.Module(fs.readFileSync(process.argv[2]));
const imports = { host: { add: (left, right) => (left + right) | 0 } };
const { add, call_out } = new WebAssembly.Instance(module, imports).exports;
const generator = new WebAssembly.Module(fs.readFileSync(process.argv[3]));
const { generate } = new WebAssembly.Instance(generator).exports;

// `run` does the work as often as it is told, and says how often that was. The first half warms up.
function time(count, run) {
  let start;
  for (let round = 0; round < 10; round++) {
    if (round === 5) start = performance.now();
    if (run(count) !== count) throw new Error('a wrong result');
  }
  return (performance.now() - start) / 1000 / (5 * count);
}

console.log(JSON.stringify({
  'call in': time(1e6, (count) => {
    let sum = 0;
    for (let round = 0; round < count; round++) sum = add(sum, 1);
    return sum;
  }),
  'call out': time(1e6, call_out),
  'resume and suspend': time(1e5, generate),
  'instantiation': time(1000, (count) => {
    let sum = 0;
    for (let round = 0; round < count; round++) {
      sum = new WebAssembly.Instance(module, imports).exports.add(sum, 1);
    }
    return sum;
  }),
}));
