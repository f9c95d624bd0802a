import { button, classes, element } from "../player/dom.js";
import { hueOf } from "./reasons.js";

/** @import {Card, Fact} from "./host.js" */

const CAPTION_HEIGHT = 32;

/**
 * Draws the settings side by side: a table that compares them, then a card for each.
 * @param {Card[]} cards
 */
export function drawCards(cards) {
  const shown = cards.filter((card) => card.svg || card.text || card.error || card.differs || card.notes);
  return [comparison(cards), element("div", { class: "cards" }, ...shown.map(drawCard))];
}

/** @param {Card[]} cards */
function comparison(cards) {
  /** @type {Map<string, Fact>} */
  const columns = new Map(cards.flatMap(({ facts }) => facts ?? []).map((fact) => [fact.name, fact]));
  if (columns.size === 0) return "";
  const heads = [...columns.values()].map(({ name, param }) =>
    element("th", { scope: "col" }, element("span", { class: classes("chip", param !== undefined && hueOf(param)) }, name)),
  );
  const rows = cards
    .filter((card) => card.facts)
    .map((card) =>
      element(
        "tr",
        {},
        element("th", { scope: "row" }, ...title(card)),
        ...[...columns.keys()].map((name) => cell(card.facts?.find((fact) => fact.name === name))),
      ),
    );
  const marked = cards.some(({ facts }) => facts?.some((fact) => fact.unlike));
  const caption =
    marked &&
    element(
      "caption",
      { class: "note" },
      "≠ marks what differs from the first row. Point at a place, or tab to it, for the reason.",
    );
  const table = element(
    "table",
    {},
    caption,
    element("thead", {}, element("tr", {}, element("td"), ...heads)),
    element("tbody", {}, ...rows),
  );
  return element("div", { class: "comparison" }, table);
}

/** @param {Fact | undefined} fact */
function cell(fact) {
  if (!fact) return element("td");
  const why = [fact.why, fact.unlike && `Unlike the first row: ${fact.unlike}.`].filter(Boolean).join(" ");
  const attributes = {
    tabindex: why !== "" && "0",
    "data-why": why !== "" && why,
    "aria-description": why,
    "data-param": fact.param !== undefined && String(fact.param - 1),
  };
  return element("td", {}, element("code", attributes, fact.value), fact.unlike && element("b", { class: "unlike" }, " ≠"));
}

/** @param {Card} card */
function title({ target, convention }) {
  return [target, " ", element("span", { class: "note" }, convention)];
}

/** @param {Card} card */
function drawCard(card) {
  const { svg, text } = card;
  const name = `${card.target}-${card.convention}`;
  const save =
    (svg && button("SVG", () => download(`${name}.svg`, svg), { "aria-label": `Download ${name} as SVG` })) ||
    (text && button("Save", () => download(`${name}.s`, text)));
  return element(
    "section",
    { class: classes("card", text && "wide") },
    element("header", {}, element("h2", {}, ...title(card)), save),
    card.error && element("p", { class: "caution" }, card.error),
    ...(card.differs ?? []).map((sentence) =>
      element("p", { class: "caution differs" }, element("b", {}, "Compilers differ: "), sentence),
    ),
    svg && picture(svg),
    text && element("pre", { tabindex: "0" }, text),
    ...(card.notes ?? []).map((sentence) => element("p", { class: "note" }, sentence)),
  );
}

/**
 * The handler's SVG has the user's text escaped, and no script.
 * @param {string} svg
 */
function picture(svg) {
  const holder = element("template");
  holder.innerHTML = svg; // far quicker than a DOMParser, which makes a document each time
  const [root] = holder.content.children;
  for (const reason of root.querySelectorAll(".row > title")) {
    const row = reason.parentElement;
    row?.setAttribute("data-why", reason.textContent ?? "");
    row?.setAttribute("tabindex", "0");
    reason.remove();
  }
  cropHeading(root);
  return root;
}

/**
 * Hides the picture's own heading, which the card repeats, by showing only what starts at the first caption.
 * @param {Element} root
 */
function cropHeading(root) {
  const top = Number(root.querySelector(".row > rect")?.getAttribute("y")) - CAPTION_HEIGHT;
  const height = Number(root.getAttribute("height")) - top;
  root.setAttribute("viewBox", `0 ${top} ${root.getAttribute("width")} ${height}`);
  root.setAttribute("height", String(height));
}

/**
 * @param {string} name
 * @param {string} text
 */
export function download(name, text) {
  const href = URL.createObjectURL(new Blob([text], { type: "application/octet-stream" }));
  element("a", { href, download: name }).click();
  URL.revokeObjectURL(href);
}
