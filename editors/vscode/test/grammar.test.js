const assert = require("node:assert/strict");
const fs = require("node:fs");
const path = require("node:path");
const { test } = require("node:test");
const oniguruma = require("vscode-oniguruma");
const textmate = require("vscode-textmate");

const loaded = new textmate.Registry({
  onigLib: oniguruma.loadWASM(fs.readFileSync(require.resolve("vscode-oniguruma/release/onig.wasm"))).then(() => oniguruma),
  loadGrammar: async () => require("../syntaxes/diorama.tmLanguage.json"),
}).loadGrammar("source.diorama");

/** The stretches of a line that have a scope, each as `text=scope`. */
async function scopes(line) {
  const tokens = (await loaded).tokenizeLine(line, textmate.INITIAL).tokens.filter((token) => token.scopes.length > 1);
  return tokens.map((token) => `${line.slice(token.startIndex, token.endIndex)}=${token.scopes.at(-1).replace(".diorama", "")}`);
}

const expected = {
  "belt größe { speed: 0.5 m/s } // fast": [
    "belt=support.class", "größe=variable.other.constant", "speed=variable.other.property", "0.5=constant.numeric",
    "m/s=keyword.other.unit", "// fast=comment.line.double-slash",
  ],
  "cell left { on: out.enter }": [
    "cell=entity.name.type", "left=variable.other.constant", "on=variable.other.property", "out=variable.other",
    "enter=variable.other.property",
  ],
  "let letter = min(5 min, t) as h": [
    "let=storage.type", "letter=variable.other.constant", "==keyword.operator", "min=support.function",
    "5=constant.numeric", "min=keyword.other.unit", "t=variable.other", "as=keyword.control", "h=keyword.other.unit",
  ],
  "60/min(a) / h": [
    "60=constant.numeric", "/=keyword.operator", "min=support.function", "a=variable.other", "/=keyword.operator",
    "h=variable.other",
  ],
  "[0] h..t": ["0=constant.numeric", "h=keyword.other.unit", "..=keyword.operator", "t=variable.other"],
  "a -> b { when: load is Rush }": [
    "a=variable.other", "->=keyword.operator.arrow", "b=variable.other", "when=variable.other.property",
    "load=variable.language", "is=keyword.control", "Rush=variable.other",
  ],
  "/// Says \"why\".": ['/// Says "why".=comment.line.documentation'],
};

for (const [line, tokens] of Object.entries(expected)) {
  test(line, async () => assert.deepEqual(await scopes(line), tokens));
}

test("every word of the starter model has a scope", async () => {
  const grammar = await loaded;
  for (const line of fs.readFileSync(path.join(__dirname, "../../../src/cli/starter.flow"), "utf8").split("\n")) {
    const plain = grammar.tokenizeLine(line, textmate.INITIAL).tokens.filter((token) => token.scopes.length === 1);
    assert.match(plain.map((token) => line.slice(token.startIndex, token.endIndex)).join(""), /^[\s{}()[\],:.]*$/);
  }
});
