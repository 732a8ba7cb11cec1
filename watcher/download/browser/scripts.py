"""The JavaScript that runs in a rendered page."""

# Before the page's own scripts: notes changes and short timers, and takes away direct sockets.
WATCH = """(() => {
  for (const name of ["RTCPeerConnection", "webkitRTCPeerConnection", "WebTransport"])
    delete window[name];
  const now = performance.now.bind(performance), timers = new Set();
  let changed = now(), depth = 0;
  const observer = new MutationObserver(() => { changed = now(); });
  const observe = node =>
    observer.observe(node, {subtree: true, childList: true, characterData: true});
  observe(document);
  const {attachShadow} = Element.prototype;
  Element.prototype.attachShadow = function (options) {
    const root = attachShadow.call(this, options);
    observe(root);
    return root;
  };
  const {setTimeout, clearTimeout} = window;
  window.setTimeout = (work, delay, ...rest) => {
    // A timer that keeps setting itself is a clock, and is not waited for.
    if (typeof work !== "function" || delay > 2000 || depth > 2)
      return setTimeout(work, delay, ...rest);
    const level = depth + 1, id = setTimeout(() => {
      timers.delete(id);
      depth = level;
      try { work.apply(window, rest); } finally { depth = 0; }
    }, delay);
    timers.add(id);
    return id;
  };
  window.clearTimeout = id => { timers.delete(id); clearTimeout(id); };
  Object.defineProperty(window, "__watcherQuietSeconds", {
    value: () => document.readyState === "loading" ? null
      : timers.size ? 0 : (now() - changed) / 1000,
  });
})()"""

QUIET_SECONDS = "window.__watcherQuietSeconds()"

# The page as it is shown: shadow trees in place, and nothing meant for browsers without scripts.
SERIALIZE = """(() => {
  const inert = document.implementation.createHTMLDocument("");
  const copy = node => {
    if (node.localName === "template") return inert.importNode(node, true);
    const clone = inert.importNode(node, false);
    const slotted = node instanceof HTMLSlotElement ? node.assignedNodes() : [];
    for (const child of slotted.length ? slotted : (node.shadowRoot || node).childNodes)
      if (child.localName !== "noscript") clone.appendChild(copy(child));
    return clone;
  };
  const root = document.documentElement;
  return (document.doctype ? "<!DOCTYPE html>" : "") + (root ? copy(root).outerHTML : "");
})()"""
