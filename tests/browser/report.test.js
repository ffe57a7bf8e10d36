// Opens reports in headless Chromium. DIORAMA names the binary, and CHROMIUM the browser.
import assert from "node:assert/strict";
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { fileURLToPath, pathToFileURL } from "node:url";

import { chromium } from "playwright-core";

import { Stage } from "../../crates/replay/src/player/script/stage.js";

const root = fileURLToPath(new URL("../..", import.meta.url));
const scratch = mkdtempSync(join(tmpdir(), "diorama-"));
const PHONE = { width: 360, height: 700 };
let browser;

before(async () => {
  const software = ["--use-gl=angle", "--use-angle=swiftshader", "--enable-unsafe-swiftshader"];
  const quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"];
  browser = await chromium.launch({ executablePath: process.env.CHROMIUM, args: [...software, ...quiet] });
});

after(async () => {
  await browser.close();
  rmSync(scratch, { recursive: true });
});

/** Opens the report of a call. The test fails on any console error and any request but the file's own. */
async function open(t, command, model, settings = {}, options = []) {
  const file = join(scratch, "report.html");
  rmSync(file, { force: true });
  const call = spawnSync(process.env.DIORAMA, [command, join(root, model), "--report", file, ...options], { encoding: "utf8" });
  assert.ok(call.status === 0 || call.status === 1, call.stderr);
  const page = await browser.newPage({ viewport: { width: 1100, height: 800 }, reducedMotion: "reduce", ...settings });
  const url = pathToFileURL(file).href;
  const faults = [];
  page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("request", (request) => request.url() !== url && faults.push(request.url()));
  t.after(async () => {
    await page.close();
    assert.deepEqual(faults, []);
  });
  await page.goto(url);
  if (command === "run") await page.waitForSelector(".replay[data-ready]");
  return page;
}

/** The pixels of the replay alone, without the labels and buttons over it. */
async function picture(page) {
  const png = await page.locator("canvas").screenshot({ style: ".replay-picture > :not(canvas) { display: none }" });
  return page.evaluate(async (base64) => {
    const image = new Image();
    image.src = `data:image/png;base64,${base64}`;
    await image.decode();
    const context = new OffscreenCanvas(200, 100).getContext("2d");
    context.drawImage(image, 0, 0, 200, 100);
    return [...context.getImageData(0, 0, 200, 100).data];
  }, png.toString("base64"));
}

async function scrub(page, share) {
  await page.locator("input.replay-time").evaluate((slider, share) => {
    slider.value = share * slider.max;
    slider.dispatchEvent(new Event("input", { bubbles: true }));
  }, share);
}

test("the replay shows the model, scrubs, plays and answers a click", async (t) => {
  const page = await open(t, "run", "examples/packing.flow");
  await scrub(page, 0.3);
  const early = await picture(page);
  // The floor and the sky are grey; cartons and the states of stations are not.
  const coloured = early.filter((red, at) => at % 4 === 0 && Math.abs(red - early[at + 1]) + Math.abs(red - early[at + 2]) > 60);
  assert.ok(coloured.length > 20, `${coloured.length} coloured pixels`);
  await scrub(page, 0.6);
  assert.notDeepEqual(await picture(page), early);
  await scrub(page, 0.3);
  assert.deepEqual(await picture(page), early);

  const from = Number(await page.inputValue("input.replay-time"));
  await page.click("button.replay-play");
  await page.waitForFunction((from) => Number(document.querySelector("input.replay-time").value) > from, from);
  await page.click("button.replay-play");

  await page.locator(".replay-label", { hasText: "pack" }).first().click();
  const json = execFileSync(process.env.DIORAMA, ["run", join(root, "examples/packing.flow"), "--json"]);
  const utilization = (100 * JSON.parse(json).results.pack.utilization).toFixed(1);
  assert.ok((await page.textContent(".replay-card")).includes(`${utilization} %`));
});

