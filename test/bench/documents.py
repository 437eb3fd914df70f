"""Large inputs for esbuild and pandoc, the same on every run."""

WORDS = ("the quick brown compiler turns seven small modules into native code "
         "while every register waits for another value from memory").split()


class Dice:
    def __init__(self) -> None:
        self.state = 1

    def below(self, limit: int) -> int:
        self.state = self.state * 48271 % 2147483647
        return self.state % limit

    def sentence(self, words: int) -> str:
        return " ".join(WORDS[self.below(len(WORDS))] for _ in range(words)).capitalize() + "."


def typescript() -> str:
    dice = Dice()
    return "".join(f"""\
interface I{i} {{ a: number; b?: string[] }}
export class C{i}<T extends I{i}> {{
  #n = {dice.below(999)};
  constructor(private items: T[]) {{}}
  async run(limit = {dice.below(99)}): Promise<string> {{
    let total = 0;
    for (const {{ a, ...rest }} of this.items) {{
      if (a > limit && rest.b?.length) total += a * {dice.below(50)} + this.#n;
      else total ??= {dice.below(9)};
    }}
    return `{dice.sentence(4)} ${{await Promise.resolve(total)}}`;
  }}
}}
""" for i in range(1000))


def other_typescript() -> str:
    dice = Dice()
    return "".join(f"""\
type Shape{i} = {{ kind: "{dice.sentence(1)}"; sides: number[] }} | undefined;
enum Mode{i} {{ Off, On = {dice.below(9)} }}
export class Queue{i} {{
  static #made = 0;
  private waiting: Shape{i}[] = [];
  add(...shapes: Shape{i}[]) {{ Queue{i}.#made += this.waiting.push(...shapes) ** 2; }}
}}
export const fetch{i} = async (url: string, {{ retries = {dice.below(5)}, ...options }}: any) => {{
  for (let attempt = 0; attempt <= retries; attempt++) {{
    try {{
      const reply = await fetch(`${{url}}/{dice.below(999)}`, {{ ...options, mode: Mode{i}.On }});
      if (reply?.ok && !options.raw) return (await reply.json()).items ?? [];
    }} catch (error) {{
      switch (typeof error) {{ case "string": throw new Error("{dice.sentence(5)}"); }}
    }}
  }}
}};
""" for i in range(400))


def markdown() -> str:
    dice = Dice()
    return "".join(f"""\
## {dice.sentence(3)} {i}

{dice.sentence(20)} *{dice.sentence(3)}* `{dice.sentence(2)}` \
[{dice.sentence(2)}](#s{i}) {dice.sentence(25)}

- {dice.sentence(6)}
- **{dice.sentence(5)}**

| a | b |
|---|---|
| {dice.below(99)} | {dice.sentence(2)} |

""" for i in range(200))
