import { button, element } from "../player/dom.js";
import { linkTo, readLink, writeLink } from "../player/link.js";
import { Player } from "../player/player.js";
import { Cards, download } from "./cards.js";
import { Editor } from "./editor.js";
import { ask } from "./host.js";
import { Options, options } from "./options.js";
import { showReasons } from "./reasons.js";

/** @import {Answer, Catalogue, State} from "./host.js" */

/** Each language's views, the first by default. @type {Record<string, [string, string][]>} */
const VIEWS = {
  c: [
    ["call", "Call"],
    ["frame", "Frame"],
    ["assembly", "Assembly"],
    ["names", "Linker names"],
  ],
  stack: [
    ["run", "Run"],
    ["assembly", "Assembly"],
  ],
};

/** The version of the keys in a link. */
const LINK_VERSION = "1";

export class Playground {
  /** @type {State} */
  state = {};
  /** The state in which each language was left. @type {Record<string, State>} */
  #left = {};
  /** @type {Player | undefined} */
  #player;
  #cards = new Cards();
  #asking = false;
  #stale = false;

  /** @param {Catalogue} catalogue */
  constructor(catalogue) {
    this.catalogue = catalogue;
    this.editor = new Editor((source) => this.change({ source }));
    this.options = new Options(catalogue, (change) => this.change(change));
    this.modes = element("nav", { class: "tabs", "aria-label": "Language" });
    this.views = element("nav", { class: "tabs", "aria-label": "View" });
    this.result = element("div", { id: "result" });
    const header = element("header", {}, element("h1", {}, "callframe"), this.modes, this.#exampleMenu(), this.#copyButton());
    this.main = element(
      "main",
      {},
      element("div", { class: "input" }, this.editor.root, this.options.root),
      element("div", { class: "shown" }, this.views, this.result),
    );
    document.body.replaceChildren(header, this.main);
    showReasons(document.body);
    addEventListener("keydown", (event) => this.#player?.press(event));
    addEventListener("hashchange", () => this.#followLink());
    this.#followLink();
  }

  #followLink() {
    const link = readLink();
    this.open(Object.hasOwn(VIEWS, link.mode ?? "") ? link : this.catalogue.examples[0].state);
  }

  #exampleMenu() {
    const { examples } = this.catalogue;
    const menu = element(
      "select",
      { id: "examples", "aria-label": "Examples" },
      ...options([["", "Examples…"], ...examples.map(({ title }, i) => [String(i), title])]),
    );
    menu.addEventListener("change", () => menu.value && this.open(examples[Number(menu.value)].state));
    this.editor.input.addEventListener("input", () => {
      menu.value = "";
    });
    return menu;
  }

  #copyButton() {
    const copy = button("Copy link", async () => {
      await navigator.clipboard.writeText(linkTo(this.state));
      copy.textContent = "Copied";
      setTimeout(() => copy.replaceChildren("Copy link"), 1500);
    });
    copy.hidden = !navigator.clipboard; // only secure origins have one
    return copy;
  }

  /** @param {State} state */
  open(state) {
    this.#left[this.state.mode] = this.state;
    this.editor.load(state.source ?? "");
    // The editor has made every line end the same, and positions must agree with it.
    this.state = { v: LINK_VERSION, ...state, source: this.editor.input.value };
    this.change({ view: state.view || VIEWS[state.mode][0][0] });
  }

  /** @param {State} change */
  change(change) {
    this.state = { ...this.state, ...change };
    this.#refresh(); // first, so that the handler works while the page does
    writeLink(this.state);
    this.main.dataset.mode = this.state.mode;
    this.options.show(this.state);
    const start = (/** @type {string} */ mode) =>
      this.#left[mode] ?? this.catalogue.examples.find(({ state }) => state.mode === mode)?.state;
    drawTabs(
      this.modes,
      [
        ["c", "C"],
        ["stack", "Stack machine"],
      ],
      this.state.mode,
      (mode) => this.open(start(mode)),
    );
    drawTabs(this.views, VIEWS[this.state.mode], this.state.view, (view) => this.change({ view }));
  }

  /** Keeps one question in flight, and drops an answer that typing has overtaken. */
  async #refresh() {
    this.#stale = true;
    if (this.#asking) return;
    this.#asking = true;
    this.result.setAttribute("aria-busy", "true");
    let answer;
    do {
      this.#stale = false;
      answer = await ask(this.state);
    } while (this.#stale);
    this.#asking = false;
    this.#draw(answer);
    this.result.setAttribute("aria-busy", "false");
  }

  /** @param {Answer} answer */
  #draw(answer) {
    this.editor.mark(answer.spans ?? [], answer.problems ?? []);
    this.result.classList.toggle("outdated", !answer.good);
    if (answer.good || answer.functions) this.options.offerFunctions(answer.functions ?? [], this.state.function);
    if (!answer.good) return;
    this.#player = undefined;
    if (!answer.trace) {
      this.editor.point(0);
      this.#cards.show(answer.cards ?? []);
      if (!this.result.contains(this.#cards.parts[0])) this.result.replaceChildren(...this.#cards.parts);
      return;
    }
    this.#player = new Player(answer.trace, { listings: false, moved: (at, line) => this.#stepped(at, line) });
    this.#player.counter.before(button("SVG", () => this.#downloadStep(), { "aria-label": "Download this step as SVG" }));
    this.result.replaceChildren(this.#player.root);
    this.#player.go(Number(this.state.step));
  }

  /**
   * @param {number} at
   * @param {number} line
   */
  #stepped(at, line) {
    this.state.step = String(at);
    writeLink(this.state);
    this.editor.point(line);
  }

  async #downloadStep() {
    const svg = (await ask({ ...this.state, view: "picture" })).cards?.[0].svg;
    if (svg) download(`step-${this.state.step}.svg`, svg);
  }
}

/**
 * Redraws a row of tabs, leaving the focus on the one that had it.
 * @param {HTMLElement} row
 * @param {[string, string][]} tabs each a value and a label
 * @param {string} current
 * @param {(value: string) => void} choose
 */
function drawTabs(row, tabs, current, choose) {
  const drawn = JSON.stringify([tabs, current]);
  if (row.dataset.drawn === drawn) return;
  row.dataset.drawn = drawn;
  const focused = row.contains(document.activeElement);
  row.replaceChildren(
    ...tabs.map(([value, label]) =>
      button(label, () => value !== current && choose(value), { value, "aria-pressed": String(value === current) }),
    ),
  );
  if (focused) row.querySelectorAll("button")[tabs.findIndex(([value]) => value === current)]?.focus();
}