/** The figures of every card that the key N reaches, by its name. */
async function cards(page) {
  await page.locator("canvas").focus();
  const found = new Map();
  for (;;) {
    await page.keyboard.press("n");
    const { name, figures } = await card(page);
    if (found.has(name)) return found;
    found.set(name, figures);
  }
}

function card(page) {
  return page.locator(".replay-card").evaluate((it) => {
    const rows = [...it.querySelectorAll(".replay-figures dt")].map((term) => [term.textContent, term.nextSibling.textContent]);
    return { name: it.querySelector(".replay-name").firstChild.textContent, figures: Object.fromEntries(rows) };
  });
}

test("a click on a vehicle shows its own figures, not its fleet's", async (t) => {
  const options = ["--replications", "1"];
  const page = await open(t, "run", "examples/agv_fleet.flow", {}, options);
  const json = execFileSync(process.env.DIORAMA, ["run", join(root, "examples/agv_fleet.flow"), "--json", ...options]);
  const { each } = JSON.parse(json).results.agv;
  assert.equal(each.length, 5);
  for (const [number, { trips, utilization }] of each.entries()) {
    await page.locator(".replay-label", { hasText: `agv.each[${number}]` }).dispatchEvent("click");
    const { figures } = await card(page);
    assert.deepEqual([figures.trips, figures.utilization], [String(trips), `${(100 * utilization).toFixed(1)} %`]);
  }
});

test("each server, person and member of a family has figures of its own", async (t) => {
  const found = await cards(await open(t, "run", "tests/browser/members.flow"));
  const of = (figure, ...names) => names.map((name) => Math.round(parseFloat(found.get(name)[figure])));
  assert.deepEqual(of("utilization", "mill", "mill.server[0]", "mill.server[1]", "mill.server[2]"), [33, 60, 40, 0]);
  assert.deepEqual(of("working", "crew 1", "crew 2", "crew 3"), [60, 40, 0]);
  assert.deepEqual(of("utilization", "pack[0]", "pack[1]"), [10, 20]);
});

test("a click in the picture finds each server and each member of a crowd", async (t) => {
  for (const [model, wanted] of [
    ["tests/browser/members.flow", ["mill.server[0]", "mill.server[1]", "mill.server[2]"]],
    ["tests/browser/trio.scene", ["trio 0", "trio 1", "trio 2"]],
  ]) {
    const page = await open(t, "run", model);
    const stage = new Stage(JSON.parse(await page.textContent("script.replay-film")));
    stage.pose(0);
    for (const name of wanted) {
      const { min, max } = stage.boundsOf(stage.visible.find(({ facts }) => facts.name === name));
      // From the front, and low enough to meet a server's base.
      const from = [(min[0] + max[0]) / 2, min[1] - 0.01, min[2] + 0.2 * (max[2] - min[2])];
      assert.equal(stage.pick(from, [0, 1, 0]).facts.name, name);
    }
  }
});

test("the mouse turns, moves and zooms the view, and picks a thing in the picture", async (t) => {
  const page = await open(t, "run", "tests/browser/crate.scene");
  const { x, y, width, height } = await page.locator("canvas").boundingBox();
  const middle = [x + width / 2, y + height / 2];
  await page.mouse.click(x + 5, y + 5);
  assert.ok(await page.isHidden(".replay-card"));
  await page.mouse.click(...middle);
  assert.match(await page.innerText(".replay-card"), /crate[^]*\(1, 2, 3\) m/);
  await page.keyboard.press("Escape");
  const drag = async (button) => {
    await page.mouse.move(...middle);
    await page.mouse.down({ button });
    await page.mouse.move(middle[0] + 80, middle[1] + 20);
    await page.mouse.up({ button });
  };
  for (const gesture of [() => drag("left"), () => drag("right"), () => page.mouse.wheel(0, 400)]) {
    const before = await picture(page);
    await gesture();
    assert.notDeepEqual(await picture(page), before);
  }
});

