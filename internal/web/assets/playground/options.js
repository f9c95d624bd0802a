import { button, element } from "../player/dom.js";

/**
 * @import {Catalogue, State} from "./host.js"
 * @typedef {(change: State) => void} Change
 * @typedef {{key: string, label: string, views: string, choices?: string[][], hint?: string}} Field
 */

/** Each field is shown in the views that it names, written as MODE/VIEW. @type {Field[]} */
const FIELDS = [
  { key: "varargs", label: "Variadic arguments", views: "c/call c/frame c/assembly", hint: "double, int" },
  { key: "locals", label: "Locals", views: "c/frame c/assembly", hint: "int n; char buf[20];" },
  { key: "saves", label: "Saves", views: "c/frame c/assembly", hint: "rbx, r12" },
  { key: "calls", label: "Calls", views: "c/frame c/assembly", hint: "int g(int n)" },
  { key: "alloca", label: "alloca", views: "c/frame c/assembly", choices: [["", "no"], ["yes"]] },
  {
    key: "stage",
    label: "Moment",
    views: "c/frame",
    choices: [["", "whole frame"], ["entry"], ["built"], ["before-slide"], ["after-slide"]],
  },
  {
    key: "code",
    label: "Write",
    views: "c/assembly",
    choices: [
      ["", "the function"],
      ["call", "a call of it"],
    ],
  },
  {
    key: "syntax",
    label: "Syntax",
    views: "c/assembly stack/assembly",
    choices: [
      ["", "GNU"],
      ["nasm", "NASM"],
    ],
  },
  {
    key: "compiler",
    label: "Compiler",
    views: "c/call c/frame c/assembly c/names",
    choices: [
      ["", "the target's usual"],
      ["gcc", "GCC"],
      ["clang", "Clang"],
    ],
  },
];

/** @param {string[][]} choices each a value and, if it is not the same, a label */
export function options(choices) {
  return choices.map(([value, label]) => element("option", { value }, label ?? value));
}

/** The targets and the other choices under the editor. */
export class Options {
  /**
   * @param {Catalogue} catalogue
   * @param {Change} change
   */
  constructor(catalogue, change) {
    this.catalogue = catalogue;
    this.change = change;
    /** @type {string[]} */
    this.on = [];
    this.chips = element("span", { class: "chips" });
    this.adder = this.#adder();
    this.targets = element("div", { class: "targets" }, this.chips, this.adder);
    this.functions = element("select", { name: "function" });
    this.functions.addEventListener("input", () => change({ function: this.functions.value }));
    this.functionField = element("label", { hidden: "" }, "Function", this.functions);
    this.fields = FIELDS.map((field) => {
      const input = field.choices
        ? element("select", { name: field.key }, ...options(field.choices))
        : element("input", { name: field.key, placeholder: field.hint, spellcheck: "false", autocapitalize: "off" });
      input.addEventListener("input", () => change({ [field.key]: input.value }));
      return { ...field, input, root: element("label", {}, field.label, input) };
    });
    this.root = element("div", { class: "options" }, this.targets, this.functionField, ...this.fields.map((field) => field.root));
  }

  #adder() {
    const { targets } = this.catalogue;
    const groups = targets.map(({ name, conventions }) =>
      element(
        "optgroup",
        { label: name },
        ...options(conventions.map((c, i) => [i === 0 ? name : `${name}:${c}`, `${name} ${c}`])),
      ),
    );
    const all = targets.map(({ name }) => name).join(",");
    const adder = element(
      "select",
      { id: "add-target", "aria-label": "Add a target" },
      ...options([
        ["", "Add a target…"],
        [all, "All targets"],
      ]),
      ...groups,
    );
    adder.addEventListener("change", () => {
      this.change({ on: [...new Set([...this.on, ...adder.value.split(",")])].join(",") });
      adder.value = "";
    });
    return adder;
  }

  /** @param {State} state */
  show(state) {
    const view = `${state.mode}/${state.view}`;
    this.targets.hidden = view === "stack/run";
    this.on = (state.on ?? "").split(",").filter(Boolean);
    const chips = this.on.map((name) => {
      const remove = () => {
        this.change({ on: this.on.filter((other) => other !== name).join(",") });
        this.adder.focus();
      };
      return button(`${name.replace(":", " ")} ×`, remove, { "aria-label": `Remove ${name}` });
    });
    if (this.chips.dataset.on !== state.on) this.chips.replaceChildren(...chips);
    this.chips.dataset.on = state.on;
    for (const { key, views, input, root } of this.fields) {
      root.hidden = !views.split(" ").includes(view) || (key === "varargs" && !`${state.source}${state.calls}`.includes("..."));
      if (input.value !== (state[key] ?? "")) input.value = state[key] ?? "";
    }
  }

  /**
   * @param {string[]} names
   * @param {string | undefined} chosen
   */
  offerFunctions(names, chosen) {
    this.functionField.hidden = names.length < 2;
    this.functions.replaceChildren(...options(names.map((name) => [name])));
    this.functions.selectedIndex = Math.max(0, names.indexOf(chosen ?? ""));
  }
}
