// Text that has been typed and not sent. It is kept in the tab's session storage: it outlasts a reload, goes with the
// tab, and neither reaches the server nor overwrites what is being typed in another tab.

import { $ } from "./dom.js";
import { tellOtherTabs, whenTold } from "./tabs.js";

const prefixOf = (conversation) => `draft/${conversation ?? "new"}/`;

export class Draft {
  #key;

  /** `conversation` is null for a new chat. `question` is the id of the message being edited, if any. */
  constructor(conversation, question = null) {
    this.#key = prefixOf(conversation) + (question ?? "next");
  }

  get text() {
    return sessionStorage.getItem(this.#key) ?? "";
  }

  set text(text) {
    sessionStorage.removeItem(this.#key);
    try {
      if (text) sessionStorage.setItem(this.#key, text);
    } catch {
      $("#problem").textContent = "The browser has no room for this draft, so a reload would lose it.";
    }
  }
}

function forgetInThisTab(conversation) {
  for (const key of Object.keys(sessionStorage)) {
    if (key.startsWith(prefixOf(conversation))) sessionStorage.removeItem(key);
  }
}

/** Removes the drafts of a deleted conversation from every open tab. */
export function forgetDrafts(conversation) {
  forgetInThisTab(conversation);
  tellOtherTabs("deleted", conversation);
}

whenTold("deleted", forgetInThisTab);