for (const name of readdirSync(join(root, "examples")).filter((name) => /\.(flow|scene)$/.test(name))) {
  test(`the replay of ${name} fits a phone and changes with time`, async (t) => {
    const page = await open(t, "run", `examples/${name}`, { viewport: PHONE }, ["--replications", "1"]);
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), PHONE.width);
    await scrub(page, 0.27);
    const early = await picture(page);
    await scrub(page, 0.54);
    assert.notDeepEqual(await picture(page), early);
  });
}

for (const [model, height] of [["examples/cart.scene", 0], ["tests/browser/sunken.scene", -1]]) {
  test(`the floor of ${model} is at ${height} m, whatever turns on it`, async (t) => {
    const page = await open(t, "run", model);
    const { floor } = new Stage(JSON.parse(await page.textContent("script.replay-film")));
    assert.ok(Math.abs(floor - height) < 0.01, `${floor} m`);
  });
}

test("the keyboard reaches the replay and works it", async (t) => {
  const page = await open(t, "run", "examples/packing.flow");
  await page.keyboard.press("Tab");
  assert.equal(await page.evaluate(() => document.activeElement.tagName), "CANVAS");
  const before = await picture(page);
  await page.keyboard.press("ArrowLeft");
  assert.notDeepEqual(await picture(page), before);
  await page.keyboard.press("n");
  assert.ok(await page.isVisible(".replay-card"));
});

test("a wide flow diagram fits a phone, with one box for each family", async (t) => {
  const page = await open(t, "run", "tests/browser/wide.flow", { viewport: PHONE });
  const frame = page.getByRole("group", { name: "Flow diagram" });
  assert.ok(await frame.evaluate((it) => it.scrollWidth <= it.clientWidth));
  assert.equal(await frame.locator(".node:visible").count(), 10);
  await page.setViewportSize({ width: 1100, height: 800 });
  assert.equal(await frame.locator(".node:visible").count(), 17);
});

for (const [command, model] of [["run", "examples/fulfilment.flow"], ["sweep", "examples/agv_fleet.flow"]]) {
  test(`the report of a ${command} fits a phone, in light and dark`, async (t) => {
    const page = await open(t, command, model, { viewport: PHONE });
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), PHONE.width);
    const red = (selector, property) =>
      page.locator(selector).first().evaluate((it, name) => Number(getComputedStyle(it)[name].match(/\d+/)[0]), property);
    for (const colorScheme of ["light", "dark"]) {
      await page.emulateMedia({ colorScheme });
      const ground = await red("main > section", "backgroundColor");
      assert.equal(ground > 128, colorScheme === "light");
      assert.ok(Math.abs((await red("h2", "color")) - ground) > 150);
      assert.ok(Math.abs((await red(".chart text", "fill")) - ground) > 100);
    }
  });

  test(`markup in a model stays text in the report of a ${command}`, async (t) => {
    const page = await open(t, command, "tests/browser/awkward_text.flow");
    if (command === "run") {
      await page.locator(".replay-label", { hasText: "press" }).dispatchEvent("click");
      assert.ok((await page.innerText(".replay-card")).includes("</script><x-stray"));
    }
    assert.equal(await page.locator("x-stray").count(), 0);
    assert.ok((await page.innerText("main")).includes('</script><x-stray a="1">'));
    assert.ok(await page.isVisible("footer"));
  });
}

test("view reloads on save, and shows mistakes in the page", async (t) => {
  const model = join(scratch, "model.flow");
  writeFileSync(model, "report answer = 41");
  const server = spawn(process.env.DIORAMA, ["view", model], { stdio: ["ignore", "pipe", "ignore"] });
  t.after(() => server.kill());
  const [url] = await once(server.stdout, "data");
  const page = await browser.newPage();
  await page.goto(url.toString().trim());
  await page.waitForSelector(".card >> text=41");
  writeFileSync(model, "report answer = 1 m + 1 s");
  await page.waitForSelector("pre >> text=model.flow:1");
  writeFileSync(model, "report answer = 42");
  await page.waitForSelector(".card >> text=42");
  await page.close();
});
