// Runs before a MiniWoB page's own scripts, and gives MiniWoBBrowser its hold on the page.
(() => {
  // Leaving the page would lose the episode.
  navigation.addEventListener("navigate", (event) => event.hashChange || event.preventDefault());

  // Some pages draw as they load, before the episode's seed can be set.
  let state = 1;
  Math.random = () => (state = (state * 48271) % 2147483647) / 2147483647;

  const SKIPPED = "script, style, #query, #reward-display, #sync-task-cover, #click-canvas";
  const ROLES = { A: "link", BUTTON: "button", SELECT: "combobox", TEXTAREA: "textbox", IMG: "img" };
  const INPUT_ROLES = {
    checkbox: "checkbox", radio: "radio", button: "button", submit: "button", reset: "button",
  };
  const elements = [null];
  const tidy = (text) => (text || "").replace(/\s+/g, " ").trim();

  function idOf(element) {
    const known = elements.indexOf(element);
    return known > 0 ? known : elements.push(element) - 1;
  }

  // An icon has no text, so it is named by what else the page says of it.
  function hint(element) {
    const names = ["aria-label", "alt", "title", "placeholder", "data-color", "id", "class"];
    return tidy(names.map((name) => element.getAttribute(name)).find(Boolean));
  }

  function describe(element, depth, role, name) {
    const secret = element.type === "password";
    const value = role === "textbox" ? element.value : "";
    const checked = Boolean(element.checked || element.selected);
    const disabled = Boolean(element.disabled);
    return { depth, role, name, id: idOf(element), value, checked, secret, disabled };
  }

  function walk(element, depth, nodes) {
    const style = getComputedStyle(element);
    if (element.matches(SKIPPED) || style.display === "none" || style.visibility === "hidden") return;
    const tag = element.tagName;
    const role = tag === "INPUT" ? INPUT_ROLES[element.type] || "textbox" : ROLES[tag];
    const box = element.getBoundingClientRect();
    if (tag === "INPUT" || tag === "TEXTAREA" || tag === "SELECT") {
      const label = role === "button" ? element.value : element.labels?.[0]?.textContent;
      nodes.push(describe(element, depth, role, tidy(label) || hint(element)));
      for (const option of element.options || []) {
        nodes.push(describe(option, depth + 1, "option", tidy(option.textContent)));
      }
    } else if (tag === "LABEL" && element.control && element.contains(element.control)) {
      walk(element.control, depth, nodes);
    } else if (role || !element.querySelector(":scope > :not(br)")) {
      const text = tidy(element.innerText ?? element.textContent);
      if (box.width && box.height && (text || hint(element) || element instanceof SVGElement)) {
        const shape = element instanceof SVGElement && !text;
        const name = text || (shape ? tidy(`${tag} ${element.getAttribute("fill") || ""}`) : hint(element));
        nodes.push(describe(element, depth, role || (text ? "text" : "generic"), name));
      }
    } else {
      // Any element may listen for clicks, so the text between children carries its parent's id.
      const group = { TR: "row", UL: "list", OL: "list", TABLE: "table" }[tag];
      if (group) nodes.push({ depth: depth++, role: group, name: "" });
      for (const child of element.childNodes) {
        if (child instanceof Element) walk(child, depth, nodes);
        else if (child instanceof Text && tidy(child.data)) {
          nodes.push(describe(element, depth, "text", tidy(child.data)));
        }
      }
    }
  }

  window.verdictgym = {
    begin(seed) {
      core.EPISODE_MAX_TIME = 2 ** 31 - 1;
      Math.seedrandom(seed);
      core.startEpisodeReal();
    },

    read() {
      const nodes = [];
      walk(document.body, 0, nodes);
      const said = core.getUtterance();
      return {
        title: document.title,
        nodes,
        nextId: elements.length,
        instruction: said.utterance ?? said,
        ready: WOB_TASK_READY,
        rawReward: WOB_DONE_GLOBAL ? WOB_RAW_REWARD_GLOBAL : null,
      };
    },

    // Events go to the element itself: the pages are tiny, and much of them is covered or clipped.
    click(id) {
      const element = elements[id];
      if (element.tagName === "OPTION") {
        const select = element.closest("select");
        element.selected = select.multiple ? !element.selected : true;
        for (const type of ["input", "change"]) select.dispatchEvent(new Event(type, { bubbles: true }));
        return;
      }
      const box = element.getBoundingClientRect();
      const where = { clientX: box.left + box.width / 2, clientY: box.top + box.height / 2 };
      const options = { ...where, bubbles: true, cancelable: true, view: window };
      const fire = (type) => element.dispatchEvent(new MouseEvent(type, options));
      fire("mouseover");
      fire("mousemove");
      if (fire("mousedown")) element.focus();
      fire("mouseup");
      fire("click");
    },

    select(id) {
      elements[id].focus();
      elements[id].select();
      return elements[id].value !== "";
    },
  };
})();
