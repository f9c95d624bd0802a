import { element } from "../player/dom.js";
import { ask } from "./host.js";
import { Playground } from "./playground.js";

const { catalogue, problems } = await ask({ mode: "catalogue" });
if (catalogue) {
  new Playground(catalogue);
} else {
  document.body.replaceChildren(element("p", { class: "problem" }, problems?.[0].message));
}
