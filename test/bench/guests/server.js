// A handler of WASI 0.2 for SpiderMonkey. It parses the URL, and answers with a line and a header.
let count = 0;

async function greet({ method, url }) {
  const headers = { "x-served": String(++count) };
  return new Response(`hello ${method} ${new URL(url).pathname}\n`, { headers });
}

addEventListener("fetch", (event) => event.respondWith(greet(event.request)));
