// Messages between the tabs of one browser. They say what has changed, and hold no text of a conversation.

const channel = new BroadcastChannel("onhand");

export function tellOtherTabs(kind, detail = null) {
  channel.postMessage({ kind, detail });
}

export function whenTold(kind, work) {
  channel.addEventListener("message", ({ data }) => {
    if (data.kind === kind) work(data.detail);
  });
}
